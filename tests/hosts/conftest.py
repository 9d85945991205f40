"""A test that takes `world` runs once for each host, or for those that `@pytest.mark.hosts(...)` names."""

import subprocess
from collections.abc import Iterator

import pytest

from hosts import HOSTS, Host
from model import Model
from world import World, require_no_network


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "host" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("hosts")
        names = marker.args if marker else list(HOSTS)
        metafunc.parametrize("host", names, indirect=True, scope="module")


@pytest.fixture(scope="module")
def host(request: pytest.FixtureRequest) -> Host:
    return HOSTS[request.param]


@pytest.fixture(scope="session")
def model() -> Iterator[Model]:
    require_no_network()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with Model() as model:
        yield model
        model.shutdown()


@pytest.fixture
def world(host: Host, model: Model, tmp_path_factory: pytest.TempPathFactory) -> World:
    """Keepsake is not yet set up in it."""
    # Not named after the test, since the model is told the path.
    return World(tmp_path_factory.mktemp(host.name), host, model)
