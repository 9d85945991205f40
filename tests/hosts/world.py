"""Where a host runs: a throwaway home folder and repository, a cleared environment, and no network."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hosts import Host
from model import Model, Request, Step
from terminal import Terminal, stop

PACKAGES = Path(__file__).resolve().parent / "node_modules"
CHECKOUT = PACKAGES.parents[2]
# Less than OpenCode waits for npm, unless setup has spared it that.
SECONDS_PER_COMMAND = 65

NOTE = "The zebra staging cluster listens on port 8443"
QUESTION = "Which port does the zebra staging cluster listen on?"
# How the brief and recalled notes begin.
BRIEF = "Keepsake's memory of"
RECALL = "Keepsake has memories"


def require_no_network() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("Hosts must not reach a network. Run the tests with .ci/hosts.")


def program(name: str) -> Path:
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"{name} is not a program")
    return Path(path).resolve()


@dataclass(frozen=True)
class Run:
    """What a host printed, and what it asked of the model."""

    output: str
    requests: list[Request]

    @property
    def turns(self) -> list[Request]:
        return [request for request in self.requests if request.is_turn]

    @property
    def context(self) -> str:
        """All that the agent had before it at its last turn."""
        # Hosts name their own files, and this checkout may well be called keepsake.
        return self.turns[-1].text.replace(str(PACKAGES), "")

    @property
    def skills(self) -> int:
        """How often Keepsake's skill is listed. Codex gives its path, and the others its description."""
        return self.context.count("Use this project's long-term memory") or self.context.count("keepsake/SKILL.md")


class World:
    """One user of one host, with a few notes. `log` keeps each run, to read when a test fails."""

    def __init__(self, folder: Path, host: Host, model: Model) -> None:
        require_no_network()
        self.host = host
        self.model = model
        self.binary = program(os.environ["KEEPSAKE_BIN"])
        self.home = folder / "home"
        self.repository = folder / "shop"
        self.programs = folder / "bin"
        self.log = folder / "log"
        for path in self.home, self.repository, self.programs, self.log, folder / "tmp":
            path.mkdir(parents=True)
        (self.programs / "node").symlink_to(program("node"))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PWD": str(self.repository),
            "PATH": f"{self.programs}:{PACKAGES}/.bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            **host.environment(model.url),
        }
        for name, text in host.files(model.url, self.repository).items():
            self.write(name, text)
        self.create_repository()
        self.create_notes()

    def create_repository(self) -> None:
        (self.repository / "app.py").write_text("PORT = 8443\n")
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-qm", "Begin")

    def create_notes(self) -> None:
        self.keepsake("remember", NOTE, "--key", "staging/port")
        # These push the first note out of the brief, so that only a prompt brings it.
        for number in range(12):
            self.keepsake("remember", f"Filler {number}: widget{number} is owned by team{number}")

    def write(self, name: str, text: str) -> None:
        """Writes a file in the home folder."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def install_plugin(self) -> None:
        (self.programs / "keepsake").symlink_to(self.binary)
        for command in self.host.install_plugin(CHECKOUT):
            self.run(*command)
        self.host.trust_hooks(self.repository, self.environment)

    def run(self, *command: str, env: Mapping[str, str] | None = None) -> str:
        """Runs a command in the repository, and returns all that it printed. It must succeed."""
        # Not a pipe, which a process left behind would hold open.
        with tempfile.TemporaryFile("w+", errors="replace") as file:
            process = subprocess.Popen(
                ["timeout", "-k2", str(SECONDS_PER_COMMAND), *command],
                cwd=self.repository,
                env={**self.environment, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
            try:
                status = process.wait()
            finally:
                stop(process)
            file.seek(0)
            output = file.read()
        if status != 0:
            raise RuntimeError(f"{command} exited with {status}:\n{output}")
        return output

    def keepsake(self, *words: str) -> str:
        return self.run(str(self.binary), *words)

    def json(self, *words: str) -> Any:
        return json.loads(self.keepsake(*words, "--json"))

    def hook_check(self) -> Any:
        """What `doctor` says of the host."""
        return self.json("doctor", "--check", "hook_" + self.host.name.replace("-", "_"))["checks"][0]

    def set_up(self, *flags: str) -> None:
        self.keepsake("setup", self.host.name, *flags)
        self.host.trust_hooks(self.repository, self.environment)

    def ask(
        self,
        prompt: str,
        script: Sequence[Step] = (),
        *,
        flags: Sequence[str] = (),
        resume: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> Run:
        """Runs the host on one prompt."""
        self.model.play(script)
        output = ""
        try:
            output = self.run(*self.host.command(prompt, flags, resume), env=env)
        finally:
            run = self.record(output)
        if not run.turns:
            raise RuntimeError(f"{self.host.name} did not ask the model:\n{output}")
        return run

    @contextmanager
    def interact(
        self, script: Sequence[Step] = (), *, flags: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> Iterator[Terminal]:
        """Opens the host in a terminal. What it asks is in `model.requests`."""
        self.model.play(script)
        command = [*self.host.interactive_command(self.repository), *flags]
        with closing(Terminal(command, self.repository, {**self.environment, **(env or {})})) as terminal:
            try:
                terminal.wait_for(self.host.ready_text)
                # Keys are lost if they come as the first screen is drawn.
                terminal.read_for(2)
                yield terminal
            finally:
                self.record(terminal.output)

    def record(self, output: str) -> Run:
        run = Run(output, list(self.model.requests))
        path = self.log / f"{len(list(self.log.iterdir())) + 1}.json"
        path.write_text(json.dumps({"output": output, "requests": [each.body for each in run.requests]}, indent=1))
        print(f"This run is in {path}")
        return run
