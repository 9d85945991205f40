"""What `keepsake setup` finds and leaves behind, and what `doctor` makes of it."""

from contextlib import closing

import pytest

from model import Say
from terminal import Terminal
from world import BRIEF, World


def test_with_no_host_it_wires_each_and_remove_leaves_nothing(world: World) -> None:
    assert world.json("setup")["hosts"] == ["claude-code", "codex", "gemini", "opencode"]
    world.host.trust_hooks(world.repository, world.environment)
    run = world.ask("Tidy up")
    assert run.context.count(BRIEF) == 1
    assert run.skills == 1
    assert "conflict" not in run.output

    world.keepsake("setup", "--remove")
    context = world.ask("Hello").context
    assert "Hello" in context
    assert "keepsake" not in context.lower()


@pytest.mark.hosts("claude-code")
def test_at_a_terminal_it_offers_to_learn_and_ends_with_a_question(world: World) -> None:
    question = "Why does the invoice export round amounts twice?"
    world.ask(question, [Say("The invoice export rounds amounts once for each line, and again for the total.")])
    with closing(
        Terminal(["sh", "-c", '"$0" setup; cat', str(world.binary)], world.repository, world.environment)
    ) as terminal:
        terminal.wait_for("Load your past conversations")
        terminal.enter("")
        terminal.wait_for("Keep learning")
        terminal.enter("y")
        terminal.wait_for(f"keepsake retrieve '{question}'")
        terminal.wait_for("again for the total")
    assert all(host["learns"] for host in world.json("status")["hosts"])


@pytest.mark.hosts("codex")
def test_doctor_knows_whether_codex_trusts_the_hooks(world: World) -> None:
    assert "/hooks" in world.keepsake("setup", "codex")
    assert "/hooks" in world.hook_check()["safe_next_step"]
    world.host.trust_hooks(world.repository, world.environment)
    assert world.hook_check()["result"] == "ok"
    assert "/hooks" not in world.keepsake("setup", "codex", "--learn", "--db", "other.db", "--tools", "memory,agent")

    hooks = world.home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace(" hook codex", " hook codex --learn"))
    world.keepsake("remember", "Kept elsewhere", "--db", "other.db")
    assert BRIEF not in world.ask("Tidy up").context
    assert "/hooks" in world.hook_check()["safe_next_step"]


@pytest.mark.hosts("claude-code", "opencode")
def test_doctor_notices_hooks_that_no_longer_run(world: World) -> None:
    world.set_up()
    world.ask("Tidy up")
    assert world.hook_check()["result"] == "ok"
    # Nothing in the settings shows either of these.
    flags = ["--pure"] if world.host.name == "opencode" else ["--settings", '{"disableAllHooks": true}']
    assert BRIEF not in world.ask("Tidy more", flags=flags).context
    assert world.hook_check()["reason_code"] == "hooks_stopped"
