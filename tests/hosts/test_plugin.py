"""The repository as a plugin or an extension, alone and beside `setup`."""

import pytest

from model import Say
from world import BRIEF, NOTE, QUESTION, RECALL, Run, World

pytestmark = pytest.mark.hosts("claude-code", "codex", "gemini")


def converse(world: World) -> Run:
    """Checks that each hook, and a tool that writes, has its effect once."""
    run = world.ask(QUESTION, [world.host.memory("memory_remember", content="Ship on Thursdays"), Say("On 8443.")])
    assert (run.context.count(BRIEF), run.context.count(RECALL), run.context.count(NOTE)) == (1, 1, 1)
    assert sum(name.endswith("memory_retrieve") for _, name in run.turns[-1].tools()) <= 1
    brief = world.keepsake("brief")
    assert f"It ran in {world.host.name}," in brief
    assert f"> {QUESTION}\nThe agent answered:\n> On 8443.\n\n" in brief
    assert "Thursdays" in brief
    assert [host["host"] for host in world.json("status")["hosts"]] == [world.host.name]
    return run


def test_the_plugin_brings_tools_hooks_and_the_skill(world: World) -> None:
    world.install_plugin()
    # An extension cannot allow its tools, so Gemini CLI needs this much of setup.
    changes = [change["path"] for change in world.json("setup", world.host.name)["changes"]]
    assert changes == ([str(world.home / ".gemini/policies/keepsake.toml")] if world.host.name == "gemini" else [])
    run = converse(world)
    assert run.skills == 1
    assert "hook" not in run.output.lower().replace("hook: ", "")
    assert world.hook_check()["result"] == "ok"


def test_installed_after_setup_it_does_nothing_twice(world: World) -> None:
    world.set_up()
    world.install_plugin()
    converse(world)
    assert world.hook_check()["reason_code"] == "wired_twice"
    world.set_up()
    run = world.ask("Tidy up")
    assert (run.context.count(BRIEF), run.skills) == (1, 1)
