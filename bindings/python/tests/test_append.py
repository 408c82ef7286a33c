"""Adding rows to a dataset, and all that must then not go stale."""

import contextlib
import datetime
import os
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import colstash


def numbers(rows):
    return rows.to_arrow()["n"].to_pylist()


def make(kind, store, tmp_path):
    """A dataset whose column "n" has 1 and 2."""
    if kind in ("computed", "declared"):
        schema = {"n": pa.int64(), ...: ...} if kind == "declared" else None
        return store.dataset("d", 2, lambda at: {"n": [at + 1]}, level="memory_only", schema=schema)
    if kind == "cached":
        if not (tmp_path / "n.parquet").exists():
            pq.write_table(pa.table({"n": [1, 2]}), tmp_path / "n.parquet")
        return store.cache(tmp_path / "n.parquet", "d", level="memory_only")
    level = "disk_only" if kind == "disk" else "memory_and_disk"
    dataset = store.persist("d", {"n": [1, 2]}, level=level)
    if kind == "loaded":
        dataset.save(tmp_path / "saved")
        return store.load(tmp_path / "saved", "d", replace=True)
    return dataset


KINDS = ["persisted", "disk", "loaded", "computed", "declared", "cached"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_read_of_every_handle_sees_the_new_rows(store, tmp_path, kind):
    dataset = make(kind, store, tmp_path)
    other = store["d"]
    assert other.take([1])["n"].to_pylist() == [2]
    dataset.append([{"n": 3, "note": "new"}])

    expected = [{"n": 1, "note": None}, {"n": 2, "note": None}, {"n": 3, "note": "new"}]
    assert other.to_arrow().to_pylist() == pa.table(other).to_pylist() == expected
    assert other.take([2, 0]).to_pylist() == [expected[2], expected[0]]
    assert (other.count(), other.sum("n"), other.max("note")) == (3, 6, "new")
    assert other.count([("note", "is_null")]) == 2
    assert numbers(other.scan(partitions=[other.partitions - 1])) == [3]
    other.save(tmp_path / "again")
    assert store.load(tmp_path / "again").to_arrow().to_pylist() == expected


@pytest.mark.parametrize(
    "source",
    [
        pa.table({"n": [3]}),
        pa.record_batch({"n": pa.array([3], pa.int8())}),
        pd.DataFrame({"n": [3]}),
        pl.DataFrame({"n": [3]}),
        pl.LazyFrame({"n": [3]}),
        {"n": np.array([3])},
        [{"n": 3}],
        [pa.table({"n": pa.array([], pa.int64())}), pd.DataFrame({"n": [3]})],
    ],
    ids=lambda source: type(source).__name__,
)
def test_it_takes_what_persist_takes(store, source):
    dataset = store.persist("d", {"n": [1, 2]})
    dataset.append(source)
    assert dataset.to_arrow().equals(pa.table({"n": [1, 2, 3]}))


def test_plain_values_join_however_they_came(store):
    dataset = store.persist("d", pl.Series([1]))
    dataset.append([2])
    dataset.append(pl.Series([3]))
    dataset.append(np.array([0.5]))
    assert dataset.to_arrow().to_pydict() == {"value": [1, 2, 3, 0.5]}


COLUMNS = [
    [pa.array([1], pa.int8()), pa.array([300], pa.uint16()), pa.array([2**40]), pa.array([0.5])],
    [
        pa.array([None]),
        pa.array([None], pa.float64()),
        pa.array(["a"]),
        pa.array(["b"], "large_string"),
    ],
    [pa.array([1], pa.timestamp("s")), pa.array([1], pa.timestamp("ns")), pa.array([None], "int8")],
    [pa.array([[]]), pa.array([[1]]), pa.array([[0.5, None]])],
    [pa.array([{"a": 1}]), pa.array([{"b": "x"}]), pa.array([{"a": 0.5, "c": [1]}])],
    [pa.array(["a"]).dictionary_encode(), pa.array(["b"]).dictionary_encode(), pa.array(["c"])],
]


def test_types_widen_as_they_do_in_persist(store, seed):
    chance = random.Random(seed)
    for _ in range(60):
        parts = []
        for _ in range(4):
            chosen = chance.sample(range(len(COLUMNS)), 3)
            parts.append(pa.table({f"c{at}": chance.choice(COLUMNS[at]) for at in chosen}))
        dataset = store.persist("appended", parts[0], replace=True)
        for part in parts[1:]:
            dataset.append(part)
        expected = store.persist("at once", parts, replace=True).to_arrow()
        assert dataset.schema == expected.schema
        assert dataset.to_arrow().to_pylist() == expected.to_pylist()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (2**53 + 1, 0.5, "its rows do not fit.*'n'"),
        (-1, 2**63, "its rows do not fit.*'n'"),
        (0.5, 2**53 + 1, "the new rows do not fit.*'n'"),
        (1, "text", "column 'n' holds both int64 and string"),
    ],
)
def test_rows_that_share_no_type_add_nothing(store, old, new, cause):
    dataset = store.persist("d", {"n": [old]})
    with pytest.raises(colstash.TypeMismatchError, match=f"cannot append to 'd': {cause}"):
        dataset.append({"n": [new], "more": [1]})
    assert dataset.to_arrow().equals(pa.table({"n": [old]}))


def test_a_source_that_fails_or_is_empty_changes_nothing(store):
    def failing():
        yield pa.table({"n": np.arange(200_000), "more": np.arange(200_000)})
        raise KeyError("the source broke")

    dataset = store.persist("d", {"n": [1]})
    used = store.stats()["memory_used"]
    with pytest.raises(KeyError, match="the source broke"):
        dataset.append(failing())
    for empty in ([], {}, pd.DataFrame(), pa.table({"n": pa.array([], pa.string())})):
        dataset.append(empty)
    assert dataset.to_arrow().equals(pa.table({"n": [1]}))
    assert (dataset.partitions, store.stats()["memory_used"]) == (1, used)


def test_an_empty_dataset_takes_the_types_and_index_of_its_first_rows(store):
    frame = pd.DataFrame({"n": [1, 2]}, index=pd.Index(["a", "b"], name="key"))
    dataset = store.persist("d", [])
    dataset.append(frame)
    pd.testing.assert_frame_equal(dataset.to_pandas(), frame)


def test_a_dataset_takes_its_own_rows(store):
    dataset = store.persist("d", {"n": [1, 2]})
    dataset.append(dataset)
    dataset.append(dataset.scan(filter=[("n", "==", 2)]))
    assert numbers(dataset) == [1, 2, 1, 2, 2, 2]


@pytest.mark.parametrize("computed", [False, True])
def test_a_declared_schema_binds_the_new_rows(store, computed):
    schema = pa.schema({"n": pa.int8()})
    if computed:
        store.dataset("d", 1, lambda _: [(1,)], schema=schema)
    else:
        store.persist("d", [(1,)], schema=schema)
    dataset = store["d"]
    dataset.append([(2,)])
    for rows in ([{"n": 300}], [{"n": 1, "more": 2}]):
        with pytest.raises(colstash.TypeMismatchError):
            dataset.append(rows)
    assert dataset.to_arrow().equals(pa.table({"n": [1, 2]}, schema))

    other = store.persist("d", dataset, replace=True)
    other.append([(3,)], schema=other.schema)
    assert other.schema == schema
    other.append([{"n": 300}])
    assert numbers(other) == [1, 2, 3, 300]


def test_frames_come_back_as_pandas_would_join_them(store):
    first, second = pd.DataFrame({"n": [1, 2, 3]}), pd.DataFrame({"n": [4.5, None]})
    numbered = store.persist("numbered", first)
    numbered.append(second)
    expected = pd.concat([first, second], ignore_index=True)
    pd.testing.assert_frame_equal(numbered.to_pandas(), expected)

    picked = first.iloc[[2, 0, 1]]
    labelled = store.persist("labelled", picked)
    labelled.append(second)
    pd.testing.assert_frame_equal(labelled.to_pandas(), pd.concat([picked, second]))


@pytest.mark.parametrize("kind", ["persisted", "loaded", "computed"])
def test_a_scan_a_relation_and_a_frame_keep_their_rows_and_types(store, tmp_path, kind):
    dataset = make(kind, store, tmp_path)
    scan = dataset.scan(filter=pc.field("n") > 0)
    with duckdb.connect() as connection:
        relation, frame = dataset.to_duckdb(connection), dataset.to_polars()
        batches, shuffled = dataset.batches(), dataset.batches(1, shuffle=True, seed=1)
        dataset.append({"first": ["x"], "n": [2.5]})

        before = pa.table({"n": [1, 2]})
        assert scan.to_arrow().equals(before)
        assert (scan.count(), repr(scan.sum("n"))) == (2, "3")
        assert pa.Table.from_batches(batches).equals(before)
        assert pa.Table.from_batches(shuffled).sort_by("n").equals(before)
        assert relation.fetchall() == frame.collect().rows() == [(1,), (2,)]
        assert pickle.loads(pickle.dumps(scan)).to_arrow().equals(before)
        assert dataset.to_duckdb(connection).sum("n").fetchall() == [(5.5,)]


def test_a_query_of_the_dataset_itself_sees_the_new_rows_and_types(store):
    dataset = store.persist("d", {"n": [1, 2]})
    with duckdb.connect() as connection:
        assert connection.sql("select sum(n) from dataset").fetchall() == [(3,)]
        dataset.append({"n": [2.5]})
        assert connection.sql("select sum(n) from dataset").fetchall() == [(5.5,)]


def test_a_view_from_before_the_types_widened_is_never_misread(store):
    dataset = store.persist("d", {"n": [1, 2]})
    with duckdb.connect() as connection:
        connection.register("sales", dataset)
        dataset.append({"n": [3]})
        assert connection.sql("select sum(n) from sales").fetchall() == [(6,)]
        dataset.append({"n": [0.5]})
        if duckdb.__version__.startswith("1."):
            with pytest.raises(duckdb.Error, match="still holds the old ones"):
                connection.sql("select sum(n) from sales").fetchall()
        else:
            assert connection.sql("select sum(n) from sales").fetchall() == [(6.5,)]


def test_beside_duckdb_1_no_stream_is_given_while_older_types_are_held(store, monkeypatch):
    monkeypatch.setattr(duckdb, "__version__", "1.5.6")
    dataset = store.persist("d", {"n": [1]})
    assert pa.schema(dataset) == dataset.schema
    held = dataset.__arrow_c_schema__()
    dataset.append({"n": [0.5]})
    with pytest.raises(colstash.TypeMismatchError, match="columns of 'd'"):
        pa.table(dataset)
    assert numbers(dataset) == pa.table(dataset.scan())["n"].to_pylist() == [1, 0.5]
    del held
    assert pa.table(dataset)["n"].to_pylist() == [1, 0.5]


def test_each_pickle_has_the_rows_of_its_time(store):
    dataset = store.persist("d", {"n": [1]})
    before = pickle.dumps(dataset)
    scan = dataset.scan()
    dataset.append({"n": [0.5]})
    after = pickle.dumps(dataset)
    assert pickle.loads(before).to_arrow().equals(pa.table({"n": [1]}))
    assert numbers(pickle.loads(after)) == [1, 0.5]

    used = store.stats()["disk_used"]
    assert pickle.dumps(dataset) == after
    assert numbers(pickle.loads(pickle.dumps(scan))) == [1]
    assert store.stats()["disk_used"] == used
    with pytest.raises(colstash.InvalidArgumentError, match="another process"):
        pickle.loads(after).append({"n": [3]})


def test_a_forked_child_reads_what_was_appended_and_cannot_append(run_python):
    result = run_python("""
        import os, colstash
        store = colstash.Store(threads=1)
        dataset = store.dataset("d", 2, lambda at: [at], level="memory_only")
        scan = dataset.scan()
        dataset.append([0.5])
        store.memory_limit = 1
        if os.fork() == 0:
            print(dataset.to_arrow().to_pydict(), scan.to_arrow().to_pydict(), flush=True)
            try:
                dataset.append([7])
            except colstash.InvalidArgumentError as error:
                print("another process" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """)
    assert result.stdout == "{'value': [0.0, 1.0, 0.5]} {'value': [0, 1]}\nTrue\n", result.stderr


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("kind", ["persisted", "computed", "cached"])
def test_a_stage_that_reads_the_dataset_is_stale_after_an_append(tmp_path, kind, named):
    def run(*more):
        with colstash.Store() as store, contextlib.closing(store.job(tmp_path, "job")) as job:
            dataset = make(kind, store, tmp_path)
            for number in more:
                dataset.append({"n": [number]})
            copy = job.stage("copy", lambda: dataset, inputs=[dataset] if named else None)
            assert numbers(copy) == [1, 2, *more]
            with pytest.raises(colstash.InvalidArgumentError, match="a job's stage"):
                copy.append({"n": [0]})
            return job.why_computed("copy") is not None

    assert [run(), run(3), run(3), run(4), run()] == [True, True, False, True, True]


@pytest.mark.parametrize("kind", ["persisted", "computed"])
def test_within_one_run_a_stage_follows_the_dataset_and_not_an_older_scan(store, tmp_path, kind):
    dataset = make(kind, store, tmp_path)

    def copy(job, rows, inputs):
        return numbers(job.stage("copy", lambda: rows, inputs=inputs))

    with store.job(tmp_path, "job") as job:
        before = dataset.scan()
        dataset.append({"n": [3]})
        assert copy(job, before, None) == [1, 2]
        assert copy(job, dataset.scan(), None) == [1, 2, 3]
        for inputs in (None, [dataset]):
            assert copy(job, dataset, inputs) == numbers(dataset)
            dataset.append({"n": [4]})
            assert copy(job, dataset, inputs) == numbers(dataset)


def test_a_stage_in_a_forked_child_is_stale_after_an_append(run_python):
    result = run_python("""
        import contextlib, os, colstash
        dataset = colstash.Store(threads=1).dataset("d", 1, lambda _: [1])
        for _ in range(2):
            dataset.append([2])
            if os.fork() == 0:
                with contextlib.closing(colstash.Store().job("jobs", "job")) as job:
                    print(job.stage("copy", lambda: dataset).count(), flush=True)
                os._exit(0)
            os.wait()
    """)
    assert result.stdout == "2\n3\n", result.stderr


def test_one_that_does_not_fit_in_memory_leaves_the_old_rows():
    chance = np.random.default_rng(1)
    with colstash.Store("4MiB") as store:
        dataset = store.persist("d", {"n": chance.random(200_000)}, level="memory_only")
        with pytest.raises(colstash.OverBudgetError, match="'d'"):
            dataset.append({"n": chance.random(400_000)})
        dataset.append({"n": [2.0]})
        assert (dataset.count(), dataset.max("n")) == (200_001, 2)


def test_threads_append_while_others_read_and_the_types_widen(store):
    moment = datetime.datetime(2020, 1, 1)
    dataset = store.persist("d", {"at": pa.array([moment] * 10, pa.timestamp("s"))})

    def work(task):
        if task % 2:
            unit = ("s", "ms", "us", "ns")[task // 50]
            dataset.append({"at": pa.array([moment] * 10, pa.timestamp(unit))})
        assert dataset.max("at") == moment
        assert dataset.count() % 10 == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))
    assert dataset.count() == 1010


def files_in(directory):
    return {path.name: os.stat(path).st_ino for path in directory.glob("*.block")}


def test_a_new_process_appends_and_saves_only_the_new_block(store, tmp_path, run_python):
    store.persist("d", {"n": [1, 2]}).save(tmp_path / "saved")
    reader = store.load(tmp_path / "saved")
    before = files_in(tmp_path / "saved")
    result = run_python("""
        import colstash
        dataset = colstash.Store().load("saved")
        dataset.append({"n": [0.5]})
        dataset.save("saved")
    """)
    assert result.stderr == ""
    after = files_in(tmp_path / "saved")
    assert before.items() < after.items()
    assert len(after) == 2
    assert numbers(reader) == [1, 2]
    assert numbers(store.load(tmp_path / "saved")) == [1, 2, 0.5]


@pytest.mark.parametrize("golden", ["version-1/records", "spark-records-1.stash"])
def test_what_the_first_release_saved_takes_an_append(store, tmp_path, repository, golden):
    directory = shutil.copytree(repository / "tests/golden" / golden, tmp_path / "saved")
    before = files_in(directory)
    dataset = store.load(directory)
    rows = dataset.to_arrow()
    dataset.append(rows)
    dataset.save(directory)
    assert before.items() < files_in(directory).items()
    assert store.load(directory).to_arrow().equals(pa.concat_tables([rows, rows]))
