import json
import time
from types import MappingProxyType

import keepsake
from support.server import Server


def test_retrieval_cites_records_and_sources(client, space):
    source = client.capture(space, "Die Fähre nach Åland leaves at nine")
    record = client.remember(space, "The ferry leaves from pier four", source_ids=[source["id"]])
    found = client.retrieve(space, "When the ferry leaves", selection="balanced", max_bytes=4096)
    assert [item["id"] for item in found["evidence"]] == [record["id"], source["id"]]
    assert found["evidence"][1]["text"] == "Die Fähre nach Åland leaves at nine"


def test_an_omitted_field_carries_over_and_none_clears_it(client, space):
    claim = {"subject": "ferry", "predicate": "pier", "object": {"kind": "literal", "value": 4}}
    id = client.remember(space, "Pier four", claim=claim)["id"]
    client.revise(space, id, 1, "Pier 4", claim=keepsake.OMIT)
    assert client.get(space, id)["claim"] == claim
    client.revise(space, id, 2, "No pier", claim=None)
    assert client.get(space, id)["claim"] is None
    assert client.get(space, id, version=1)["content"] == "Pier four"


def test_any_name_is_one_segment_of_a_path(client, space):
    for name in ["a/b", "..", "50% ?#é"]:
        client.save_checkpoint(space, name, 0, MappingProxyType({"name": name, "range": range(2)}))
        assert client.checkpoint(space, name)["data"] == {"name": name, "range": [0, 1]}


def test_an_argument_named_for_a_keyword_reaches_its_field(client, space):
    id = client.remember(space, f"Prefer short replies in {space}", global_=True)["id"]
    assert client.get("@global", id)["space_id"] != space


def test_a_bundle_is_imported_as_it_was_exported(client, space):
    id = client.remember(space, "The ferry takes bicycles")["id"]
    copy = client.create_space("copy")["id"]
    client.import_bundle(copy, **client.export_bundle(space))
    assert client.get(copy, id)["content"] == "The ferry takes bicycles"


def test_a_cached_retrieval_is_reused_until_memory_changes(client, space):
    client.remember(space, "The ferry takes bicycles")
    question = {"task": "ferry", "valid_at": int(time.time() * 1000)}
    assert not client.retrieve_cached(space, question, cache="read_write")["cache"]["hit"]
    assert client.retrieve_cached(space, question)["cache"]["hit"]
    client.remember(space, "The ferry takes no cars")
    assert client.retrieve_cached(space, question)["cache"]["reason"] == "memory_changed"


def test_a_peer_is_asked_through_its_mount(connect, server, client, space, tmp_path):
    client.remember(space, "The ferry takes bicycles")
    with keepsake.local(tmp_path) as local:
        principal = local.me()["principal_id"]
    mount = {"owner_principal_id": principal, "alias": "port", "url": server.url, "space_id": space}
    (tmp_path / "mounts.json").write_text(json.dumps([{**mount, "token_env": "PEER"}]))
    env = {"MARINA_MEMORY_FEDERATION_CONFIG": str(tmp_path / "mounts.json"), "PEER": server.owner_token}
    with Server(tmp_path, env=env) as near:
        asker = connect(near.url, near.owner_token)
        found = asker.federated_retrieve(asker.ensure_space("own")["id"], ["port"], {"task": "ferry"})
    assert [(item["mount"], item["content"]) for item in found["evidence"]] == [("port", "The ferry takes bicycles")]
