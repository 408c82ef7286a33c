"""What the manual shows really runs."""

import doctest
import re
from pathlib import Path
from typing import Any

import colstash


def test_the_flights_example(run_python: Any, repository: Path) -> None:
    result = run_python((repository / "examples" / "flights.py").read_text())
    assert result.stderr == ""
    flights, cancelled, report, skipped = result.stdout.splitlines()
    assert flights.startswith("67200 flights")
    assert (cancelled, skipped) == ("1344 cancelled", "11 chunks skipped")
    assert re.findall("[A-Z]{3}", report) == ["EWR", "JFK", "LGA"]


def test_the_example_in_the_manual(run_python: Any, repository: Path) -> None:
    page = (repository / "docs" / "python.md").read_text()
    [program] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    result = run_python(program)
    assert (result.returncode, result.stderr) == (0, "")
    assert "1500" in result.stdout


def test_the_example_in_the_packages_docstring() -> None:
    results = doctest.testmod(colstash)
    assert results.failed == 0 < results.attempted


def test_the_example_in_the_readme(run_python: Any, repository: Path) -> None:
    [program] = re.findall(
        r"```python\n(.*?)```", (repository / "README.md").read_text(), re.DOTALL
    )
    result = run_python(program)
    assert (result.returncode, result.stderr) == (0, "")
