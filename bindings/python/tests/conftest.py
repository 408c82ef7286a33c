"""Fixtures for every test."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import colstash

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def store(tmp_path: Path) -> Iterator[colstash.Store]:
    """A roomy store. The test must leave no pin behind."""
    with colstash.Store("512MiB", spill_dir=tmp_path / "spill", threads=2) as opened:
        yield opened
        assert opened.closed or opened.stats()["pins"] == 0


@pytest.fixture
def repository() -> Path:
    return ROOT


@pytest.fixture
def data() -> Path:
    """The directory of real tables and of Arrow's integration files."""
    directory = Path(os.environ.get("COLSTASH_TEST_DATA") or ROOT.parent / "shared" / "data")
    if not directory.is_dir():
        message = f"no test data in {directory}; set COLSTASH_TEST_DATA"
        if os.environ.get("CI") == "true":
            pytest.fail(message)
        pytest.skip(message)
    return directory


@pytest.fixture
def seed() -> int:
    """Set COLSTASH_TEST_SEED to try others. pytest shows it when a test fails."""
    value = int(os.environ.get("COLSTASH_TEST_SEED", "22367"))
    print(f"COLSTASH_TEST_SEED={value}")
    return value


@pytest.fixture
def run_python(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs a program in a new interpreter, in the test's directory, and fails if it hangs."""

    def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-c", textwrap.dedent(program), *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False
        )

    return run
