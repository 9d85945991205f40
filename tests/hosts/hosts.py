"""How each host is pointed at the scripted model and run, and how its agent calls tools."""

import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from model import Call, Json

KEY = "made-up-key"
PLUGIN = "keepsake@keepsake"


class Host(ABC):
    name: str
    """As `keepsake setup` knows it."""
    work_flags: Sequence[str] = ()
    """What lets its agent run commands, edit files and start subagents unasked."""
    full_context: int
    """A count of tokens at which it compacts."""
    ready_text: str
    """What its terminal shows once it takes a prompt."""

    @abstractmethod
    def environment(self, url: str) -> dict[str, str]: ...

    @abstractmethod
    def files(self, url: str, repository: Path) -> dict[str, str]:
        """The user's settings before Keepsake comes, by their paths in the home folder."""

    @abstractmethod
    def command(self, prompt: str, flags: Sequence[str], resume: bool) -> list[str]:
        """Answers one prompt and exits. `resume` goes on with the latest conversation."""

    @abstractmethod
    def interactive_command(self, repository: Path) -> list[str]: ...

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def subagent(self, prompt: str) -> Call:
        """The subagent takes its steps from the same script."""

    def memory(self, tool: str, **arguments: Any) -> Call:
        """How the agent calls one of Keepsake's tools."""
        return Call(tool, arguments)

    def install_plugin(self, checkout: Path) -> list[list[str]]:
        """The commands that the manual gives."""
        raise NotImplementedError

    def trust_hooks(self, repository: Path, environment: Mapping[str, str]) -> None:
        """Does what the user has to do after `keepsake setup`, which for most hosts is nothing."""
        return


class ClaudeCode(Host):
    name = "claude-code"
    work_flags = ("--allowedTools", "Bash,Edit,Agent")
    full_context = 990_000
    ready_text = "Claude Code"

    def environment(self, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def files(self, url: str, repository: Path) -> dict[str, str]:
        # The answers to the questions of a first start.
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(repository): {"hasTrustDialogAccepted": True}},
        }
        return {".claude.json": json.dumps(state)}

    def command(self, prompt: str, flags: Sequence[str], resume: bool) -> list[str]:
        return ["claude", "-p", prompt, *flags, *(["--continue"] if resume else [])]

    def interactive_command(self, repository: Path) -> list[str]:
        return ["claude"]

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def subagent(self, prompt: str) -> Call:
        return Call("Agent", {"description": "look", "prompt": prompt})

    def install_plugin(self, checkout: Path) -> list[list[str]]:
        return [["claude", "plugin", "marketplace", "add", str(checkout)], ["claude", "plugin", "install", PLUGIN]]


CODEX_CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


class Codex(Host):
    name = "codex"
    work_flags = ("-s", "workspace-write")
    full_context = 990_000
    ready_text = "OpenAI Codex"

    def environment(self, url: str) -> dict[str, str]:
        return {"MOCK_KEY": KEY}

    def files(self, url: str, repository: Path) -> dict[str, str]:
        return {".codex/config.toml": CODEX_CONFIG.format(url=url)}

    def command(self, prompt: str, flags: Sequence[str], resume: bool) -> list[str]:
        return ["codex", "exec", *flags, *(["resume", "--last"] if resume else []), prompt]

    def interactive_command(self, repository: Path) -> list[str]:
        return ["codex", "-c", f'projects={{"{repository}"={{trust_level="trusted"}}}}']

    def shell(self, command: str) -> Call:
        # A login shell would reset the PATH.
        return self.from_javascript("exec_command", {"cmd": command, "login": False})

    def subagent(self, prompt: str) -> Call:
        return Call("spawn_agent", {"task_name": "look", "message": prompt, "fork_turns": "none"})

    def memory(self, tool: str, **arguments: Any) -> Call:
        return self.from_javascript(f"mcp__keepsake__{tool}", arguments)

    def install_plugin(self, checkout: Path) -> list[list[str]]:
        return [["codex", "plugin", "marketplace", "add", str(checkout)], ["codex", "plugin", "add", PLUGIN]]

    def from_javascript(self, tool: str, arguments: Json) -> Call:
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def trust_hooks(self, repository: Path, environment: Mapping[str, str]) -> None:
        """Saves what Codex saves when the user answers "Trust all and continue"."""
        with subprocess.Popen(
            ["timeout", "-k2", "60", "codex", "app-server"],
            cwd=repository,
            env=environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as server:

            def call(method: str, **params: Any) -> Any:
                assert server.stdout
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                for reply in map(json.loads, server.stdout):
                    if reply.get("id") == method:
                        return reply["result"]
                raise RuntimeError(f"Codex did not answer {method}")

            call("initialize", clientInfo={"name": "tests", "version": "0"})
            hooks = call("hooks/list", cwds=[str(repository)])["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            call("config/value/write", keyPath="hooks.state", value=state, mergeStrategy="upsert")


class Gemini(Host):
    name = "gemini"
    work_flags = ("--approval-mode", "yolo")
    full_context = 990_000
    ready_text = "Type your message"

    def environment(self, url: str) -> dict[str, str]:
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def files(self, url: str, repository: Path) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({str(repository): "TRUST_FOLDER"}),
        }

    def command(self, prompt: str, flags: Sequence[str], resume: bool) -> list[str]:
        return ["gemini", "-m", "gemini-2.5-pro", "-p", prompt, *flags, *(["--resume", "latest"] if resume else [])]

    def interactive_command(self, repository: Path) -> list[str]:
        return ["gemini", "-m", "gemini-2.5-pro"]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def subagent(self, prompt: str) -> Call:
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})

    def install_plugin(self, checkout: Path) -> list[list[str]]:
        # It asks whether the folder is to be trusted.
        return [["sh", "-c", 'echo y | gemini extensions install "$0" --consent', str(checkout / "plugin")]]


class OpenCode(Host):
    name = "opencode"
    full_context = 199_000
    ready_text = "Ask anything"

    def environment(self, url: str) -> dict[str, str]:
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        }

    def files(self, url: str, repository: Path) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"m": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"model": "mock/m", "share": "disabled", "provider": {"mock": provider}}
        return {".config/opencode/opencode.json": json.dumps(settings)}

    def command(self, prompt: str, flags: Sequence[str], resume: bool) -> list[str]:
        return ["opencode", "run", prompt, *flags, *(["--continue"] if resume else [])]

    def interactive_command(self, repository: Path) -> list[str]:
        return ["opencode"]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "run"})

    def subagent(self, prompt: str) -> Call:
        return Call("task", {"description": "look", "prompt": prompt, "subagent_type": "general"})


HOSTS = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), OpenCode())}
