"""What colstash sets out to reach, and how a run stands against that."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bench.peers.measure import FILTERS, Figures
from bench.peers.results import SMALLEST_TITLES, Results, mean_ratio

VORTEX = ("vortex", "vortex_file")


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


def _speed(tables: Results, figures: Sequence[str], peers: Sequence[str]) -> float:
    ratio = mean_ratio(tables, figures, peers)
    if ratio is None:
        raise ValueError(f"the run has no {figures[0]} for {' and '.join(peers)}")
    return ratio


def _at_most(title: str, value: float, required: float, aim: float | None = None) -> Target:
    return Target(title, value, required, aim, more_is_better=False)


def bytes_over_the_smaller_peer(found: Figures) -> float:
    return found["bytes"]["colstash"] / min(found["bytes"][peer] for peer in SMALLEST_TITLES)


def size_targets(run: dict[str, Any]) -> list[Target]:
    """For each kind of table that the run has, the geometric mean and the worst."""
    rows = []
    for kind, title, required, aim, limit in (
        ("many columns", "tables of many columns", 0.9, 0.75, 1.1),
        ("text", "single columns of text", 1.05, 0.9, 1.25),
    ):
        ratios = {
            name: bytes_over_the_smaller_peer(found)
            for name, found in run["tables"].items()
            if run["kinds"][name] == kind
        }
        if ratios:
            mean = statistics.geometric_mean(ratios.values())
            worst = max(ratios, key=ratios.__getitem__)
            rows.append(_at_most(f"Bytes over the smaller peer's: {title}", mean, required, aim))
            rows.append(_at_most(f"The worst of them, `{worst}`", ratios[worst], limit))
    return rows


def targets(run: dict[str, Any]) -> list[Target]:
    tables = run["tables"]
    # Lending its plain column takes no time, and that one ratio lifts the whole mean.
    encoded = {name: found for name, found in tables.items() if name != "vectors"}
    decode = _speed(encoded, ["decode"], VORTEX)
    person = run["records"]["person"]["over_plain_columns"]
    kmeans = run["kmeans"]["over_plain_array"]
    filters = _speed(tables, list(FILTERS), [*VORTEX, "duckdb"])
    packed_sum = 1 / _speed({"person": tables["person"]}, ["sum"], ["arrow"])
    return [
        *size_targets(run),
        _at_most("Bytes over DuckDB's", 1 / _speed(tables, ["bytes"], ["duckdb"]), 1),
        Target("Full decode: speed over Vortex, without `vectors`", decode, 1.5, 2),
        Target("Full decode: speed over Parquet", _speed(tables, ["decode"], ["parquet"]), 4),
        Target("Persist: speed over Parquet", _speed(tables, ["persist"], ["parquet"]), 2, 4),
        Target("Persist: speed over Vortex", _speed(tables, ["persist"], VORTEX), 1, 2),
        Target("Filters: speed over the quicker of Vortex and DuckDB", filters, 1, 2),
        _at_most("Sum of Person's packed int32: time over plain Arrow", packed_sum, 1.5, 1),
        _at_most("Person, first count: time over plain columns", person["first_count"], 1.4, 1),
        _at_most("Person, rebuilding: time over plain columns", person["rebuild"], 2.5, 1.5),
        _at_most("K-means pass: time over a plain array", kmeans, 1.1, 1),
    ]
