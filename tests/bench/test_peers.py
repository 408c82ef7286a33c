"""The peer benchmark refuses to time a contender that is wrong, lazy or parallel."""

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import pytest
from bench.peers import measure as harness
from bench.peers import plan as planner
from bench.peers import tables, turns
from bench.peers.answers import UnfairError
from bench.peers.layouts import DICTIONARIES, DICTIONARY, STRINGS, VIEWS, Layout, layouts_of
from bench.peers.measure import Figures, smallest_bytes
from bench.peers.one_core import allow_all_cores, check_one_core, keep_to_one_core
from bench.peers.parquet_best import parquet_best
from bench.peers.plan import FIGURES, FILTERS, Contenders, parts_of, rehearse
from bench.peers.queries import Between, filters_keeping
from bench.peers.results import mean_ratio
from bench.peers.shards import Shards
from bench.peers.tables import kind_of
from bench.peers.targets import size_targets, speed_targets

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
    layouts: tuple[str, ...] = (STRINGS,)

    def persist(self, table: pa.Table) -> None:
        self.table = table

    def nbytes(self) -> int:
        return 100

    def decode(self, layout: Layout) -> pa.Table:
        return self.table

    def sum(self, column: str) -> Any:
        return pc.sum(self.table.column(column)).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return query.apply(self.table)


class Lazy(Honest):
    def decode(self, layout: Layout) -> pa.Table:
        return self.table.set_column(3, "name", self.table.column("name").dictionary_encode())


class LazyWithNumbers(Honest):
    layouts = (STRINGS, VIEWS)

    def decode(self, layout: Layout) -> pa.Table:
        return self.table.set_column(1, "flag", self.table.column("flag").dictionary_encode())


class WithViews(Honest):
    layouts = (STRINGS, VIEWS)

    def decode(self, layout: Layout) -> pa.Table:
        return self.table.cast(layout.schema)


class Lossy(Honest):
    def decode(self, layout: Layout) -> pa.Table:
        return self.table.set_column(2, "price", pc.floor(self.table.column("price")))


class BadSum(Honest):
    def sum(self, column: str) -> Any:
        return super().sum(column) + 1


class ShortFilter(Honest):
    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return super().filter(query, layout).slice(1)


@pytest.fixture(autouse=True)
def _one_call_a_turn(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(harness, "TURN_SECONDS", 0)
    monkeypatch.setattr(planner, "TRIAL_TURN_SECONDS", 0)


def measure(
    table: pa.Table, contenders: Contenders, figures: Collection[str], rounds: int
) -> Figures:
    return harness.measure(rehearse(table, contenders, figures), contenders, figures, rounds).best


def test_an_honest_contender_gets_every_figure() -> None:
    found = measure(TABLE, {"honest": Honest}, FIGURES, rounds=1)
    figures = {*FIGURES, *(part for figure in FILTERS for part in parts_of(figure))}
    assert {name.partition(": ")[0] for name in found} == figures
    assert found["filter_10: name"] == found["filter_10 on text: name"]
    assert found["filter_10 on text"] == pytest.approx(found["filter_10: name"])
    assert found["bytes"] == {"honest": 100}


@pytest.mark.parametrize(
    ("cheat", "figure", "message"),
    [
        (Lazy, "decode", "cheat is wrong at decode: the type"),
        (LazyWithNumbers, "decode", "cheat is wrong at decode: the type"),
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

    class Parallel(Honest):
        def persist(self, table: pa.Table) -> None:
            super().persist(table)
            self.pool = ThreadPoolExecutor(1)  # Its thread ends with the store.
            self.pool.submit(os.sched_setaffinity, 0, cores).result()

    def run(contenders: Contenders) -> None:
        harness.measure(rehearse(TABLE, contenders, []), contenders, [], 1, check_one_core)

    try:
        keep_to_one_core()
        run({"honest": Honest})
        with pytest.raises(UnfairError, match=f"threads on {len(cores)} cores"):
            run({"parallel": Parallel})
    finally:
        allow_all_cores()
    assert os.sched_getaffinity(0) == cores


@pytest.mark.parametrize("share", FILTERS.values())
def test_filters_keep_their_share_and_avoid_columns_that_cannot(share: float) -> None:
    queries = filters_keeping(TABLE, share)
    assert [query.column for query in queries] == ["key", "price", "name"]
    assert [query.is_on_text() for query in queries] == [False, False, True]
    assert {query.apply(TABLE).num_rows for query in queries} == {round(share * ROWS)}


def test_a_mean_ratio_takes_the_best_peer_of_each_table_but_vectors() -> None:
    results = {
        "first": {"decode": {"colstash": 1.0, "a": 8.0, "b": 9.0}},
        "second": {"decode": {"colstash": 2.0, "a": 7.0, "b": 1.0}},
        "without the figure": {},
        "vectors": {"decode": {"colstash": 1.0, "a": 500.0, "b": 500.0}},
    }
    assert mean_ratio(results, ["decode"], ["a", "b"]) == pytest.approx(2.0)


def test_each_filter_is_held_to_its_own_quickest_peer() -> None:
    found = {
        "filter_10": {"colstash": 1.0, "a": 4.0, "b": 4.0},
        "filter_10: x": {"colstash": 1.0, "a": 2.0, "b": 8.0},
        "filter_10: y": {"colstash": 1.0, "a": 8.0, "b": 2.0},
    }
    assert mean_ratio({"table": found}, ["filter_10"], ["a", "b"]) == pytest.approx(2.0)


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
    run["kinds"]["large"], run["tables"]["large"] = "many columns", {"bytes": {"colstash": 1}}
    found = size_targets(run)
    assert [target.value for target in found] == pytest.approx([0.5, 2, 1, 1])
    assert [target.verdict() for target in found[:2]] == ["aim met", "**missed**"]
    assert "`b`" in found[1].title


def test_speeds_are_held_to_the_quickest_rival_in_the_mean_and_at_worst() -> None:
    def times(vortex_file: float, duckdb: float) -> Figures:
        costs = {"colstash": 1, "vortex": 8, "parquet": 9, "arrow": 1}
        costs |= {"vortex_file": vortex_file, "duckdb": duckdb}
        on_numbers, on_text = parts_of("filter_0.1")
        return dict.fromkeys([*FIGURES, on_text], costs) | {on_numbers: costs | {"duckdb": 9}}

    found = speed_targets({"a": times(2, 9), "b": times(9, 0.5), "vectors": times(0.1, 0.1)})
    decode, worst_decode, _, filters, worst_filter = found[:5]
    assert (decode.value, worst_decode.value) == pytest.approx((4, 2))
    assert (filters.value, worst_filter.value) == pytest.approx((1, 0.5))
    assert "`a`" in worst_decode.title
    assert "`b` on text" in worst_filter.title
    assert (worst_decode.verdict(), worst_filter.verdict()) == ("aim met", "**missed**")


def test_only_layouts_that_differ_are_tried() -> None:
    assert list(layouts_of(TABLE.select(["key"]))) == [STRINGS]
    assert list(layouts_of(TABLE)) == [STRINGS, VIEWS]
    layouts = layouts_of(TABLE.append_column("colour", [["red", "blue"] * (ROWS // 2)]))
    assert len(layouts) == 4
    assert layouts[DICTIONARIES].schema.types[3:] == [pa.string(), DICTIONARY]
    assert layouts[DICTIONARIES].dictionary_columns == ["colour"]


@pytest.mark.parametrize("quicker", [STRINGS, VIEWS])
def test_a_store_answers_in_its_quicker_layout(
    quicker: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    is_quicker = layouts_of(TABLE)[quicker].schema.equals
    monkeypatch.setattr(planner, "seconds", lambda work: 1 if is_quicker(work().schema) else 2)
    contenders = {"views": WithViews, "honest": Honest}
    figures = ["decode", "decode_strings"]
    plan = rehearse(TABLE, contenders, figures)
    assert plan.layout("decode", "views").name == quicker
    assert plan.layout("decode_strings", "views").name == STRINGS
    assert plan.layout("decode", "honest").name == STRINGS
    assert list(harness.measure(plan, contenders, figures, 1).best) == figures


def test_the_first_pass_is_the_first_call_to_its_store(monkeypatch: pytest.MonkeyPatch) -> None:
    clock = SimpleNamespace(now=0)

    class Warming(Honest):
        seconds = 5

        def decode(self, layout: Layout) -> pa.Table:
            clock.now += self.seconds
            self.seconds = 1
            return self.table

    monkeypatch.setattr(turns, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    contenders = {"warming": Warming}
    first, best = harness.measure(
        rehearse(TABLE, contenders, ["decode"]), contenders, ["decode"], 2
    )
    assert first["decode"] == pytest.approx({"warming": 5})
    assert best["decode"] == pytest.approx({"warming": 1})


@pytest.mark.parametrize("rows", [1, 2, ROWS])
def test_shards_give_the_answers_of_one_store(rows: int) -> None:
    found = measure(TABLE[:rows], {"shards": partial(Shards, Honest, 3)}, FIGURES, rounds=1)
    assert found["bytes"] == {"shards": 100 * min(rows, 3)}


def test_a_large_table_is_sampled_from_end_to_end(monkeypatch: pytest.MonkeyPatch) -> None:
    table = tables.sales(200_000)
    assert table.equals(tables.sales(200_000))
    assert tables.sample(table) is table
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 50_000)
    some_rows = tables.sample(table)
    assert some_rows.equals(table.take(list(range(0, 200_000, 4))))
    for query in filters_keeping(some_rows, 0.1):
        assert query.apply(table).num_rows == pytest.approx(20_000, rel=0.1)
