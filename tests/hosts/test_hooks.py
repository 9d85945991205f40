"""What the hooks do in conversations of other kinds."""

import pytest

from world import QUESTION, RECALL, World


def test_an_unrelated_prompt_recalls_nothing(world: World) -> None:
    world.set_up()
    # This puts the note's words in the brief, which must not be taken for part of the prompt.
    world.ask(QUESTION)
    assert RECALL not in world.ask("Write a haiku about rain").context


@pytest.mark.hosts("claude-code", "codex")
def test_a_correction_is_learned(world: World) -> None:
    world.set_up("--learn")
    (world.repository / "check.sh").write_text('grep -q 9000 app.py || { echo "error: PORT must be 9000"; exit 1; }\n')
    script = [world.host.shell(command) for command in ("sh check.sh", "sed -i s/8443/9000/ app.py", "sh check.sh")]
    world.ask("From now on, always use pnpm here. Make the check pass.", script, flags=world.host.work_flags)
    assert "] correction" in world.keepsake("proposals")


@pytest.mark.hosts("claude-code")
def test_the_hand_over_outlasts_a_background_agent(world: World) -> None:
    world.set_up()
    world.ask("Migrate the billing tables", [world.host.subagent("Look around")], flags=world.host.work_flags)
    assert "> Migrate the billing tables" in world.keepsake("brief")
