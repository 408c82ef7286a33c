"""Datasets that are computed by a Python function."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import colstash

PATIENCE = 60


def test_partitions_are_computed_when_needed_and_once(store: colstash.Store) -> None:
    calls = []

    def compute(partition: int) -> pa.Table:
        calls.append(partition)
        return pa.table({"n": [partition] * 10})

    dataset = store.dataset("days", 20, compute)
    scan = dataset.scan(["n"], [("n", ">", 3)])
    assert (calls, dataset.nbytes) == ([], 0)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: scan.sum("n"), range(8))) == [10 * sum(range(4, 20))] * 8
    assert sorted(calls) == list(range(20))


def test_head_does_not_compute_everything() -> None:
    with colstash.Store(threads=1) as store:
        dataset = store.dataset("days", 100, lambda partition: [partition] * 3)
        assert dataset.head(4)["value"].to_pylist() == [0, 0, 0, 1]
        assert store.stats()["computations"] == 2


def test_partitions_are_computed_on_several_threads(store: colstash.Store) -> None:
    both = threading.Barrier(2, timeout=PATIENCE)
    assert store.dataset("pair", 2, lambda _: [both.wait()]).count() == 2


def test_one_thread_means_the_callers() -> None:
    with colstash.Store(threads=1) as store:
        dataset = store.dataset("ids", 8, lambda _: [str(threading.get_ident())])
        assert set(pa.table(dataset)["value"].to_pylist()) == {str(threading.get_ident())}


def test_other_libraries_pull_while_workers_run_python(store: colstash.Store) -> None:
    def lazy(name: str) -> colstash.Dataset:
        return store.dataset(name, 30, lambda partition: ({"n": n} for n in range(partition)))

    total = sum(sum(range(partition)) for partition in range(30))
    assert pl.DataFrame(lazy("polars"))["n"].sum() == total
    with duckdb.connect(config={"threads": 4}) as connection:
        connection.register("whole", lazy("whole"))
        connection.register("part", lazy("part"))
        assert connection.sql("select sum(n) from whole").fetchall() == [(total,)]
        assert connection.sql("from part limit 1").fetchall() == [(0,)]
    store.close()


def test_a_function_may_read_other_datasets(store: colstash.Store) -> None:
    base = store.dataset("base", 4, lambda partition: range(partition * 10, partition * 10 + 10))
    parts = store.dataset("parts", 8, lambda n: base.scan(filter=[("value", "<", n)]))
    counts = store.dataset("counts", 8, lambda n: [parts.count([("value", "==", n)])])
    assert counts.to_arrow()["value"].to_pylist() == [7, 6, 5, 4, 3, 2, 1, 0]


def test_a_cycle_of_functions_is_an_error(store: colstash.Store) -> None:
    store.dataset("a", 2, lambda _: [store["b"].count()])
    store.dataset("b", 2, lambda _: [store["a"].count()])
    with pytest.raises(colstash.Error, match=r"cycle|itself"):
        store["a"].count()


@pytest.mark.parametrize("read", ["count", "to_arrow", "to_pandas"])
@pytest.mark.parametrize("midway", [False, True])
def test_the_functions_exception_passes_through_and_it_is_tried_again(
    store: colstash.Store, read: str, midway: bool
) -> None:
    failure = LookupError("mine")
    broken = True

    def compute(partition: int) -> Iterator[pa.Table]:
        if midway:
            yield pa.table({"n": [partition]})
        if broken and partition == 5:
            raise failure
        yield pa.table({"n": [partition]})

    dataset = store.dataset("flaky", 8, compute)
    with pytest.raises(LookupError) as raised:
        getattr(dataset, read)()
    assert raised.value is failure
    assert failure.__context__ is None
    assert raised.traceback[-1].name == "compute"
    with pytest.raises(LookupError, match="mine"):
        pa.table(dataset)  # Its schema needs every partition, so nothing has been pulled yet.
    with pytest.raises(OSError, match="LookupError: mine"):
        pa.table(store.dataset("declared", 8, compute, schema={"n": pa.int64()}))
    broken = False
    assert dataset.count() == 8 * (1 + midway)


def test_even_stop_iteration_passes_through(store):
    with pytest.raises(StopIteration):
        store.dataset("d", 1, lambda _: next(iter([]))).count()


def test_a_function_that_returns_nothing_gives_an_empty_partition(store: colstash.Store) -> None:
    assert store.dataset("gaps", 3, lambda n: [{"n": n}] if n == 1 else None).count() == 1


def test_empty_partitions_need_no_schema(store: colstash.Store) -> None:
    dataset = store.dataset("gaps", 4, lambda n: (pd.DataFrame(), [], [{"n": 2}], [])[n])
    assert pa.table(dataset).to_pylist() == [{"n": 2}]
    assert store.dataset("nothing", 3, lambda _: []).count() == 0
    assert pa.table(store.dataset("none", 0, lambda _: [1])).num_rows == 0


def test_frames_of_different_lengths_share_a_schema(store: colstash.Store) -> None:
    dataset = store.dataset("frames", 3, lambda n: pd.DataFrame({"n": [n] * (n + 1)}))
    assert dataset.to_pandas()["n"].tolist() == [0, 1, 1, 2, 2, 2]


def test_types_widen_over_partitions_unless_they_are_declared() -> None:
    def compute(partition: int) -> list[dict[str, Any]]:
        return [{"x": (1, None, 2.5)[partition]}]

    with colstash.Store(threads=1) as store:
        assert store.dataset("inferred", 3, compute).to_arrow()["x"].to_pylist() == [1, None, 2.5]
        declared = store.dataset("declared", 3, compute, schema={"x": pa.float64()})
        assert declared.schema.names == ["x"]
        assert declared.stats()["computations"] == 0
        assert declared.to_arrow()["x"].to_pylist() == [1, None, 2.5]


def test_head_computes_until_it_has_its_rows_and_columns() -> None:
    with colstash.Store(threads=1) as store:
        dataset = store.dataset("days", 50, lambda n: [{"n": n} | ({"late": 1} if n > 2 else {})])
        assert dataset.scan(["late"]).head(1).to_pylist() == [{"late": None}]
        assert dataset.stats()["computations"] == 4
        assert dataset.scan(["n"], [("n", ">", 5)]).head(2)["n"].to_pylist() == [6, 7]
        assert dataset.stats()["computations"] == 8
        assert dataset.head(100).equals(dataset.to_arrow())
        assert dataset.head(1).schema == dataset.schema


def test_errors_name_the_dataset_and_the_partition(store: colstash.Store) -> None:
    def compute(partition: int) -> list[Any]:
        return [1] if partition != 3 else [1, "one"]

    with pytest.raises(colstash.TypeMismatchError, match="partition 3 of the dataset 'mixed'"):
        store.dataset("mixed", 5, compute).count()
    with pytest.raises(colstash.TypeMismatchError, match=r"partition \d of the dataset 'odd'.*'x'"):
        store.dataset("odd", 2, lambda n: [{"x": (1, "one")[n]}]).count()

    failure = LookupError("mine")

    def broken(_: int) -> list[int]:
        raise failure

    dataset = store.dataset("broken", 1, broken)
    for _ in range(2):
        with pytest.raises(LookupError):
            dataset.count()
    assert failure.args == ("mine",)
    assert failure.__notes__ == ["while computing partition 0 of the dataset 'broken'"]


def test_a_pass_never_mixes_two_computations(store: colstash.Store, tmp_path: Path) -> None:
    def column(seed: int) -> pa.Table:
        return pa.table({"x": np.random.default_rng(seed).permutation(1 << 18)})

    def damaged(name: str, seeds: Iterator[int]) -> colstash.Dataset:
        dataset = store.dataset(name, 1, lambda _: column(next(seeds)), level="disk_only")
        dataset.count()
        [path] = [p for p in (tmp_path / "spill").rglob("*") if p.is_file() and p.stat().st_size]
        with path.open("r+b") as file:
            file.seek(path.stat().st_size * 2 // 3)
            file.write(bytes(64))
        return dataset

    same = damaged("same", iter([1, 1]))
    assert same.to_arrow().equals(column(1))
    assert same.stats()["computations"] == 2
    same.unpersist()
    with pytest.raises(colstash.LostError, match="another order"):
        damaged("shuffled", iter([1, 2])).to_arrow()


def random_column(partition: int) -> pa.Table:
    return pa.table({"x": np.random.default_rng(partition).integers(0, 2**62, 1 << 16)})


def test_evicted_blocks_are_computed_again() -> None:
    expected = sum(sum(random_column(n)["x"].to_pylist()) for n in range(24))
    with colstash.Store("6MiB", threads=2) as store:
        dataset = store.dataset("big", 24, random_column, level="memory_only")
        assert dataset.sum("x") == dataset.sum("x") == expected
        assert 24 < store.stats()["computations"] < 48
        assert store.stats()["memory_peak"] <= 6 << 20


def test_a_damaged_spill_file_is_computed_again_or_named(
    store: colstash.Store, tmp_path: Path
) -> None:
    lazy = store.dataset("lazy", 1, random_column, level="disk_only")
    expected = lazy.sum("x")
    persisted = store.persist("persisted", random_column(0), level="disk_only")
    for path in (tmp_path / "spill").rglob("*"):
        if path.is_file() and path.stat().st_size > 1000:
            with path.open("r+b") as file:
                file.write(bytes(200))
    assert lazy.sum("x") == expected
    with pytest.raises(colstash.Error, match="persisted/0"):
        persisted.sum("x")
