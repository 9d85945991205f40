"""A host as the model that distils, and an agent that distils its own conversation."""

import json

import pytest

from model import Say, Step
from world import World

WORDS = "I do all my work in Lisbon, by the way."
FACT = "The user works in Lisbon."
COMMANDS = {
    "claude-code": ["claude", "-p"],
    "codex": ["codex", "exec"],
    "gemini": ["gemini", "-m", "gemini-2.5-pro"],
    "opencode": ["opencode"],
}


def test_run_as_a_model_it_has_no_tools_and_is_not_learned(world: World, monkeypatch: pytest.MonkeyPatch) -> None:
    world.set_up("--learn")
    world.write("private.txt", "the walrus")
    messages = [{"role": "user", "content": f"{WORDS} See @{world.home}/private.txt"}]
    (world.repository / "chat.json").write_text(json.dumps(messages))
    with (world.home / ".keepsake/config.toml").open("a") as settings:
        print(f"[learn.distil]\ncommand = {json.dumps(COMMANDS[world.host.name])}", file=settings)
    reply = {"suggestions": [{"kind": "fact", "content": FACT, "quotes": [WORDS]}]}
    monkeypatch.setattr("model.ASIDE", json.dumps(reply))
    world.model.play([])

    assert "made 1 suggestion" in world.keepsake("learn", "chat.json")
    (request,) = world.model.requests
    assert list(request.tools()) == []
    assert WORDS in request.text
    assert "walrus" not in request.text
    assert FACT in world.keepsake("proposals")

    assert "Read 0 transcripts" in world.keepsake("learn")
    assert [space["name"] for space in world.json("spaces")["spaces"]] == ["shop"]
    assert len(world.json("sessions")["sessions"]) == 1


def test_its_agent_proposes_with_a_quotation_and_no_setting(world: World) -> None:
    world.set_up()
    script: list[Step] = [
        world.host.memory("memory_remember", content="The user works in Porto.", type="fact", quote="I work in Porto"),
        world.host.memory("memory_remember", content=FACT, type="fact", quote="all my work in Lisbon"),
        Say("It waits for you."),
    ]
    context = world.ask(WORDS, script).context
    assert "the quotation is not in the conversation" in context
    assert [proposal["title"] for proposal in world.json("proposals")["proposals"]] == [FACT]
