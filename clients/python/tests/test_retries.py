import time
from email.utils import formatdate

import pytest

import keepsake
from support.proxy import Fault, FlakyProxy
from support.server import Server

AT_ONCE = {"Retry-After": "0"}


@pytest.fixture
def proxy(server):
    with FlakyProxy(server.url) as proxy:
        yield proxy


@pytest.fixture
def flaky(connect, server, proxy):
    return connect(proxy.url, server.owner_token)


def test_a_write_whose_replies_are_lost_is_made_once(flaky, proxy, client, space):
    proxy.faults = [Fault(after_forwarding=True), Fault(502, AT_ONCE, after_forwarding=True)]
    receipt = flaky.capture(space, "Once")
    assert [entry["id"] for entry in client.list(space)] == [receipt["id"]]
    flaky.capture(space, "Once")
    keys = [headers["Idempotency-Key"] for headers in proxy.headers_seen]
    assert keys[0] == keys[1] == keys[2] != keys[3]


def test_the_last_failure_carries_the_key_to_go_on_with(flaky, proxy, client, space):
    proxy.faults = [Fault(503, AT_ONCE), Fault(504, AT_ONCE), Fault(after_forwarding=True)]
    with pytest.raises(keepsake.TransportError) as raised:
        flaky.capture(space, "Once")
    receipt = flaky.capture(space, "Once", idempotency_key=raised.value.idempotency_key)
    assert [entry["id"] for entry in client.list(space)] == [receipt["id"]]


def test_retry_after_is_waited_for(flaky, proxy):
    proxy.faults = [Fault(429, {"Retry-After": "1"})]
    flaky.me()
    assert proxy.times[1] - proxy.times[0] >= 0.95


def test_a_long_wait_is_left_to_the_caller(flaky, proxy):
    proxy.faults = [Fault(429, {"Retry-After": formatdate(time.time() + 600, usegmt=True)})]
    with pytest.raises(keepsake.RateLimitError) as raised:
        flaky.me()
    assert raised.value.retry_after == pytest.approx(600, abs=30)


def test_the_rate_limit_of_a_real_server_is_waited_out(connect, tmp_path):
    with Server(tmp_path, "--rate-limit", "1", "--rate-burst", "1") as server:
        client = connect(server.url, server.owner_token)
        with pytest.raises(keepsake.RateLimitError):
            for _ in range(20):
                client.with_options(max_retries=0).me()
        assert client.me()["scopes"]


def test_a_write_to_a_document_whose_reply_is_lost_is_made_once(flaky, proxy, tmp_path):
    proxy.faults = [Fault(503, AT_ONCE, after_forwarding=True)]
    created = flaky.memory.create("once", "knowledge", "Always", "Text", cwd=str(tmp_path), store="project")
    assert (created["revision"], len(proxy.times)) == (1, 2)


def test_ensure_space_is_repeated_without_a_key(flaky, proxy):
    proxy.faults = [Fault(504, AT_ONCE, after_forwarding=True)]
    assert flaky.ensure_space("twice")["name"] == "twice"


@pytest.mark.parametrize("status", [200, 307, 500])
def test_other_replies_are_neither_repeated_nor_followed(flaky, proxy, status):
    proxy.faults = [Fault(status, {"Location": f"{proxy.url}/health"})]
    with pytest.raises(keepsake.APIError, match="unexpected_response"):
        flaky.with_options(headers={"X-Trace": "7"}).me()
    assert [headers["X-Trace"] for headers in proxy.headers_seen] == ["7"]
