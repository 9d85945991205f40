"""What the hooks do in conversations of other kinds."""

import dataclasses

import pytest

from model import Say
from world import BRIEF, QUESTION, RECALL, World

RULE = "Never deploy on Fridays"


def test_an_unrelated_prompt_recalls_nothing(world: World) -> None:
    world.set_up()
    # This puts the note's words in the brief, which must not be taken for part of the prompt.
    world.ask(QUESTION)
    context = world.ask("Write a haiku about rain").context
    assert QUESTION in context
    assert RECALL not in context


def test_a_conversation_is_learned_as_it_goes(world: World) -> None:
    world.set_up()
    # Codex is not asked to trust anything again.
    world.keepsake("setup", world.host.name, "--learn")
    (world.repository / "check.sh").write_text('grep -q 9000 app.py || { echo "error: PORT must be 9000"; exit 1; }\n')
    script = [world.host.shell(command) for command in ("sh check.sh", "sed -i s/8443/9000/ app.py", "sh check.sh")]
    prompt = "From now on, always use pnpm here. Make the check pass."
    world.ask(prompt, [*script, Say("The port was wrong.")], flags=world.host.work_flags)
    assert "] correction" in world.keepsake("proposals")
    (conversation,) = world.json("sessions")["sessions"]
    assert conversation["commands"] == 3
    sources = world.keepsake("list", "--sources")
    assert "The port was wrong." in sources
    assert "Keepsake" not in sources


def test_a_resumed_conversation_has_one_brief_and_thanks_replace_nothing(world: World) -> None:
    world.set_up()
    world.ask("Migrate the billing tables", [Say("Two tables are left.")])
    for prompt in "thanks", "bye":
        assert world.ask(prompt, [Say("You are welcome!")], resume=True).context.count(BRIEF) == 1
    brief = world.keepsake("brief")
    assert "asked:\n> Migrate the billing tables\nThe agent answered:\n> Two tables are left.\n\n" in brief


@pytest.mark.hosts("claude-code", "codex", "opencode")
def test_after_a_compaction_the_hand_over_is_its_own(world: World) -> None:
    world.set_up()
    filling = dataclasses.replace(world.host.shell("ls"), tokens=world.host.full_context)
    context = world.ask("Migrate the billing tables", [filling], flags=world.host.work_flags).context
    assert context.count(BRIEF) == 1
    assert "Where this conversation stands" in context
    assert "last conversation" not in context


@pytest.mark.hosts("claude-code", "codex", "opencode")
def test_a_subagent_gets_the_pinned_notes_and_leaves_the_hand_over(world: World) -> None:
    world.keepsake("remember", RULE, "--key", "rule")
    world.keepsake("pin", "rule")
    world.set_up()
    # The pauses keep the parent alive until its subagent has had a turn.
    script = [world.host.subagent("Look around"), *[world.host.shell("sleep 2")] * 3]
    run = world.ask("Migrate the billing tables", script, flags=world.host.work_flags)
    subagent = [turn.text for turn in run.turns if "Look around" in turn.text and "billing tables" not in turn.text]
    assert RULE in subagent[0]
    assert "Recent notes" not in subagent[0]
    assert "asked:\n> Migrate the billing tables\n" in world.keepsake("brief")


@pytest.mark.hosts("gemini")
def test_the_brief_comes_again_after_clear(world: World) -> None:
    world.set_up()
    with world.interact([Say("Two tables are left."), Say("Starting afresh.")]) as terminal:
        terminal.enter("Migrate the billing tables")
        terminal.wait_for("Two tables are left.")
        terminal.wait_until(lambda: "Two tables" in world.keepsake("brief"))
        terminal.enter("/clear")
        terminal.wait_until(lambda: world.json("sessions")["sessions"][0].get("ended_at"))
        terminal.read_for(3)
        terminal.enter("Tidy the README")
        terminal.wait_for("Starting afresh.")
    context = [request for request in world.model.requests if request.is_turn][-1].text
    assert context.count(BRIEF) == 1
    assert "Where the last conversation" in context
