"""Stages that reach files through `cache`, their items or the objects of other libraries."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import colstash

FILE = "d/1/a.parquet"


def write(path, *numbers):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"x": numbers}), path)


@pytest.fixture(autouse=True)
def _one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(FILE, 1)


def run(compute, **options):
    """The sum of a stage whose function gets the store first, and why it was computed."""
    with colstash.Store() as store, store.job("jobs", "job", keep=True) as job:
        stage = job.stage("stage", lambda *item: compute(store, *item), **options)
        return stage.sum("x"), job.why_computed("stage")


def on_a_thread(store):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(store.cache, "d").result()


def lazily(store):
    yield from store.cache("d").batches()


@pytest.mark.parametrize("version", [None, 1])
@pytest.mark.parametrize(
    "compute",
    [
        lambda store: store.cache("d"),
        lambda store: [{"x": store.cache("d/*/*.parquet").sum("x")}],
        lambda store: store.cache(Path("d").iterdir()).scan(),
        on_a_thread,
        lazily,
    ],
)
def test_a_stage_follows_what_it_caches(compute, version):
    assert run(compute, version=version)[0] == 1
    assert run(compute, version=version) == (1, None)
    write(FILE, 2, 3)
    total, why = run(compute, version=version)
    assert (total, why.startswith(str(Path.cwd() / "d"))) == (5, True)
    write("d/1/b.parquet", 10)
    assert run(compute, version=version)[0] == 15
    assert run(compute, version=version) == (15, None)


def test_a_mapped_stage_follows_a_path_that_it_builds():
    def day(store, number):
        try:
            return store.cache(f"d/{number}")
        except colstash.NotFoundError:
            return None

    assert run(day, over=[1])[0] == 1
    assert run(day, over=[1, 2]) == (1, "1 of its 2 items had no checkpoint")
    write(FILE, 2, 3)
    assert run(day, over=[1, 2])[0] == 5
    write("d/2/a.parquet", 10)
    assert run(day, over=[1, 2])[0] == 15
    assert run(day, over=[1, 2]) == (15, None)


def test_what_an_item_names_counts_for_that_item_alone():
    def day(store, directory):
        return store.cache(f"{directory}/*.parquet")

    write("d/2/a.parquet", 10)
    assert run(day, over=["d/1", "d/2"])[0] == 11
    write(FILE, 2, 3)
    assert run(day, over=["d/1", "d/2"]) == (15, "1 of its 2 items had no checkpoint")


@pytest.mark.parametrize(
    "compute",
    [
        lambda store: store.cache(ds.dataset("d")),
        lambda store: store.cache(Path("d").absolute().as_uri()),
    ],
)
def test_what_cannot_be_followed_is_stale_unless_inputs_are_named(compute):
    assert run(compute)[0] == 1
    write("d/2/a.parquet", 10)
    assert run(compute) == (11, "it caches files that the job cannot follow, and names no inputs")
    assert run(compute, inputs="d")[0] == 11
    assert run(compute, inputs="d") == (11, None)


@pytest.mark.parametrize(
    "make_item",
    [
        lambda: np.str_(FILE),
        lambda: np.bytes_(FILE),
        lambda: np.array(["other", FILE]),
        lambda: np.array([b"other", FILE.encode()]),
        lambda: np.array([(1, FILE)], "i4,U20")[0],
        lambda: pa.scalar(FILE),
        lambda: pa.table({"path": ["other", FILE]}),
        lambda: pd.DataFrame({"path": ["other", FILE]}),
        lambda: pl.DataFrame({"path": ["other", FILE]}),
        lambda: pl.Series(["other", FILE]),
        lambda: ds.dataset("d"),
        lambda: next(ds.dataset("d").get_fragments()),
        lambda: pq.ParquetFile(FILE),
    ],
)
def test_an_item_follows_the_files_in_it(make_item):
    def read(store, item):
        return pq.read_table(FILE)

    assert run(read, over=[make_item()])[0] == 1
    assert run(read, over=[make_item()]) == (1, None)
    write(FILE, 2, 3)
    assert run(read, over=[make_item()]) == (5, "all its items are new or have changed")


def test_a_lazy_frame_of_files_is_no_item():
    with pytest.raises(colstash.InvalidArgumentError, match="whether what it scans has changed"):
        run(lambda store, frame: frame, over=[pl.scan_parquet(FILE)])
    assert run(lambda store, frame: frame, over=[pl.LazyFrame({"x": [4]})])[0] == 4


@pytest.mark.parametrize(
    ("make_source", "is_followed"),
    [
        (lambda: ds.dataset("d"), True),
        (lambda: pq.ParquetFile(FILE), True),
        (lambda: ds.dataset("d").scanner(), False),
        (lambda: ds.dataset(pq.read_table(FILE)), False),
        (lambda: pl.scan_parquet(FILE), False),
        (lambda: pl.scan_pyarrow_dataset(ds.dataset("d")), False),
    ],
)
def test_a_captured_source_never_gives_old_rows(make_source, is_followed):
    def run_once():
        source = make_source()
        return run(lambda store: source)

    assert run_once()[0] == 1
    assert (run_once()[1] is None) == is_followed
    write(FILE, 2)
    assert run_once()[0] == 2


def test_a_captured_dataset_counts_by_its_filter():
    def above(least):
        source = ds.dataset("d").filter(ds.field("x") > least)
        return run(lambda store: source)[0]

    write(FILE, 2, 3)
    assert (above(0), above(2)) == (5, 3)


def test_a_captured_dataset_counts_by_its_encoding():
    def letter(encoding):
        format = ds.CsvFileFormat(read_options=pa.csv.ReadOptions(encoding=encoding))
        source = ds.dataset("a.csv", format=format)
        return run(lambda store: [{"x": ord(source.to_table()["x"][0].as_py())}])

    Path("a.csv").write_bytes(b"x\n\xe9\n")
    assert letter("latin1")[0] == ord("é")
    assert letter("latin1") == (ord("é"), None)
    assert letter("cp1251")[0] == ord("й")


def test_a_captured_dataset_is_the_same_in_another_process(run_python):
    program = """
        import colstash, pyarrow.dataset as ds
        source = ds.dataset("d").filter(ds.field("x") > 0)
        with colstash.Store() as store, store.job("jobs", "job", keep=True) as job:
            print(job.stage("a", lambda: source).sum("x"), job.why_computed("a"))
    """
    outputs = [run_python(program).stdout for _ in range(2)]
    assert outputs == ["1 it had no checkpoint\n", "1 None\n"]


def test_a_stage_says_that_what_it_maps_over_has_widened():
    def run_over(*prices):
        with colstash.Store() as store, store.job("jobs", "job", keep=True) as job:
            days = job.stage("days", lambda price: [price], over=prices)
            total = job.stage("total", lambda day: [day.sum("value")], over=days).sum("value")
            return total, job.why_computed("total")

    assert run_over(1) == (1, "it had no checkpoint")
    assert run_over(1, 2.5) == (3.5, "the schema of the dataset that it maps over has changed")
