"""What the manual shows really runs."""

import doctest
import re
from pathlib import Path
from typing import Any

import pytest

import colstash

ROOT = Path(__file__).resolve().parents[3]


def python_listings(page: Path) -> list[str]:
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


# The examples of Spark's pages need Spark, so ConfigureSuite runs them.
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if python_listings(page) and not page.name.startswith("spark")
]


def test_the_flights_example(run_python: Any, repository: Path) -> None:
    result = run_python((repository / "examples" / "flights.py").read_text())
    assert result.stderr == ""
    flights, cancelled, report, skipped = result.stdout.splitlines()
    assert flights.startswith("67200 flights")
    assert (cancelled, skipped) == ("1344 cancelled", "11 chunks skipped")
    assert re.findall("[A-Z]{3}", report) == ["EWR", "JFK", "LGA"]


def test_the_training_example(run_python: Any, repository: Path, data: Path) -> None:
    program = (repository / "examples" / "training.py").read_text()
    result = run_python(program, str(data / "more-tables" / "storms.parquet"))
    assert result.stderr == ""
    learned, tested = result.stdout.splitlines()
    assert learned == "15005 records to learn from, each of fixed_size_list<item: float>[7]"
    knots, records = re.findall(r"[\d.]+", tested)
    assert (float(knots) < 7, records) == (True, "4532")  # The mean wind is off by about 20.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_opening_example_of_a_page(run_python: Any, page: Path) -> None:
    result = run_python(python_listings(page)[0])
    assert (result.returncode, result.stderr) == (0, "")
    if page.name == "python.md":  # The others assert what they show.
        assert "1500" in result.stdout


def test_the_example_in_the_packages_docstring() -> None:
    results = doctest.testmod(colstash)
    assert results.failed == 0 < results.attempted
