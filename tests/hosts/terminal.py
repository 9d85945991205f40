"""A program in a pseudo-terminal, for what hosts do only when a person is there."""

import os
import re
import select
import signal
import subprocess
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|[ -/]*[0-~])", re.DOTALL)
# Some programs wait for a terminal's answers: where the cursor is, and what kind of terminal it is.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


def stop(process: subprocess.Popen[bytes]) -> None:
    """Ends a process that leads its own group, and whatever it has left running there."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Terminal:
    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self.keyboard, device = os.openpty()
        termios.tcsetwinsize(device, (50, 160))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=folder,
            env={"TERM": "xterm-256color", **environment},
            stdin=device,
            stdout=device,
            stderr=device,
        )
        os.close(device)
        self.written = b""

    @property
    def output(self) -> str:
        """All that was ever written, not the screen as it is now."""
        return ESCAPE_SEQUENCE.sub("", self.written.decode(errors="replace"))

    def shows(self, text: str) -> bool:
        """Ignores spaces, for which programs often move the cursor."""
        return "".join(text.split()) in "".join(self.output.split())

    def wait_for(self, text: str) -> None:
        self.wait_until(lambda: self.shows(text))

    def wait_until(self, condition: Callable[[], object], seconds: float = 60) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline or self.process.poll() is not None:
                raise TimeoutError(f"Waited in vain. The terminal ends with:\n{self.output[-3000:]}")
            self.read_for(0.1)

    def press(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def enter(self, line: str) -> None:
        self.press(line)
        # A return that comes with the text is taken for part of a paste.
        self.read_for(1)
        self.press("\r")

    def read_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self.keyboard], [], [], left)[0]:
            try:
                chunk = os.read(self.keyboard, 65536)
            except OSError:
                # The program has closed its end.
                return
            self.written += chunk
            for question, answer in ANSWERS.items():
                if question in chunk:
                    os.write(self.keyboard, answer)

    def close(self) -> None:
        stop(self.process)
        os.close(self.keyboard)
