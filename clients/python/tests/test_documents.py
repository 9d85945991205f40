import pytest

import keepsake

WHEN = "When a parcel is late"


@pytest.fixture
def project(tmp_path):
    return {"cwd": str(tmp_path), "store": "project"}


def test_a_document_from_creation_to_its_tombstone(client, project, tmp_path):
    memory = client.memory
    memory.create("post/late", "knowledge", WHEN, "Wait three days.", **project)
    memory.update("post/late", "The carrier changed", body="Wait five days.", **project)
    assert "Wait five days." in (tmp_path / ".keepsake/memory/post/late.md").read_text()
    assert memory.retrieve("post/late", frontmatter=True, **project)["body"].startswith("---\nkind: knowledge")
    assert "+Wait five days." in memory.history("post/late", diff=True, **project)["revisions"][0]["diff"]

    memory.move("post/late", "post/delays", **project)
    assert memory.resolve("post/delays", **project)["scope"] == "project"
    assert memory.lint(**project) == {"files": 1, "findings": []}

    memory.delete("post/delays", **project)
    with pytest.raises(keepsake.NotFoundError) as raised:
        memory.retrieve("post/delays", **project)
    assert (raised.value.status, raised.value.code) == (404, "memory_document_not_found")
    assert memory.history("post/delays", **project)["deleted"]


def test_lists_and_both_kinds_of_search_are_iterated_across_pages(client, project):
    # A name of digits must not become a number on its way back as a cursor.
    names = ["1", "2", "3"]
    for name in names:
        client.memory.create(name, "knowledge", WHEN, "Ring once.\nRing twice.\nRing again.", **project)
    assert [document["name"] for document in client.memory.list(limit=2, **project)] == names
    assert [hit["name"] for hit in client.memory.search("parcel", limit=2, **project)] == names
    hits = client.memory.search("^Ring", grep=True, limit=2, **project)
    assert [(hit["name"], hit["line"]) for hit in hits] == [(name, line) for name in names for line in (1, 2, 3)]
