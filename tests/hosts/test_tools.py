"""The agent can use its memory when nobody is there to give permission."""

import json

import pytest

from world import BRIEF, NOTE, QUESTION, World


def test_it_reads_saves_reaffirms_and_corrects_unasked(world: World) -> None:
    world.keepsake("remember", "The app's port is a constant", "--key", "constant", "--file", "app.py")
    world.keepsake("remember", "Backups run at noon", "--key", "backups")
    world.keepsake("start", "Move the ledger", "--id", "ledger")
    (world.repository / "app.py").write_text("PORT = 9000\n")
    world.set_up()
    call = world.host.memory
    script = [
        call("memory_retrieve", task=QUESTION),
        call("memory_read", id="task:ledger"),
        call("memory_remember", content="Releases are cut on Thursdays"),
        call("memory_remember", reaffirm="constant"),
        call("memory_remember", content="Backups run at midnight", corrects="backups"),
    ]
    context = world.ask("Tidy up", script).context
    assert NOTE in context
    assert "It has no premises" in context
    assert "Thursdays" in world.keepsake("retrieve", "When are releases cut?")
    assert [file["state"] for file in world.json("get", "constant")["file_premises"]] == ["current"]
    assert world.json("get", "backups")["content"] == "Backups run at midnight"

    (conversation,) = world.json("sessions")["sessions"]
    given = world.json("get", conversation["id"])["given"]
    assert [each["by"] for each in given] == ["brief", "tool"]
    assert world.json("get", "staging/port")["id"] in given[1]["ids"]


@pytest.mark.hosts("claude-code", "codex", "gemini")
def test_it_cannot_forget_unasked(world: World) -> None:
    world.set_up()
    world.ask("Tidy up", [world.host.memory("memory_service", operation="forget", input={"ids": ["staging/port"]})])
    assert world.json("get", "staging/port")["content"] == NOTE


@pytest.mark.hosts("codex", "opencode")
def test_the_tools_are_allowed_where_the_user_has_all_else_asked(world: World) -> None:
    world.set_up("--no-permissions")
    if world.host.name == "codex":
        path = world.home / ".codex/config.toml"
        table = "[mcp_servers.keepsake]\n"
        path.write_text(path.read_text().replace(table, table + 'default_tools_approval_mode = "prompt"\n'))
    else:
        path = world.home / ".config/opencode/opencode.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "permission": "ask"}))
    script = [world.host.memory("memory_retrieve", task=QUESTION)]
    assert NOTE not in world.ask("Tidy up", script).context
    world.set_up("--permissions")
    assert NOTE in world.ask("Tidy up", script).context


def test_hooks_and_tools_follow_the_environment_to_the_same_store(world: World) -> None:
    world.set_up()
    elsewhere = {"KEEPSAKE_DB": str(world.home / "other.db")}
    script = [world.host.memory("memory_remember", content="Releases are cut on Thursdays")]
    assert BRIEF not in world.ask("Plan the release", script, env=elsewhere).context
    brief = world.run(str(world.binary), "brief", env=elsewhere)
    assert "Plan the release" in brief
    assert "Thursdays" in brief
    assert "release" not in world.keepsake("brief").lower()
