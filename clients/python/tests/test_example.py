import re
import subprocess
import sys
from pathlib import Path

import keepsake

ROOT = Path(__file__).parent.parent


def test_the_support_agent_keeps_customers_apart_and_erases_one(tmp_path):
    line = [sys.executable, str(ROOT / "examples/support_agent.py"), str(tmp_path)]
    _, first, second, last = subprocess.check_output(line, text=True).split("Customer ")
    assert "cracked lid" in first and "five working days" in first and "bakery" not in first
    assert "bakery" in second and "teapot" not in second
    assert last == "1041 is erased: space_forgotten\n"

    with keepsake.local(tmp_path) as client:
        names = [space["name"] for space in client.spaces()["spaces"]]
    assert [name for name in names if name.startswith("customer:")] == ["customer:2077"]
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"bakery" in stored and b"teapot" not in stored


def test_the_code_in_the_manual_runs(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPSAKE_URL", server.url)
    monkeypatch.setenv("KEEPSAKE_TOKEN", server.owner_token)
    for page in (ROOT / "README.md", ROOT / "../../docs/python.md"):
        blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        assert "8443" in subprocess.check_output([sys.executable, "-c", "\n".join(blocks)], text=True, cwd=tmp_path)
