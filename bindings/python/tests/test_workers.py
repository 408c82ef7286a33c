"""Datasets and scans in worker processes. Each program is a file, as spawned workers need."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

import colstash

PRELUDE = """
import concurrent.futures, multiprocessing, os, pickle, signal, time, warnings
import numpy as np, pyarrow as pa, colstash

warnings.simplefilter("ignore", DeprecationWarning)  # About forking a process that has threads.

def part(number):
    return pa.table({"n": np.arange(number * 1000, (number + 1) * 1000)})

def total(rows):
    return rows.sum("n")

def share_of(dataset, number):
    return dataset.scan(["n"], partitions=[number]).to_arrow()["n"].to_pylist()

def error_of(call):
    try:
        return call()
    except colstash.Error as error:
        return type(error).__name__ + (": gone" if "is gone" in str(error) else "")

def noise(megabytes):
    random = np.random.default_rng(1)
    return (pa.table({"n": random.integers(2**40, size=200_000)}) for _ in range(megabytes))
"""
METHODS = ["fork", "forkserver", "spawn"]


@pytest.fixture
def run(tmp_path: Path) -> Callable[..., list[str]]:
    """Runs `main`, after some `helpers`, and returns the lines that it printed."""

    def run_program(main: str, *, helpers: str = "", status: int = 0) -> list[str]:
        body = textwrap.indent(textwrap.dedent(main), "    ")
        program = f"{PRELUDE}{textwrap.dedent(helpers)}\nif __name__ == '__main__':{body}"
        (tmp_path / "program.py").write_text(program)
        result = subprocess.run(
            [sys.executable, "-u", "program.py"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert (result.returncode, result.stderr) == (status, "")
        return result.stdout.splitlines()

    return run_program


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_dataset_is_read_in_a_pool(run: Any, tmp_path: Path, method: str) -> None:
    lines = run(f"""
        store = colstash.Store(spill_dir="spill")
        computed = store.dataset("computed", 4, part)
        persisted = store.persist("persisted", map(part, range(4)))
        persisted.save("saved")
        spilled = store.persist("spilled", persisted, level="disk_only")
        with store.job("checkpoints", "job") as job:
            staged = job.stage("stage", part, partitions=4)
            datasets = [computed, persisted, spilled, store.load("saved"), staged]
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(pool.map(total, datasets))
                print(pool.apply(total, [staged.scan(filter=[("n", "<", 5)])]))
                shares = pool.starmap(share_of, [(staged, number) for number in range(4)])
                print(sum(shares, []) == list(range(4000)))
                job.succeed()
                print(pool.apply(total, [staged]))
        store.close()
    """)
    whole = sum(range(4000))
    assert lines == [str([whole] * 5), "10", "True", str(whole)]
    assert not list((tmp_path / "spill").iterdir())
    assert not list((tmp_path / "checkpoints").iterdir())


def test_executors_and_joblib_take_them_too(run: Any) -> None:
    lines = run("""
        import joblib

        dataset = colstash.Store().dataset("d", 3, part)
        scans = [dataset.scan(partitions=[number]) for number in range(3)]
        with concurrent.futures.ProcessPoolExecutor(2) as executor:
            print(list(executor.map(total, scans)))
        print(joblib.Parallel(n_jobs=2)(joblib.delayed(total)(scan) for scan in scans))
    """)
    assert lines == [str([499_500, 1_499_500, 2_499_500])] * 2


@pytest.mark.parametrize("method", METHODS)
def test_a_data_loader_gives_each_row_once(run: Any, method: str) -> None:
    """As PyTorch does, it starts each worker with the object, which a fork does not pickle."""
    helpers = """
        class Rows:
            def __init__(self, dataset):
                self.dataset = dataset

            def of_worker(self, worker, workers):
                mine = range(worker, self.dataset.partitions, workers)
                return self.dataset.scan(partitions=mine).batches(300)

        def work(rows, worker, queue):
            queue.put([n for batch in rows.of_worker(worker, 2) for n in batch["n"].to_pylist()])
    """
    main = f"""
        context = multiprocessing.get_context({method!r})
        store = colstash.Store()
        lazy, whole = store.dataset("lazy", 5, part), store.dataset("whole", 5, part)
        whole.count()
        for dataset in (lazy, whole):
            queue = context.Queue()
            for worker in range(2):
                context.Process(target=work, args=(Rows(dataset), worker, queue)).start()
            print(sorted(queue.get() + queue.get()) == list(range(5000)))
    """
    assert run(main, helpers=helpers) == ["True", "True"]


def test_a_fork_writes_nothing_and_computes_only_its_share(run: Any) -> None:
    lines = run("""
        store = colstash.Store(spill_dir="spill")
        kept = store.persist("kept", part(1))
        lazy = store.dataset("lazy", 100, lambda n: print("computing", n) or part(n))
        if os.fork() == 0:
            print(total(kept), os.listdir("spill"))
            print(lazy.scan(partitions=[7]).max("n"))
            if os.fork() == 0:
                print(total(kept), lazy.scan(partitions=[7]).max("n"))
                os._exit(0)
            os._exit(os.wait()[1])
        print(os.wait()[1])
    """)
    assert lines == ["1499500 []", "computing 7", "7999", "1499500 7999", "0"]


def test_a_fork_computes_at_the_level_of_the_dataset(run: Any) -> None:
    lines = run("""
        lazy = colstash.Store(disk_limit=0).dataset("lazy", 2, part, level="memory_only")
        if os.fork() == 0:
            print(total(lazy), lazy.level)
            os._exit(0)
        os.wait()
    """)
    assert lines == ["1999000 memory_only"]


def test_workers_read_on_while_the_parent_moves_its_blocks(run: Any) -> None:
    lines = run("""
        store = colstash.Store("8MiB", spill_dir="spill")
        inherited, pickled = store.persist("a", noise(12)), store.persist("b", noise(12))
        reference = pickle.dumps(pickled)
        wait, go = os.pipe()
        if os.fork() == 0:
            os.read(wait, 1)
            print(total(inherited), total(pickle.loads(reference)))
            os._exit(0)
        store.memory_limit = "1GiB"
        for dataset in (inherited, pickled) * 3:
            dataset.to_arrow()
        print({block["location"] for block in inherited.blocks() + pickled.blocks()})
        os.write(go, b"!")
        os.wait()
        print(total(inherited), total(pickled))
    """)
    assert lines[0] == "{'memory'}"
    assert lines[1] == lines[2]


def test_forks_of_a_busy_store_never_hang(run: Any) -> None:
    lines = run("""
        import threading

        store = colstash.Store("4MiB", spill_dir="spill")
        dataset = store.persist("d", noise(6))
        expected, done = total(dataset), threading.Event()

        def churn():
            while not done.is_set():
                dataset.scan(filter=[("n", "<", 2**30)]).to_arrow(), dataset.to_arrow()

        threads = [threading.Thread(target=churn) for _ in range(2)]
        for thread in threads:
            thread.start()
        results = set()
        for _ in range(30):
            if os.fork() == 0:
                os._exit(total(dataset) != expected)
            results.add(os.wait()[1])
        done.set()
        print(results)
    """)
    assert lines == ["{0}"]


@pytest.mark.parametrize("ending", ["dataset.unpersist()", "store.close()"])
def test_a_worker_that_outlives_the_data_gets_an_error(run: Any, ending: str) -> None:
    helpers = """
        def keep(dataset):
            global kept
            kept = dataset
            return total(dataset)

        def again():
            return error_of(lambda: total(kept))

        def anew(dataset_bytes):
            return error_of(lambda: total(pickle.loads(dataset_bytes)))
    """
    main = f"""
        store = colstash.Store(spill_dir="spill")
        dataset = store.persist("d", part(0))
        reference = pickle.dumps(dataset)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(keep, [dataset]))
            {ending}
            pickle.dumps(colstash.Store(spill_dir="spill").persist("d", part(1)))
            print(pool.apply(again), pool.apply(anew, [reference]))
    """
    assert run(main, helpers=helpers) == ["499500", "NotFoundError: gone NotFoundError: gone"]


def test_the_next_store_clears_up_after_a_kill(run: Any, tmp_path: Path) -> None:
    run(
        """
        dataset = colstash.Store(spill_dir="spill").persist("d", part(0))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply(total, [dataset])
        os.kill(os.getpid(), signal.SIGKILL)
        """,
        status=-9,
    )
    assert os.listdir(tmp_path / "spill")
    colstash.Store(spill_dir=tmp_path / "spill")
    assert not os.listdir(tmp_path / "spill")


def test_a_pickle_is_small_and_is_made_once(store: colstash.Store) -> None:
    wide = {f"column {number}": [1, 2] for number in range(100)}
    dataset = store.dataset("d", 300, lambda _: wide)
    first = pickle.dumps(dataset)
    on_disk = store.stats()["disk_used"]
    assert len(first) < 400
    assert (pickle.dumps(dataset), store.stats()["disk_used"]) == (first, on_disk)

    copy = pickle.loads(first)
    assert pickle.dumps(copy) == first
    assert copy.scan(partitions=[299]).to_arrow() == pa.table(wide)
    assert copy.stats()["blocks"] == 1
    assert [block["rows"] for block in copy.blocks()] == [2] * 300
    assert copy.stats()["memory_used"] == 0

    dataset.unpersist()
    assert store.stats()["disk_used"] == 0
    assert repr(copy).startswith("<colstash.Dataset 'd'")


def test_lost_files_are_written_again_for_the_next_worker(
    store: colstash.Store, tmp_path: Path
) -> None:
    kept = store.persist("kept", [1, 2])
    lazy = store.dataset("lazy", 2, lambda n: [n + 1], level="disk_only")
    pickle.dumps(lazy)
    min(tmp_path.glob("spill/*/*.block")).unlink()
    assert lazy.sum("value") == pickle.loads(pickle.dumps(lazy)).sum("value") == 3
    pickle.dumps(kept)
    shutil.rmtree(tmp_path / "spill")
    for dataset in (kept, lazy):
        assert pickle.loads(pickle.dumps(dataset)).sum("value") == 3


def test_a_shared_dataset_keeps_its_widened_types(store: colstash.Store) -> None:
    parts = [[{"a": 1}], [{"a": 0.5, "b": "x"}], []]
    dataset = store.dataset("d", 3, parts.__getitem__)
    copy = pickle.loads(pickle.dumps(dataset))
    assert copy.to_arrow() == dataset.to_arrow()
    assert copy.scan(partitions=[0]).to_arrow().to_pylist() == [{"a": 1.0, "b": None}]


def test_a_store_cannot_be_pickled(store: colstash.Store) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match="one of its datasets"):
        pickle.dumps(store)


def test_partitions_are_read_in_the_order_given(store: colstash.Store) -> None:
    computed = []
    dataset = store.dataset("d", 50, lambda n: computed.append(n) or [{"n": n, "t": str(n)}])
    scan = dataset.scan(filter=[("t", "!=", "3")], partitions=[9, 3, 5])
    assert scan.to_arrow()["n"].to_pylist() == [9, 5]
    assert (scan.count(), scan.sum("n"), scan.min("t"), scan.head(1)["n"][0].as_py()) == (
        2,
        14,
        "5",
        9,
    )
    assert sorted(computed) == [3, 5, 9]
    assert dataset.scan(partitions=[]).count() == 0
    assert dataset.scan(partitions=[]).to_arrow().column_names == ["n", "t"]


def test_a_column_that_only_other_partitions_have_is_null(store: colstash.Store) -> None:
    dataset = store.dataset("d", 2, [[{"a": 1}], [{"a": 2, "b": 3}]].__getitem__)
    assert dataset.scan(["b"], partitions=[0]).to_arrow().to_pylist() == [{"b": None}]


@pytest.mark.parametrize(
    ("partitions", "cause"),
    [
        ([2], "no partition 2"),
        ([-1], "whole number"),
        ([1, 0, 1], "listed twice"),
        (0, "list of numbers"),
        ("01", "list of numbers"),
    ],
)
def test_bad_partitions_are_refused_at_once(
    store: colstash.Store, partitions: Any, cause: str
) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match=cause):
        store.dataset("d", 2, lambda n: [n]).scan(partitions=partitions)
