"""Checking files together must find what checking them one by one would."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIDY = shutil.which("clang-tidy-19") or shutil.which("clang-tidy")

pytestmark = pytest.mark.skipif(TIDY is None, reason="./dev lint installs clang-tidy")


def tidy(root: Path, **sources: str) -> subprocess.CompletedProcess[str]:
    shutil.copy(ROOT / ".clang-tidy", root)
    (root / "build").mkdir(exist_ok=True)
    commands = []
    for name, text in sources.items():
        file = root / f"{name}.cc"
        file.write_text(text)
        command = f"c++ -Wall -Wshadow -o {name}.o -c {file}"
        commands.append({"directory": str(root), "file": str(file), "command": command})
    (root / "build/compile_commands.json").write_text(json.dumps(commands))
    files = [f"{name}.cc" for name in sources]
    program = [sys.executable, ROOT / "scripts/tidy.py", str(TIDY), "build", *files]
    return subprocess.run(program, cwd=root, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "fault", ["bool same(int x) { return x == x; }\n", "const int kUnused = 1;\n"]
)
def test_a_fault_in_a_batch_is_reported_at_its_own_line(tmp_path: Path, fault: str) -> None:
    for _ in range(2):  # The second run remembers only what passed.
        result = tidy(tmp_path, a="int a();\n", b="\n" + fault, c="int c();\n")
        assert result.returncode == 1
        assert "b.cc:2:" in result.stdout
        assert "problems in 1 of 3 files" in result.stdout


def test_files_that_clash_only_when_joined_pass(tmp_path: Path) -> None:
    shadow = "int twice(int x) {\n  const int total = x + x;\n  return total;\n}\n"
    result = tidy(tmp_path, a="int total = 0;\n", b=shadow)
    assert (result.returncode, result.stdout) == (0, "clang-tidy found problems in 0 of 2 files\n")
