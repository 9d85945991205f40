import pytest

import keepsake


@pytest.fixture
def job(client, colleague, space):
    client.remember(space, "The archive opens at ten")
    return client.assistance.create(space, colleague.me()["principal_id"], "librarian", "When does it open?")["id"]


def test_a_helper_with_no_grant_reads_and_answers_with_a_citation(client, colleague, space, job):
    helper = colleague.assistance
    assert job in [one["id"] for one in helper.jobs(open=True, limit=1)]
    lease = helper.claim(job)["lease_token"]
    [record] = helper.read(job, lease, {"operation": "retrieve", "input": {"task": "archive"}})["evidence"]
    citation = {"kind": "record", "space_id": space, "id": record["id"], "version": 1, "quote": "opens at ten"}
    helper.finish(job, lease, {"status": "answered", "answer": "At ten", "citations": [citation]})
    assert client.assistance.get(job)["result"]["answer"] == "At ten"
    with pytest.raises(keepsake.NotFoundError):
        colleague.retrieve(space, "archive")


def test_cancelling_ends_the_lease(client, colleague, job):
    lease = colleague.assistance.claim(job)["lease_token"]
    assert client.assistance.cancel(job)["state"] == "cancelled"
    with pytest.raises(keepsake.ConflictError):
        colleague.assistance.heartbeat(job, lease)
