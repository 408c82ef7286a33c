"""What the package shows to its users, and to their type checker."""

import inspect
from pathlib import Path

import pytest
from mypy import api as mypy

import colstash

CLASSES = [colstash.Store, colstash.Dataset, colstash.Scan, colstash.Job]

PROGRAM = """\
from pathlib import Path

import colstash

def late(flights: colstash.Dataset, more: colstash.Filter) -> colstash.Scan:
    return flights.scan(["origin"], [("delay", ">", 60), ("tail", "is_null"), *more])

def keep(store: colstash.Store, source: colstash.Source, level: colstash.Level) -> int:
    return store.persist("kept", source, level=level).count()

with colstash.Store("1GiB", spill_dir=Path("spill")) as store, store.job("dir", "id") as job:
    days = store.dataset("days", 3, lambda day: [{"day": day}])
    keep(store, late(job.stage("stage", lambda: days), []), days.level)
    store.persist("wrong level", [1], level="disk")
    days.count(("day", "==", "not in a list"))
"""


def test_only_the_documented_names_are_public() -> None:
    public = [name for name in dir(colstash) if not name.startswith("_")]
    assert public == [*colstash.__all__, "spark"]  # `import *` must not replace a user's session.
    assert colstash.spark.__all__ == ["configure", "job"]


@pytest.mark.parametrize("cls", CLASSES)
def test_every_public_member_has_a_docstring(cls: type) -> None:
    members = {name: member for name, member in vars(cls).items() if not name.startswith("_")}
    assert members
    assert [name for name, member in members.items() if not inspect.getdoc(member)] == []


@pytest.mark.parametrize("cls", CLASSES[1:])
def test_a_class_with_no_constructor_says_where_it_comes_from(cls: type) -> None:
    with pytest.raises(TypeError, match=f"a {cls.__name__} comes from"):
        cls()


def test_a_type_checker_accepts_a_program_but_for_its_mistakes(tmp_path: Path) -> None:
    output, _, _ = mypy.run(
        ["--strict", "--config-file=", f"--cache-dir={tmp_path}", "--command", PROGRAM]
    )
    lines = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert lines == {14, 15}, output
