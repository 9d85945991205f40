import pytest

import keepsake

RECIPE = {
    "schema": "marina.memory.policy.v1",
    "compatibility": "marina.memory.retrieval.v1",
    "name": "One note",
    "description": "The best record alone",
    "retrieval": {"selection": "records_first", "max_results": 1},
    "prerequisites": [],
    "exceptions": [],
    "evidence": [],
}


@pytest.fixture
def premise(client, space):
    client.capture(space, "Rotate the signing key on a weekday")
    return client.remember(space, "The signing key is in vault A")["id"]


@pytest.fixture
def run(client, space, premise):
    work = client.workflows(space)
    task = work.start("Rotate the signing key", next_action="Find the key")
    return work.run(task["task_id"], task["version"], retrieval={"selection": "balanced"})


def test_another_principal_takes_over_and_learns_what_changed(client, colleague, space, premise, run):
    client.workflows(space).finish(run["task_id"], run["version"], "interrupted", "Open the vault")
    client.revise(space, premise, 1, "The signing key is in vault B")
    successor = colleague.me()["principal_id"]
    client.grant(space, successor, role="reader")
    client.grant(run["journal_space_id"], successor, role="writer")

    work = colleague.workflows(space, run["journal_space_id"])
    resumed = work.resume(run["task_id"], retrieve=True)
    assert resumed["episode"]["next_action"] == "Open the vault"
    [changed] = [one for one in resumed["premises"] if one["state"] == "changed"]
    assert colleague.call(changed["read_current"], space)["content"] == "The signing key is in vault B"

    colleague.call(resumed["next_calls"][-1], space)
    assert [task["status"] for task in work.tasks()] == ["completed"]
    outcome = work.feedback(run["task_id"], "The key was rotated", "pass", "It signs", metrics={"model_calls": 1})
    assert successor in client.get(run["journal_space_id"], outcome["id"])["content"]

    client.grant(space, successor, role=None)
    with pytest.raises(keepsake.NotFoundError):
        work.resume(run["task_id"])


def test_a_recipe_selects_live_what_its_comparison_said(client, space, premise, run):
    work = client.workflows(space)
    [compared] = client.compare_recipes(work.export_episode(run["task_id"]), [RECIPE])["candidates"]
    saved = work.save_recipe(RECIPE)
    assert [record["id"] for record in work.recipes()] == [saved["id"]]
    used = work.use_recipe(saved["id"], 1, "Rotate the signing key")
    again = work.run(run["task_id"], run["version"], recipe={"id": saved["id"], "version": 1})
    for result in (compared, used, again["retrieval"]):
        assert [item["id"] for item in result["evidence"]] == [premise]


def test_an_episode_moves_to_another_space(client, space, run):
    elsewhere = client.workflows(client.create_space("elsewhere")["id"])
    task = elsewhere.import_episode(client.workflows(space).export_episode(run["task_id"]))
    assert task["status"] == "interrupted"
    assert len(elsewhere.run(task["task_id"], task["version"])["retrieval"]["evidence"]) == 2


def test_a_watch_repeats_events_until_they_are_acknowledged(client, space, premise):
    work = client.workflows(space)
    work.watch("key", ids=[premise])
    client.revise(space, premise, 1, "The signing key is in vault B")
    batch = work.poll("key")
    assert [event["operation"] for event in batch["changes"]["events"]] == ["memory.revised"]
    assert work.poll("key")["changes"] == batch["changes"]
    work.ack("key", **batch["acknowledgement"])
    assert work.poll("key")["changes"]["events"] == []


def test_a_poll_may_wait_for_longer_than_the_timeout(client, space):
    client.workflows(space).watch("quiet")
    hurried = client.with_options(timeout=1, max_retries=0)
    assert hurried.workflows(space).poll("quiet", wait_ms=1200)["changes"]["events"] == []
