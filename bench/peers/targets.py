"""What colstash sets out to reach, and how a run stands against that."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bench.peers.measure import Figures
from bench.peers.plan import parts_of
from bench.peers.results import (
    SMALLEST_TITLES,
    VORTEX,
    VORTEX_AND_DUCKDB,
    Results,
    headline,
    mean_ratio,
    ratio,
)


@dataclass(frozen=True)
class Target:
    title: str
    value: float
    required: float
    aim: float | None = None
    more_is_better: bool = True

    def reaches(self, mark: float) -> bool:
        return self.value >= mark if self.more_is_better else self.value <= mark

    def verdict(self) -> str:
        if not self.reaches(self.required):
            return "**missed**"
        if self.aim is None:
            return "met"
        return "aim met" if self.reaches(self.aim) else "met, short of the aim"


def _speed(tables: Results, figure: str, peers: Sequence[str]) -> float:
    mean = mean_ratio(tables, [figure], peers)
    if mean is None:
        raise ValueError(f"the run has no {figure} for {' and '.join(peers)}")
    return mean


def _worst_table(tables: Results, figures: Sequence[str], peers: Sequence[str]) -> Target:
    """A table's filters on numbers, and those on text, each count alone."""
    speeds = {
        " ".join([f"`{name}`", *figure.split()[1:]]): speed
        for name, found in headline(tables).items()
        for figure in figures
        if (speed := ratio(found, figure, peers)) is not None
    }
    worst = min(speeds, key=speeds.__getitem__)
    return Target(f"The worst of them, {worst}", speeds[worst], 0.9, 1.2)


def _at_most(title: str, value: float, required: float, aim: float | None = None) -> Target:
    return Target(title, value, required, aim, more_is_better=False)


def bytes_over_the_smaller_peer(found: Figures) -> float:
    return found["bytes"]["colstash"] / min(found["bytes"][peer] for peer in SMALLEST_TITLES)


def with_smallest_peers(tables: Results) -> Results:
    """They are too slow for a large table."""
    return {
        name: found
        for name, found in tables.items()
        if SMALLEST_TITLES.keys() <= found["bytes"].keys()
    }


def size_targets(run: dict[str, Any]) -> list[Target]:
    """For each kind of table that the run has, the geometric mean and the worst."""
    rows = []
    for kind, title, required, aim, limit in (
        ("many columns", "tables of many columns", 0.9, 0.75, 1.1),
        ("text", "single columns of text", 1.05, 0.9, 1.25),
    ):
        ratios = {
            name: bytes_over_the_smaller_peer(found)
            for name, found in with_smallest_peers(run["tables"]).items()
            if run["kinds"][name] == kind
        }
        if ratios:
            mean = statistics.geometric_mean(ratios.values())
            worst = max(ratios, key=ratios.__getitem__)
            rows.append(_at_most(f"Bytes over the smaller peer's: {title}", mean, required, aim))
            rows.append(_at_most(f"The worst of them, `{worst}`", ratios[worst], limit))
    return rows


def speed_targets(tables: Results) -> list[Target]:
    def mean(
        title: str, figure: str, peers: Sequence[str], required: float, aim: float | None = None
    ) -> Target:
        return Target(title, _speed(tables, figure, peers), required, aim)

    return [
        mean("Full decode: speed over Vortex", "decode", VORTEX, 1.75, 3),
        _worst_table(tables, ["decode"], VORTEX),
        mean("Full decode: speed over Parquet", "decode", ["parquet"], 4),
        mean(
            "Keeping 0.1%: speed over the quicker of Vortex and DuckDB",
            "filter_0.1",
            VORTEX_AND_DUCKDB,
            2,
            4,
        ),
        _worst_table(tables, parts_of("filter_0.1"), VORTEX_AND_DUCKDB),
        mean("Keeping 0.1%: speed over plain Arrow", "filter_0.1", ["arrow"], 1, 1.5),
        mean("Sum: speed over plain Arrow", "sum", ["arrow"], 1, 1.5),
        mean("Persist: speed over Parquet", "persist", ["parquet"], 2.5, 5),
        mean("Persist: speed over Vortex", "persist", VORTEX, 1, 2),
    ]


def targets(run: dict[str, Any]) -> list[Target]:
    tables = run["tables"]
    person, mixed = (run["records"][name]["over_plain_columns"] for name in ("person", "mixed"))
    kmeans = run["kmeans"]["over_plain_array"]
    return [
        *size_targets(run),
        _at_most("Bytes over DuckDB's", 1 / _speed(tables, "bytes", ["duckdb"]), 1),
        *speed_targets(tables),
        _at_most("Person, first count: time over plain columns", person["first_count"], 1.1, 0.9),
        _at_most("Person, rebuilding: time over plain columns", person["rebuild"], 1.6, 1.2),
        _at_most("`mixed` records, sum: time over plain columns", mixed["sum"], 2, 1),
        _at_most("K-means pass: time over a plain array", kmeans, 1.1, 1),
    ]
