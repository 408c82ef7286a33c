"""The peer benchmark refuses to time a contender that is wrong, lazy or parallel."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import pytest
from bench.peers import measure as harness
from bench.peers.measure import FIGURES, FILTERS, UnfairError, measure, smallest_bytes
from bench.peers.one_core import check_one_core, keep_to_one_core
from bench.peers.parquet_best import parquet_best
from bench.peers.queries import Between, filters_keeping
from bench.peers.results import mean_ratio
from bench.peers.tables import kind_of
from bench.peers.targets import size_targets

ROWS = 2000
TABLE = pa.table(
    {
        "key": range(ROWS),
        "flag": [row % 2 for row in range(ROWS)],
        "price": [row * 7 % ROWS / 4 for row in range(ROWS)],
        "name": [f"name-{row * 13 % ROWS}" for row in range(ROWS)],
    }
)


class Honest:
    def persist(self, table: pa.Table) -> None:
        self.table = table

    def nbytes(self) -> int:
        return 100

    def decode(self) -> pa.Table:
        return self.table

    def sum(self, column: str) -> Any:
        return pc.sum(self.table.column(column)).as_py()

    def filter(self, query: Between) -> pa.Table:
        return query.apply(self.table)


class Lazy(Honest):
    def decode(self) -> pa.Table:
        return self.table.set_column(3, "name", self.table.column("name").dictionary_encode())


class Lossy(Honest):
    def decode(self) -> pa.Table:
        return self.table.set_column(2, "price", pc.floor(self.table.column("price")))


class BadSum(Honest):
    def sum(self, column: str) -> Any:
        return super().sum(column) + 1


class ShortFilter(Honest):
    def filter(self, query: Between) -> pa.Table:
        return super().filter(query).slice(1)


@pytest.fixture(autouse=True)
def _one_call_a_turn(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(harness, "TURN_SECONDS", 0)


def test_an_honest_contender_gets_every_figure() -> None:
    found = measure(TABLE, {"honest": Honest}, FIGURES, rounds=1)
    assert list(found) == list(FIGURES)
    assert found["bytes"] == {"honest": 100}


@pytest.mark.parametrize(
    ("cheat", "figure", "message"),
    [
        (Lazy, "decode", "cheat is wrong at decode: the type"),
        (Lossy, "decode", "cheat is wrong at decode: column 'price'"),
        (Lossy, "bytes", "cheat is wrong at decode: column 'price'"),
        (BadSum, "sum", "cheat is wrong at sum"),
        (ShortFilter, "filter_10", "cheat is wrong at filter_10: the number of rows"),
    ],
)
def test_a_wrong_answer_is_caught(cheat: type[Honest], figure: str, message: str) -> None:
    with pytest.raises(UnfairError, match=message):
        measure(TABLE, {"honest": Honest, "cheat": cheat}, [figure], rounds=1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_thread_that_leaves_the_one_core_is_caught() -> None:
    cores = os.sched_getaffinity(0)
    try:
        keep_to_one_core()
        check_one_core()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(os.sched_setaffinity, 0, cores).result()
            with pytest.raises(UnfairError, match=f"threads on {len(cores)} cores"):
                check_one_core()
    finally:
        for thread in os.listdir("/proc/self/task"):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)


@pytest.mark.parametrize("share", FILTERS.values())
def test_filters_keep_their_share_and_avoid_columns_that_cannot(share: float) -> None:
    queries = filters_keeping(TABLE, share)
    assert [query.column for query in queries] == ["key", "price", "name"]
    assert {query.apply(TABLE).num_rows for query in queries} == {round(share * ROWS)}


def test_a_mean_ratio_takes_the_best_peer_of_each_table() -> None:
    results = {
        "first": {"decode": {"colstash": 1.0, "a": 8.0, "b": 9.0}},
        "second": {"decode": {"colstash": 2.0, "a": 7.0, "b": 1.0}},
        "without the figure": {},
    }
    assert mean_ratio(results, ["decode"], ["a", "b"]) == pytest.approx(2.0)


def test_bytes_count_only_if_the_table_comes_back() -> None:
    assert smallest_bytes(TABLE, {"honest": lambda table: (7, table)}) == {"honest": 7}
    with pytest.raises(UnfairError, match="cheat is wrong at decode: the number of rows"):
        smallest_bytes(TABLE, {"cheat": lambda table: (7, table.slice(1))})


def test_parquet_at_its_best_chooses_for_each_column() -> None:
    pairs = pa.FixedSizeListArray.from_arrays(pa.array(range(2 * ROWS)), 2)
    table = TABLE.append_column("pairs", pairs)

    def with_one_choice(*, use_dictionary: bool) -> int:
        sink = pa.BufferOutputStream()
        pyarrow.parquet.write_table(
            table, sink, compression="zstd", store_schema=False, use_dictionary=use_dictionary
        )
        return int(sink.getvalue().size)

    best = smallest_bytes(table, {"best": parquet_best})["best"]
    assert best < min(with_one_choice(use_dictionary=each) for each in (True, False)) / 2


def test_each_kind_of_table_is_held_to_the_smaller_peer_in_the_mean_and_at_worst() -> None:
    def sizes(ours: int, vortex: int, parquet: int) -> dict[str, dict[str, int]]:
        return {"bytes": {"colstash": ours, "vortex_compact": vortex, "parquet_best": parquet}}

    tables = {"a": TABLE, "b": TABLE, "c": TABLE.select(["name"]), "d": TABLE.select(["key"])}
    run = {
        "kinds": {name: kind_of(table) for name, table in tables.items()},
        "tables": {
            "a": sizes(10, 80, 90),
            "b": sizes(20, 70, 10),
            "c": sizes(10, 10, 20),
            "d": sizes(99, 1, 1),
        },
    }
    found = size_targets(run)
    assert [target.value for target in found] == pytest.approx([0.5, 2, 1, 1])
    assert [target.verdict() for target in found[:2]] == ["aim met", "**missed**"]
    assert "`b`" in found[1].title
