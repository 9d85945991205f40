import pytest

import keepsake

MESSAGES = [
    {"role": "user", "content": "From now on, always use pnpm in this repository."},
    {"role": "assistant", "content": "Understood."},
]


def test_a_correction_becomes_a_note_only_when_it_is_approved(client, space):
    learned = client.learn_transcript(space, MESSAGES, session_id="chat")
    [proposal] = client.learn_proposals(space)
    assert learned["proposed"] == [proposal["id"]]
    assert client.search(space, "pnpm")["results"] == []

    approved = client.learn_approve(space, proposal["id"])
    assert [record["id"] for record in client.search(space, "pnpm")["results"]] == approved["record_ids"] != []
    with pytest.raises(keepsake.ConflictError, match="proposal_reviewed"):
        client.learn_reject(space, proposal["id"])


def test_a_policy_approves_a_fact_that_quotes_the_user(client, space):
    def tell(words, city, **change):
        fact = {"kind": "fact", "content": f"The user lives in {city}.", "quotes": [words], **change}
        messages = [{"role": "user", "content": words}]
        return client.learn_transcript(space, messages, suggestions=[fact], approve=["fact"])

    tell("I live in Berlin.", "Berlin")
    [note] = client.search(space, "Berlin")["results"]
    assert tell("I moved to Lisbon.", "Lisbon", operation="update", target_id=note["id"])["approved"]
    evidence = str(client.retrieve(space, "Where does the user live?")["evidence"])
    assert "Lisbon" in evidence
    assert "Berlin" not in evidence
    with pytest.raises(keepsake.KeepsakeError, match="no model is set"):
        client.learn_transcript(space, MESSAGES, distil=True)


def test_a_plan_is_made_and_applied_with_no_space(client):
    plan = client.learn_plan({"tool": "pnpm"}, {"tool": {"operation": "add"}})
    assert client.learn_apply(plan)["memories"] == {"tool": "pnpm"}
