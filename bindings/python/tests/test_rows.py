"""Dictionaries, limits, threads and `take`, against plain Arrow."""

import random
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash

ROWS = 300_000


def make_table(seed: int, rows: int = ROWS) -> pa.Table:
    random_ = np.random.default_rng(seed)
    numbers = np.arange(rows)

    def among(values: list[str], nulls: float = 0, kind: pa.DataType | None = None) -> pa.Array:
        picks = pa.array(
            random_.integers(len(values), size=rows), mask=random_.random(rows) < nulls
        )
        return pa.array(values, kind).take(picks)

    return pa.table(
        {
            "id": numbers,
            "score": pa.array(random_.integers(1000, size=rows), mask=random_.random(rows) < 0.1),
            "mode": among(["air", "rail", "ship", "", "by road, slowly"], 0.2),
            "flag": among(["A", "N", "R"], kind=pa.large_string()),
            "town": among([f"town of {n * 7919 % 10007}" for n in range(3000)]),
            "same": among(["always"]),
            "unique": pc.cast(pa.array(random_.permutation(rows)), pa.string()),
            # Repeats at first, then has more values than a stored dictionary can, then only nulls.
            "turns": pa.array(
                [f"v{n % 3 if n < 20_000 else n}" if n < 190_000 else None for n in range(rows)]
            ),
        }
    )


@pytest.fixture(scope="module")
def table() -> pa.Table:
    return make_table(22367)


def coded_names(schema: pa.Schema) -> set[str]:
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}


def counted(parts: list[pa.Table], calls: list[int]) -> Callable[[int], pa.Table]:
    def compute(partition: int) -> pa.Table:
        calls.append(partition)
        return parts[partition]

    return compute


@pytest.mark.parametrize("level", ["memory_and_disk", "disk_only"])
def test_dictionaries_hold_the_same_values(
    store: colstash.Store, table: pa.Table, level: Any
) -> None:
    dataset = store.persist("t", table, level=level)
    for filter, expected in [
        (None, table),
        ([("score", "<", 5)], table.filter(pc.field("score") < 5)),
        ([("mode", "==", "rail")], table.filter(pc.field("mode") == "rail")),
        ([("id", "<", 0)], table.slice(0, 0)),
    ]:
        got = pa.table(dataset.scan(filter=filter, dictionaries=True))
        got.validate(full=True)
        assert coded_names(got.schema) == {"mode", "flag", "town", "same", "turns"}
        assert got.cast(table.schema).equals(expected)
        for name in coded_names(got.schema):
            for chunk in got[name].chunks:
                assert len(chunk.dictionary.unique()) == len(chunk.dictionary)
                # A consumer may follow an index before it sees that the row is null.
                every_index = pa.Array.from_buffers(
                    pa.int32(), len(chunk), [None, chunk.buffers()[1]]
                )
                assert pc.max(every_index).as_py() < max(1, len(chunk.dictionary))


def test_dates_as_text_that_recur_a_few_times_come_as_a_dictionary(store: colstash.Store) -> None:
    days = pa.array([None if row % 7 == 0 else row // 4 for row in range(20_000)], pa.date32())
    dates = pa.table({"day": days.cast(pa.string())})
    dataset = store.persist("t", dates)
    for filter, expected in [
        (None, dates),
        ([("day", "<", "1971")], dates.filter(pc.field("day") < "1971")),
    ]:
        got = dataset.scan(filter=filter, dictionaries=True).to_arrow()
        got.validate(full=True)
        assert coded_names(got.schema) == {"day"}
        assert got.cast(dates.schema).equals(expected)


def test_the_choice_of_dictionaries_depends_on_nothing_else(
    store: colstash.Store, table: pa.Table
) -> None:
    calls: list[int] = []
    parts = [table.slice(0, 0), table.slice(0, 50_000), table.slice(50_000)]
    dataset = store.dataset("t", 3, counted(parts, calls), schema=table.schema)
    whole = dataset.scan(dictionaries=True).schema
    for name in table.column_names:
        scan = dataset.scan([name], [("id", ">", 60_000)], limit=0, dictionaries=True)
        assert scan.schema.field(0) == whole.field(name)
    assert calls == [0, 1]


def test_each_share_and_each_new_dataset_is_judged_by_its_own_rows(store: colstash.Store) -> None:
    few, many = ["a", "b"] * 50, [str(row) for row in range(100)]
    parts = [pa.table({"x": few, "y": many}), pa.table({"x": many, "y": few})]
    dataset = store.dataset("t", 2, parts.__getitem__)
    assert coded_names(dataset.scan(["y"], dictionaries=True).schema) == set()
    for partition, coded in [(0, "x"), (0, "x"), (1, "y"), (0, "x")]:
        scan = dataset.scan(partitions=[partition], dictionaries=True)
        assert coded_names(scan.schema) == {coded}
    dataset.unpersist()
    assert coded_names(store.persist("t", parts[1]).scan(dictionaries=True).schema) == {"y"}


def test_the_batches_of_a_chunk_share_a_dictionary(store: colstash.Store, table: pa.Table) -> None:
    scan = store.persist("t", table).scan(["mode", "turns"], dictionaries=True)
    batches = list(scan.batches(1000))
    chunks = scan.stats()["chunks_read"]
    assert chunks < 10
    for name in ("mode", "turns"):
        addresses = {batch[name].dictionary.buffers()[1].address for batch in batches}
        assert len(addresses) <= 2 * chunks - 1  # A batch that spans two has its own.


def test_engines_read_dictionaries(store: colstash.Store, table: pa.Table) -> None:
    scan = store.persist("t", table).scan(dictionaries=True)
    query = "select mode, flag, same, count(turns), max(town) from rows group by all order by all"
    with duckdb.connect() as connection:
        coded = connection.register("rows", scan).sql(query)
        got = coded.types, coded.fetchall()
        plain = connection.register("rows", table).sql(query)
        assert got == (plain.types, plain.fetchall())
    frame = pl.DataFrame(scan).with_columns(pl.col(pl.Categorical).cast(pl.String))
    assert frame.equals(pl.DataFrame(table))
    categories = scan.to_pandas()
    for name in ("mode", "turns"):
        assert categories[name].dtype == "category"
        assert pa.array(categories[name]).cast(pa.string()).equals(table[name].combine_chunks())


def test_dictionaries_of_a_frame_and_of_narrower_blocks(store: colstash.Store) -> None:
    frame = pa.table({"k": ["a", "b"] * 50}).to_pandas()
    got = store.persist("frame", frame).scan(dictionaries=True).to_pandas()
    assert list(got["k"]) == list(frame["k"])
    parts = [
        pa.table({"k": pa.array(["a", "b"] * 5, pa.string_view())}),
        pa.table({"k": pa.nulls(2), "n": [1, 2]}),
        pa.table({"n": [3]}),
        pa.table({"k": pa.array(["c", None], pa.large_string())}),
    ]
    rows = store.dataset("t", 4, parts.__getitem__).scan(["k"], dictionaries=True).to_arrow()
    rows.validate(full=True)
    assert coded_names(rows.schema) == {"k"}
    assert rows["k"].to_pylist() == ["a", "b"] * 5 + [None] * 3 + ["c", None]


def test_a_limit_counts_rows_that_pass(store: colstash.Store, table: pa.Table, seed: int) -> None:
    dataset = store.dataset("t", 3, lambda p: table.slice(p * 100_000, 100_000))
    random_ = random.Random(seed)
    for limit in [0, 1, 65_536, 100_000, 100_001, ROWS + 1, *random_.sample(range(ROWS), 4)]:
        bound = random_.choice([None, 3, 700])
        passing = table if bound is None else table.filter(pc.field("score") < bound)
        expected = passing.slice(0, limit)
        scan = dataset.scan(filter=None if bound is None else [("score", "<", bound)], limit=limit)
        assert scan.to_arrow().equals(expected)
        assert scan.stats()["rows"] == scan.count() == len(expected)
        assert scan.head(7).equals(expected.slice(0, 7))
        for name in ("id", "score"):
            assert scan.sum(name) == pc.sum(expected[name]).as_py()
        for name in ("id", "unique"):
            assert scan.min(name) == pc.min(expected[name]).as_py()
            assert scan.max(name) == pc.max(expected[name]).as_py()


@pytest.mark.parametrize("declared", [True, False])
def test_a_limit_computes_and_reads_no_more_than_it_needs(
    store: colstash.Store, table: pa.Table, declared: bool
) -> None:
    calls: list[int] = []
    parts = [table.slice(first, 1000) for first in range(0, 10_000, 1000)]
    dataset = store.dataset(
        "t", 10, counted(parts, calls), schema=table.schema if declared else None
    )
    scan = dataset.scan(["id"], [("id", ">=", 1500)], limit=1500)
    assert scan.to_arrow()["id"].to_pylist() == list(range(1500, 3000))
    assert (scan.count(), scan.max("id")) == (1500, 2999)
    assert calls == [0, 1, 2]
    long = store.persist("long", table).scan(limit=70_000)
    assert len(long.to_arrow()) == 70_000
    assert long.stats()["chunks_read"] == 2


def test_a_limited_scan_keeps_its_types(store: colstash.Store) -> None:
    parts = [pa.table({"n": pa.array([1, 2], pa.int8())}), pa.table({"n": [0.5], "more": ["x"]})]
    dataset = store.dataset("t", 2, parts.__getitem__)
    scan = dataset.scan(limit=2)
    assert scan.schema == parts[0].schema
    assert dataset.schema.names == ["n", "more"]
    assert scan.to_arrow().equals(parts[0])
    assert dataset.scan(limit=2).schema == dataset.schema


@pytest.mark.parametrize("options", [{"limit": -1}, {"limit": 1.5}, {"dictionaries": ["mode"]}])
def test_bad_scan_options_are_named(store: colstash.Store, options: dict[str, Any]) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match=next(iter(options))):
        store.persist("t", pa.table({"n": [1]})).scan(**options)


def test_threads_share_a_stored_dictionary(store: colstash.Store) -> None:
    entries = pa.array([f"entry {n}" for n in range(1000)])
    numbers = np.arange(2_000_000)
    rows = pa.table({"n": numbers, "k": pa.DictionaryArray.from_arrays(numbers % 1000, entries)})
    got = store.dataset("t", 1, lambda _: rows).to_arrow()
    assert got.equals(rows)
    assert len({chunk.dictionary.buffers()[2].address for chunk in got["k"].chunks}) == 1


def test_a_scan_that_is_decoding_ahead_survives_a_fork_and_the_end(
    run_python: Callable[..., Any],
) -> None:
    result = run_python(
        """
        import os, warnings
        import colstash, numpy as np, pyarrow as pa
        warnings.simplefilter("ignore")
        store = colstash.Store("256MiB", threads=4)
        dataset = store.persist("t", pa.table({"n": np.arange(4_000_000), "m": np.ones(4_000_000)}))
        for _ in range(10):
            batches = dataset.batches()
            rows = sum(len(next(batches)) for _ in range(8))
            if (child := os.fork()) == 0:
                try:
                    list(batches)
                except colstash.ClosedError:
                    os._exit(dataset.sum("m") != 4_000_000)
                os._exit(1)
            assert os.waitpid(child, 0)[1] == 0
            assert rows + sum(map(len, batches)) == 4_000_000
        batches = dataset.batches()
        print(sum(len(next(batches)) for _ in range(8)) > 0)
        """
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")


@pytest.mark.parametrize("level", ["memory_and_disk", "disk_only"])
@pytest.mark.parametrize("limit", ["4MiB", "512MiB"])
def test_take_equals_arrow(
    tmp_path: Path, table: pa.Table, seed: int, level: Any, limit: str
) -> None:
    random_ = np.random.default_rng(seed)
    with colstash.Store(limit, spill_dir=tmp_path) as store:
        dataset = store.persist("t", table, level=level)
        for count in (0, 1, 50, 3000, 400_000):
            rows = random_.integers(ROWS, size=count)
            got = dataset.take(rows)
            got.validate(full=True)
            assert got.equals(table.take(rows))
        names = ["unique", "id"]
        assert dataset.take(range(ROWS)[::-1], names).equals(table.select(names)[::-1])
        assert dataset.take([5, 5, 1], []).num_rows == 3
        assert store.stats()["pins"] == 0


def test_take_of_every_type(store: colstash.Store, data: Path, seed: int) -> None:
    random_ = random.Random(seed)
    paths = sorted((data / "arrow-gold").glob("*.stream"))
    assert len(paths) == 32
    for path in paths:
        rows = pa.ipc.open_stream(path).read_all()
        batches = [batch for batch in rows.to_batches() if len(batch)]
        dataset = store.dataset(path.stem, len(batches), batches.__getitem__, schema=rows.schema)
        picks = random_.choices(range(len(rows)), k=min(3 * len(rows), 60))
        got = dataset.take(picks)
        assert got.schema.equals(rows.schema, check_metadata=True), path.name
        assert len(got) == len(picks)
        # pyarrow has no take for some of these types, and compares dictionaries whole.
        for place, row in enumerate(picks):
            ours, theirs = got.slice(place, 1), rows.slice(row, 1)
            assert ours.equals(theirs) or ours.to_pylist() == theirs.to_pylist(), path.name


def test_take_of_nested_values_with_nulls(store: colstash.Store, seed: int) -> None:
    random_ = random.Random(seed)

    def maybe(value: Any) -> Any:
        return None if random_.random() < 0.15 else value

    def items(most: int) -> list[int]:
        return [random_.randrange(99) for _ in range(random_.randrange(most))]

    count = 20_000
    rows = pa.table(
        {
            "short": [maybe([maybe(str(n)) for n in items(4)]) for _ in range(count)],
            "long": [maybe(items(60)) for _ in range(count)],
            "even": [[n, n + 1, n + 2] for n in range(count)],
            "vector": pa.array([[n / 4] * 20 for n in range(count)], pa.list_(pa.float32(), 20)),
            "gappy": pa.array([maybe([n] * 20) for n in range(count)], pa.list_(pa.int32(), 20)),
            "record": [maybe({"a": maybe(Decimal(n)), "b": [items(3)]}) for n in range(count)],
            "rare": [n if n % 1777 == 0 else None for n in range(count)],
            "dense": [None if n % 1777 == 0 else n for n in range(count)],
        }
    )
    dataset = store.persist("t", rows)
    for picks in [
        [0],
        [count - 1],
        [1777, 1778],
        *(random_.choices(range(count), k=k) for k in (9, 999)),
    ]:
        assert dataset.take(picks).equals(rows.take(picks))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("entries", [3, 100])
def test_take_across_different_dictionaries(
    store: colstash.Store, seed: int, ordered: bool, entries: int
) -> None:
    def part(partition: int) -> pa.Table:
        values = [f"{(partition * (entries - 1) + n) % 250}" for n in range(entries)]
        indices = pa.array([*range(entries), None], pa.int8())
        return pa.table({"k": pa.DictionaryArray.from_arrays(indices, values, ordered=ordered)})

    expected = [value for partition in range(5) for value in part(partition)["k"].to_pylist()]
    picks = random.Random(seed).choices(range(len(expected)), k=300)
    got = store.dataset("t", 5, part).take(picks)
    got.validate(full=True)
    assert got["k"].to_pylist() == [expected[row] for row in picks]
    if entries == 3 and not ordered:
        assert got["k"].num_chunks == 1


def test_take_computes_only_what_places_the_rows(store: colstash.Store) -> None:
    calls: list[int] = []
    parts = [
        pa.table({"n": pa.array([0, 1], pa.int8())}),
        pa.table({"n": pa.array([], pa.int8())}),
        pa.table({"n": [2, 3], "more": ["x", "y"]}),
        pa.table({"n": [4.5]}),
    ]
    dataset = store.dataset("t", 4, counted(parts, calls))
    assert dataset.take([3, 0]).to_pydict() == {"n": [3, 0], "more": ["y", None]}
    assert calls == [0, 1, 2]
    assert dataset.take([4, 1])["n"].to_pylist() == [4.5, 1.0]


def test_take_accepts_any_integers(store: colstash.Store) -> None:
    dataset = store.persist("t", pa.table({"n": range(10)}))
    for rows in [
        (6, 4, 2),
        range(6, 0, -2),
        iter([6, 4, 2]),
        [np.int8(6), 4, 2],
        np.array([6, 5, 4, 3, 2], np.uint16)[::2],
        np.array([6, 4, 2], ">i4"),
        pa.array([0, 6, 4, 2], pa.uint64())[1:],
        pa.chunked_array([[6], [4, 2]]),
        pl.Series([6, 4, 2]),
    ]:
        assert dataset.take(rows)["n"].to_pylist() == [6, 4, 2]
    for nothing in ([], range(0), np.array([]), pa.array([])):
        assert dataset.take(nothing).equals(dataset.head(0))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([1, 10], "has 10 rows, so there is no row 10"),
        (range(10**15), "there is no row 999999999999999"),
        ([-1], "not -1"),
        (np.array([3, -2]), "not -2"),
        ([2**70], "whole number"),
        ([None], "not None"),
        (pa.array([1, None]), "not null"),
        (np.ma.array([1, 2], mask=[False, True]), "not null"),
        ([1.5], "not 1.5"),
        (np.array([1.5]), "1.5"),
        (pa.array([1.0]), "not double"),
        ([True, False], "not True"),
        (np.array([True]), "True"),
        (np.zeros((2, 2), int), "one dimension"),
        (3, "list of numbers"),
        ("12", "list of numbers"),
        ({1, 2}, "list of numbers"),
    ],
)
def test_take_names_a_bad_row(store: colstash.Store, rows: Any, cause: str) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match=cause):
        store.persist("t", pa.table({"n": range(10)})).take(rows)
