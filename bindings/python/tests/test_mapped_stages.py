"""Stages that map over a list or a dataset, and whose checkpoints go by item."""

import contextlib
import dataclasses
import datetime as dt
import pickle
import threading
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet
import pytest

import colstash


@pytest.fixture
def daily_run(tmp_path):
    """Makes a run in a store of its own, which keeps its checkpoints."""

    @contextlib.contextmanager
    def run():
        with colstash.Store() as store, store.job(tmp_path / "jobs", "job", keep=True) as job:
            yield job

    return run


def values(dataset):
    return dataset.to_arrow().column(0).to_pylist()


def new_items(job, name):
    """How many the stage computed: a number, or "all" if no checkpoint was of use."""
    why = job.why_computed(name)
    return 0 if why is None else int(why.split()[0]) if "items had" in why else "all"


@pytest.mark.parametrize("version", [None, 1])
def test_adding_a_day_computes_one_partition_of_each_stage(daily_run, capsys, version):
    def read(day):
        print(f"read{day.day} ", end="")
        return {"n": [day.day] * 3}

    def total(day):
        print(f"total{day.max('n')} ", end="")
        return [day.sum("n")]

    def run(*numbers):
        with daily_run() as job:
            days = [dt.date(2024, 1, n) for n in numbers]
            rows = job.stage("rows", read, over=days, version=version)
            totals = job.stage("totals", total, over=rows, version=version)
            report = job.stage("report", lambda: [totals.sum("value")], version=version)
            assert values(totals) == [3 * n for n in numbers]
            assert values(report) == [3 * sum(numbers)]
        return sorted(capsys.readouterr().out.split())

    assert run(2, 3) == ["read2", "read3", "total2", "total3"]
    assert run(2, 3) == []
    assert run(2, 3, 4) == ["read4", "total4"]
    assert run(1, 4, 3) == ["read1", "total1"]


@dataclasses.dataclass
class Task:
    path: Path


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (Path, Path),
        (str, Path),
        (lambda path: (7, {"file": path}), lambda item: item[1]["file"]),
        (Task, lambda item: item.path),
        (lambda path: path.parent, lambda item: item / "n.csv"),
        (
            lambda path: next(pa.dataset.dataset(path, format="csv").get_fragments()),
            lambda f: f.path,
        ),
    ],
    ids=["path", "text", "nested", "dataclass", "directory", "fragment"],
)
def test_a_file_that_changes_is_read_again_alone(daily_run, tmp_path, wrap, unwrap):
    paths = [tmp_path / name / "n.csv" for name in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("n\n1\n")

    def run():
        with daily_run() as job:
            rows = job.stage("a", lambda at: pa.csv.read_csv(unwrap(at)), over=map(wrap, paths))
            return values(rows), new_items(job, "a")

    assert run() == ([1, 1], "all")
    paths[1].write_text("n\n22\n")
    assert run() == ([1, 22], 1)


def test_items_that_are_equal_or_print_alike_are_told_apart(daily_run):
    long = np.zeros(5000)
    items = [1, 1.0, True, "1", b"1", (1,), [1], {1: 1}, {1}, np.int64(1), 0.0, -0.0, None, long]
    items += [np.where(np.arange(5000) == 2500, 1.0, long), pd.Timestamp(1), pd.Timestamp(2)]

    def describe(item):
        return [f"{type(item)} {item.sum() if isinstance(item, np.ndarray) else item}"]

    for order, computed in (items, "all"), (items[::-1], 0):
        with daily_run() as job:
            assert values(job.stage("a", describe, over=order)) == [describe(i)[0] for i in order]
            assert new_items(job, "a") == computed


ITEMS_IN_A_PROCESS = """
    import dataclasses, datetime, enum, colstash

    class Color(enum.Enum):
        RED = 1

    @dataclasses.dataclass
    class Task:
        tags: frozenset
        def size(self):
            return 1

    items = [Task(frozenset("abcdef")), (Color.RED, datetime.date(2024, 1, 1)), "text"]
    with colstash.Store().job("checkpoints", "job", keep=True) as job:
        sizes = job.stage("a", lambda at: [at.size() if hasattr(at, "size") else 0], over=items)
        print(sizes.sum("value"), job.why_computed("a"))
"""


def test_an_item_is_the_same_in_another_process_until_its_code_changes(run_python):
    assert run_python(ITEMS_IN_A_PROCESS).stdout == "1 it had no checkpoint\n"
    assert run_python(ITEMS_IN_A_PROCESS).stdout == "1 None\n"
    edited = run_python(ITEMS_IN_A_PROCESS.replace("return 1", "return 2"))
    assert edited.stdout == "2 1 of its 3 items had no checkpoint\n"


def test_a_change_to_the_function_computes_every_item(daily_run):
    for factor in (2, 3):
        with daily_run() as job:
            scaled = job.stage("a", lambda n, factor=factor: [n * factor], over=[1, 2])
            assert values(scaled) == [factor, 2 * factor]


@pytest.mark.parametrize("version", [None, 1])
@pytest.mark.parametrize("reach", ["handle", "name", "variable", "view", "table", "nested"])
def test_a_function_that_uses_a_whole_stage_is_never_stale(tmp_path, reach, version):
    def run(days):
        with colstash.Store() as store, store.job(tmp_path, "job", keep=True) as job:
            rows = job.stage("rows", lambda n: [n], over=days)
            sql = duckdb.connect()
            if reach == "view":
                rows.to_duckdb(sql).create_view("t")
            if reach == "table":
                rows.to_duckdb(sql).create("t")
            early = rows.sum("value") if reach == "variable" else None
            total = {
                "handle": lambda: rows.sum("value"),
                "name": lambda: store["job/rows"].sum("value"),
                "variable": lambda: early,
                "nested": lambda: job.stage("total", lambda: [rows.sum("value")]).sum("value"),
            }.get(reach, lambda: sql.cursor().sql("select sum(value) from t").fetchall()[0][0])
            shares = job.stage(
                "shares", lambda day: [day.sum("value") / total()], over=rows, version=version
            )
            return values(shares), new_items(job, "shares")

    assert run([1, 3]) == ([0.25, 0.75], "all")
    assert run([1, 3]) == ([0.25, 0.75], 0)
    assert run([1, 3, 4]) == ([0.125, 0.375, 0.5], "all")


def test_a_table_to_look_things_up_in_counts_only_when_it_changes(daily_run):
    def run(rate, days):
        with daily_run() as job:
            rates = job.stage("rates", lambda: [rate])
            rows = job.stage("rows", lambda n: [n], over=days)
            job.stage("report", lambda: [rows.sum("value")])
            assert rows.count() == len(days)
            paid = job.stage("paid", lambda day: [day.sum("value") * rates.sum("value")], over=rows)
            return values(paid), new_items(job, "rows"), new_items(job, "paid")

    run(10, [1, 2])
    assert run(10, [1, 2, 3]) == ([10, 20, 30], 1, 1)
    assert run(20, [1, 2, 3]) == ([20, 40, 60], 0, "all")


@pytest.mark.parametrize(("inputs", "computed"), [(None, "all"), ([], 1)])
def test_reading_a_stage_between_two_counts_unless_inputs_are_named(daily_run, inputs, computed):
    for days in [1], [1, 2]:
        with daily_run() as job:
            rows = job.stage("rows", lambda n: [n], over=days)
            assert values(rows) == days
            assert values(job.stage("copy", lambda day: day, over=rows, inputs=inputs)) == days
    assert new_items(job, "copy") == computed


@pytest.mark.parametrize(
    "compute",
    [
        lambda day: day.to_pandas().query("n > 1"),
        lambda day: day.to_polars().filter(pl.col("n") > 1).collect(),
        lambda day: day.to_duckdb(duckdb.connect()).filter("n > 1"),
        lambda day: pickle.loads(pickle.dumps(day)).scan(filter=[("n", ">", 1)]),
    ],
    ids=["pandas", "polars", "duckdb", "pickled"],
)
def test_an_engine_reads_one_partition_and_depends_on_no_other(daily_run, compute):
    for days in [1, 2], [1, 2, 3]:
        with daily_run() as job:
            rows = job.stage("rows", lambda n: {"n": [0, n]}, over=days)
            assert values(job.stage("large", compute, over=rows)) == days[1:]
    assert new_items(job, "large") == 1


def test_types_widen_with_a_new_item_and_narrow_when_it_goes(daily_run):
    for days, kind in ([1], "int64"), ([1, 0.5], "double"), ([1], "int64"):
        with daily_run() as job:
            rows = job.stage("rows", lambda n: [n], over=days)
            kinds = job.stage("kinds", lambda day: [str(day.schema[0].type)], over=rows)
            assert (values(rows), values(kinds)) == (days, [kind] * len(days))


def test_a_dataset_that_is_no_stage_is_mapped_by_its_partitions(store, tmp_path):
    def run(numbers):
        raw = store.dataset("raw", len(numbers), lambda at: [numbers[at]], replace=True)
        with store.job(tmp_path, "job", keep=True) as job:
            assert values(job.stage("copy", lambda part: part, over=raw)) == numbers
            return new_items(job, "copy")

    assert [run([1, 2, 3]), run([1, 5, 3]), run([3, 1])] == ["all", 1, 0]


def test_datasets_as_items_count_by_their_rows(store, tmp_path):
    def run(numbers):
        raw = [store.persist(f"raw {at}", [n], replace=True) for at, n in enumerate(numbers)]
        with store.job(tmp_path, "job", keep=True) as job:
            assert values(job.stage("union", lambda one: one, over=raw)) == numbers
            return new_items(job, "union")

    assert [run([1, 2]), run([1, 3])] == ["all", 1]


def test_cached_files_are_mapped_by_their_partitions(daily_run, tmp_path):
    (tmp_path / "days").mkdir()
    for day in 1, 2:
        pa.parquet.write_table(pa.table({"n": [day]}), tmp_path / "days" / f"{day}.parquet")
        with daily_run() as job, colstash.Store() as other:
            copies = job.stage("copy", lambda part: part, over=other.cache(tmp_path / "days"))
            assert values(copies) == [1, 2][:day]
    assert new_items(job, "copy") == 1


def test_an_append_is_seen_by_a_stage_that_is_asked_for_again(store, tmp_path):
    raw = store.persist("raw", [1])
    with store.job(tmp_path, "job") as job:
        for rows in [1], [1, 2]:
            assert values(job.stage("mapped", lambda part: part, over=raw)) == rows
            assert values(job.stage("whole", lambda: store["raw"], inputs=[raw])) == rows
            raw.append([2])
        assert new_items(job, "mapped") == 1


def test_a_partition_may_return_nothing(daily_run):
    for computed in ("all", 0):
        with daily_run() as job:
            odd = job.stage("odd", lambda n: {"n": [n]} if n % 2 else None, over=range(4))
            sums = job.stage("sums", lambda part: [{"sum": part.sum("n")}], over=odd)
            assert (values(odd), values(sums)) == ([1, 3], [None, 1, None, 3])
            assert new_items(job, "odd") == new_items(job, "sums") == computed


@pytest.mark.parametrize("schema", [None, pa.schema({"n": pa.int8()})])
@pytest.mark.parametrize("shape", [{}, {"partitions": 2}, {"over": [1, 2]}, {"over": []}])
def test_a_stage_may_return_nothing(daily_run, shape, schema):
    for is_loaded in (False, True):
        with daily_run() as job:
            empty = job.stage("empty", lambda *_: None, schema=schema, **shape)
            after = job.stage("after", lambda part: part.to_pandas()[["n"]], over=empty)
            assert empty.to_arrow() == (schema or pa.schema([])).empty_table()
            assert after.count() == 0
            assert (job.why_computed("empty") is None) == is_loaded


def test_an_error_names_its_item_and_the_others_are_kept(store, tmp_path):
    with store.job(tmp_path, "job", keep=True) as job:
        job.stage("a", lambda n: [6 // n], over=[1, 2], version=1)
        with pytest.raises(ZeroDivisionError) as raised:
            job.stage("a", lambda n: [6 // n], over=[1, 0, 2], version=1)
        assert raised.value.__notes__ == ["while computing the item 0 of the stage 'a'"]
        assert values(job.stage("a", pytest.fail, over=[2, 1], version=1)) == [3, 6]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"over": "days/*.csv"}, "not str"),
        ({"over": 3}, "not int"),
        ({"over": pd.DataFrame({"a": [1]})}, "not DataFrame"),
        ({"over": {1, 2}}, "sort it"),
        ({"over": [1, threading.Lock()]}, "item 1"),
        ({"over": [object()]}, "item 0"),
        ({"over": [1], "partitions": 1}, "not both"),
    ],
)
def test_what_cannot_be_mapped_over_is_named(store, tmp_path, options, cause):
    with (
        store.job(tmp_path, "job") as job,
        pytest.raises(colstash.InvalidArgumentError, match=cause),
    ):
        job.stage("a", lambda item: [1], **options)


def test_the_pipeline_example(run_python, repository, data):
    weather = data / "more-tables" / "weather.parquet"
    result = run_python((repository / "examples" / "pipeline.py").read_text(), str(weather))
    assert result.stderr == ""
    freezing = (pd.read_parquet(weather)["temp"] < 32).sum()
    assert result.stdout.splitlines()[3:] == [
        f"364 days, {freezing} freezing hours",
        "  days: 1 of its 364 items had no checkpoint",
        "  frost: 1 of its 364 items had no checkpoint",
        f"364 days, {freezing} freezing hours",
        "  days: loaded",
        "  frost: loaded",
    ]
