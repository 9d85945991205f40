"""A script that runs a local server for as long as the process that started it wants one.

It is a process of its own so that it can clean up after a parent that was killed: on every system, a parent's death
closes the pipe to this one's input. It prints a line with the URL and token once the server is up, or with an error.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# The server gives requests in flight ten seconds.
STOP_SECONDS = 15
# The token lives only in memory and is revoked at the end, so it need not expire under a long-running program.
TOKEN_LIFETIME = "3650d"


def reason(output: bytes, otherwise: str) -> str:
    try:
        error = json.loads(output)["error"]
        return f"{error['message']}\n{error['next']}"
    except (ValueError, KeyError, TypeError):
        return otherwise


def run(binary: str, *arguments: str) -> None:
    done = subprocess.run([binary, *arguments, "--json"], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise RuntimeError(reason(done.stdout, f"`{binary} {arguments[0]}` exited with {done.returncode}. {said}"))


def issue_token(binary: str) -> Any:
    with tempfile.TemporaryDirectory(prefix="keepsake-") as folder:
        file = Path(folder, "credentials.json")
        run(binary, "init", "--owner", "--ttl", TOKEN_LIFETIME, "--credentials", str(file))
        return json.loads(file.read_bytes())


def stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()


def say(**message: str) -> None:
    # The parent may be dead already.
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")


def keep(binary: str) -> None:
    with contextlib.ExitStack() as cleanup:
        credentials = issue_token(binary)
        cleanup.callback(run, binary, "revoke", "--credential", credentials["credentialId"])
        # The flags overrule a config.toml that was written for a shared server.
        command = [binary, "serve", "--host", "127.0.0.1", "--port", "0", "--rate-limit", "0", "--json"]
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        cleanup.callback(stop, server)
        assert server.stdout
        line = server.stdout.readline()
        if not line.startswith(b'{"url"'):
            raise RuntimeError(reason(line, f"`{binary} serve` did not start"))
        say(url=json.loads(line)["url"], token=credentials["token"])
        os.read(sys.stdin.fileno(), 1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        keep(sys.argv[1])
    except (OSError, RuntimeError) as error:
        say(error=str(error))
