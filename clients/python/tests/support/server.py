import json
import os
import subprocess


def command(home, *arguments):
    """The JSON that a command of the binary prints."""
    line = [os.environ["KEEPSAKE_BIN"], *arguments, "--home", str(home), "--json"]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)


class Server:
    """`keepsake serve`, as an operator runs it."""

    def __init__(self, home, *flags, env=None):
        self.home = home
        self.owner_token = self.issue_token("--owner")
        self.colleague_token = self.issue_token("--name", "colleague")
        line = [os.environ["KEEPSAKE_BIN"], "serve", "--home", str(home), "--port", "0", "--json", *flags]
        env = {**os.environ, "KEEPSAKE_LOG": "warn", **(env or {})}
        self._process = subprocess.Popen(line, stdout=subprocess.PIPE, env=env)
        self.url = json.loads(self._process.stdout.readline())["url"]

    def issue_token(self, *flags):
        file = self.home / "credentials.json"
        command(self.home, "init", "--credentials", str(file), *flags)
        token = json.loads(file.read_bytes())["token"]
        file.unlink()
        return token

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self._process.terminate()
