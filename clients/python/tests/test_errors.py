import pickle

import pytest

import keepsake


def test_each_refusal_has_its_class_and_a_next_step(connect, server, client, space):
    id = client.remember(space, "One")["id"]
    reader = connect(server.url, server.issue_token("--owner", "--scopes", "read"))
    for kind, code, attempt in [
        (keepsake.InvalidRequestError, "invalid_input", lambda: client.remember(space, "Two", importance=11)),
        (keepsake.AuthenticationError, "invalid_credential", connect(server.url, "wrong").me),
        (keepsake.PermissionDeniedError, "scope_required", lambda: reader.remember(space, "Two")),
        (keepsake.NotFoundError, "memory_not_found", lambda: client.get(space, "absent")),
        (keepsake.ConflictError, "version_conflict", lambda: client.revise(space, id, 7, "Two")),
        (keepsake.APIError, "body_too_large", lambda: client.capture(space, "x" * (3 << 20))),
    ]:
        with pytest.raises(keepsake.KeepsakeError) as raised:
            attempt()
        error = raised.value
        assert (type(error), error.code) == (kind, code)
        assert error.next and error.next in str(error)
        assert vars(pickle.loads(pickle.dumps(error))) == vars(error)


def test_an_empty_id_is_refused_before_it_can_name_another_route(client):
    with pytest.raises(ValueError, match="space must be"):
        client.space("")


def test_the_address_comes_from_the_environment(connect, server, monkeypatch):
    with pytest.raises(ValueError, match="KEEPSAKE_URL"):
        connect()
    monkeypatch.setenv("KEEPSAKE_URL", server.url + "/")
    monkeypatch.setenv("KEEPSAKE_TOKEN", server.owner_token + "\n")
    assert "memory:read" in connect().me()["scopes"]


def test_a_malformed_token_is_not_echoed(connect, server):
    with pytest.raises(ValueError) as raised:
        connect(server.url, "secret\nsecret")
    assert "secret" not in str(raised.value)
