def belief(id, text, authority, **more):
    item = {"id": id, "scope": "ops", "kind": "observation", "content": {"text": text}, "authority": authority}
    return {"type": "memory.create", "item": {**item, "author": "monitor", "source_kind": "observed", **more}}


def test_a_contradiction_is_shown_until_it_is_resolved(client, space):
    client.graph_apply(space, [belief("full", "The disk is full", 0.4), belief("free", "The disk has room", 0.9)])
    client.graph_contradict(space, "full", "free")
    assert [{one["a"]["id"], one["b"]["id"]} for one in client.graph_contradictions(space)] == [{"full", "free"}]

    client.graph_resolve(space, "free", "full", reason="Measured")
    assert not client.graph_contradictions(space)
    found = client.graph_retrieve(space, question="disk", contradictions="filter")
    assert [scored["item"]["id"] for scored in found] == ["free"]


def test_a_belief_is_explained_and_exported_with_its_parents(client, space):
    commands = [belief("log", "Writes fail", 0.9), belief("full", "The disk is full", 0.4, parents=["log"])]
    client.graph_apply(space, commands)
    assert [(line["item"]["id"], line["depth"]) for line in client.graph_explain(space, "full")] == [
        ("full", 0),
        ("log", 1),
    ]
    copy = client.create_space("copy")["id"]
    client.graph_import(copy, client.graph_export(space, select={"memory_ids": ["full"], "include_parents": True}))
    assert [item["id"] for item in client.graph_query(copy, filter={"not": {"has_parent": "log"}})] == ["log"]
