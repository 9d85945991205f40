"""What a new conversation gets, and leaves. These tests share one run of each host."""

import pytest

from hosts import Host
from model import Model, Say
from world import BRIEF, NOTE, QUESTION, RECALL, Run, World


@pytest.fixture(scope="module")
def world(host: Host, model: Model, tmp_path_factory: pytest.TempPathFactory) -> World:
    return World(tmp_path_factory.mktemp(host.name), host, model)


@pytest.fixture(scope="module")
def first(world: World) -> Run:
    world.set_up()
    return world.ask(QUESTION, [Say("First reply.")])


def test_the_server_is_started(first: Run) -> None:
    assert "Keepsake is this project's memory" in first.context


def test_the_skill_is_listed(first: Run) -> None:
    assert first.skills == 1


def test_the_brief_arrives(first: Run) -> None:
    assert BRIEF in first.context


def test_a_note_is_recalled_at_a_prompt(first: Run) -> None:
    assert RECALL in first.context
    assert NOTE in first.context


@pytest.mark.usefixtures("first")
def test_the_hand_over_holds_the_users_words(world: World) -> None:
    brief = world.keepsake("brief")
    assert f"> {QUESTION}\n" in brief
    assert "> First reply." in brief
    assert "hook_context" not in brief


@pytest.mark.usefixtures("first")
def test_status_and_doctor_have_heard_from_the_host(world: World) -> None:
    (host,) = world.json("status")["hosts"]
    assert (host["host"], host["wired_by"], host["problem"]) == (world.host.name, "setup", None)
    assert host["last_success"]
    assert world.hook_check()["result"] == "ok"
