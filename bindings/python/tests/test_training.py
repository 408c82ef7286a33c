"""Batches of an exact size: in order, shuffled and in shares."""

import math
import random
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash
import mixed_table
from colstash._bench.equality import first_difference

ROWS = 20_000


def ids_of(rows: Any, size: int, **options: Any) -> list[int]:
    """Also checks the size of each batch."""
    batches = list(rows.batches(size, **options))
    assert all(len(batch) == size for batch in batches[:-1])
    assert all(0 < len(batch) <= size for batch in batches[-1:])
    return [number for batch in batches for number in batch["id"].to_pylist()]


def order_of(store: colstash.Store, rows: int, seed: int) -> list[int]:
    numbers = store.persist("order", {"id": np.arange(rows)}, replace=True)
    return ids_of(numbers, 1000, shuffle=True, seed=seed)


def small_store(tmp_path: Path, **options: Any) -> colstash.Store:
    return colstash.Store("2MiB", spill_dir=tmp_path / "small", **options)


def embeddings() -> dict[str, Any]:
    """Five times the budget of a small store."""
    floats = np.random.default_rng(0).standard_normal((ROWS, 128), np.float32)
    return {"id": np.arange(ROWS), "x": floats}


@pytest.fixture
def numbers(store: colstash.Store) -> colstash.Dataset:
    """In partitions of very different sizes, of which some are empty."""
    ends = [0, 0, 1, 700, 700, 5000, 5003, ROWS, ROWS]
    return store.dataset("numbers", 8, lambda at: {"id": np.arange(ends[at], ends[at + 1])})


@pytest.mark.parametrize("size", [7, 700, 4096, ROWS, 2**62])
def test_every_batch_but_the_last_is_full(numbers: colstash.Dataset, size: int) -> None:
    assert ids_of(numbers, size) == list(range(ROWS))
    assert sorted(ids_of(numbers, size, shuffle=True)) == list(range(ROWS))


def test_a_wide_table_has_full_batches(store: colstash.Store) -> None:
    wide = store.persist("wide", {"id": np.arange(3000), "x": np.ones((3000, 4000), np.float32)})
    assert len(list(wide.batches())) > 3
    assert ids_of(wide, 256) == list(range(3000))


@pytest.mark.parametrize("limit", [None, 0, 1, 1234, ROWS])
@pytest.mark.parametrize(
    "filter",
    [
        [("id", ">=", 650)],
        [("id", "<", 0)],
        pc.bit_wise_and(pc.field("id"), 3) == 1,  # Which only pyarrow can test.
        (pc.field("id") > 900) & (pc.bit_wise_and(pc.field("id"), 4096) == 0),
    ],
)
def test_filters_and_limits_come_first(
    store: colstash.Store, numbers: colstash.Dataset, filter: Any, limit: int | None
) -> None:
    scan = numbers.scan(["id"], filter, limit=limit)
    passing = scan.to_arrow()["id"].to_pylist()
    shuffled = [passing[row] for row in order_of(store, len(passing), 4)]
    for options, expected in [({}, passing), ({"shuffle": True, "seed": 4}, shuffled)]:
        assert ids_of(scan, 100, **options) == expected
        shares = [ids_of(scan, 100, share=(worker, 3), **options) for worker in range(3)]
        assert [number for share in shares for number in share] == expected
        assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_a_filter_may_test_a_column_that_is_not_read(store: colstash.Store) -> None:
    dataset = store.persist("d", {"id": range(100), "text": ["a" * (n % 3) for n in range(100)]})
    filter = pc.utf8_length(pc.field("text")) == 2
    assert ids_of(dataset.scan(["id"], filter), 5) == list(range(2, 100, 3))
    assert [len(each) for each in dataset.scan([], filter).batches(20, shuffle=True)] == [20, 13]


def test_an_error_of_a_filter_is_raised_as_it_was(numbers: colstash.Dataset) -> None:
    with pytest.raises(pa.ArrowInvalid, match="divide by zero"):
        ids_of(numbers.scan(filter=pc.scalar(1) / (pc.field("id") - 6000) == 0), 10, shuffle=True)


def test_the_order_depends_only_on_the_seed(store: colstash.Store, tmp_path: Path) -> None:
    columns = embeddings()
    order = order_of(store, ROWS, 2**64 - 1)
    store.persist("saved", columns).save(tmp_path / "saved")
    with small_store(tmp_path, threads=1) as one, small_store(tmp_path, threads=3) as three:
        datasets = [
            store["saved"],
            one.persist("spilled", columns),
            three.persist("on disk", columns, level="disk_only"),
            three.load(tmp_path / "saved"),
        ]
        for size, dataset in zip([64, 100, 333, 5000], datasets, strict=True):
            batches = list(dataset.batches(size, shuffle=True, seed=2**64 - 1, format="numpy"))
            for name, values in columns.items():
                assert np.array_equal(np.concatenate([b[name] for b in batches]), values[order])
        assert one.stats()["memory_peak"] <= one.memory_limit
    assert order != order_of(store, ROWS, 0) != order_of(store, ROWS, 1)


def test_with_no_seed_each_pass_has_its_own_order(numbers: colstash.Dataset) -> None:
    assert ids_of(numbers, 500, shuffle=True) != ids_of(numbers, 500, shuffle=True)
    assert ids_of(numbers, 500, shuffle=False, seed=1) == list(range(ROWS))


def test_sorted_labels_mix_as_in_a_perfect_shuffle(tmp_path: Path) -> None:
    """Each figure is within four standard deviations of what a uniform permutation gives."""
    labels, size = 20, 200
    with small_store(tmp_path) as store:
        dataset = store.persist("sorted", embeddings())
        epochs = [np.array(ids_of(dataset, size, shuffle=True, seed=seed)) for seed in range(3)]
    for order, earlier in zip(epochs, [np.arange(ROWS), *epochs], strict=False):
        batches = (order * labels // ROWS).reshape(-1, size)
        counts = np.array([np.bincount(batch, minlength=labels) for batch in batches])
        chi_squared = ((counts - size / labels) ** 2 / (size / labels)).sum()
        freedom = (len(batches) - 1) * (labels - 1)
        assert abs(chi_squared - freedom) < 4 * math.sqrt(2 * freedom)

        # A row's place says nothing of where it was before, nor of the next row's.
        places, before = np.argsort(order), np.argsort(earlier)
        for first, second in [(places, before), (places[1:], places[:-1])]:
            assert abs(np.corrcoef(first, second)[0, 1]) < 4 / math.sqrt(ROWS)
        together = (places[earlier[1:]] // size == places[earlier[:-1]] // size).sum()
        assert abs(together - (size - 1)) < 4 * math.sqrt(size)


def assert_same_rows(batches: list[pa.RecordBatch], table: pa.Table, order: list[int]) -> None:
    rows = [row for batch in batches for row in (batch[at : at + 1] for at in range(len(batch)))]
    found = pa.Table.from_batches(rows, table.schema)
    assert all(batch.schema.equals(table.schema) for batch in batches)
    expected = [batch for at in order for batch in table.slice(at, 1).to_batches()]
    assert first_difference(pa.Table.from_batches(expected, table.schema), found) is None


def test_every_type_of_arrow_is_cut_and_shuffled(store: colstash.Store, data: Path) -> None:
    for path in sorted((data / "arrow-gold").glob("*.stream")):
        table = pa.ipc.open_stream(path).read_all()
        dataset = store.dataset(path.name, 3, lambda _, table=table: table, schema=table.schema)
        thrice = pa.concat_tables([table] * 3)
        for options, order in [
            ({}, list(range(len(thrice)))),
            ({"shuffle": True, "seed": 1}, order_of(store, len(thrice), 1)),
        ]:
            print(path.name, options)
            assert_same_rows(list(dataset.batches(8, **options)), thrice, order)


def test_many_types_pass_through_the_spill_file(
    store: colstash.Store, tmp_path: Path, seed: int
) -> None:
    table = mixed_table.make(random.Random(seed))
    options: dict[str, Any] = {"shuffle": True, "seed": seed}
    roomy = store.dataset("mixed", 10, lambda _: table, schema=table.schema)
    with small_store(tmp_path) as small:
        tight = small.dataset("mixed", 10, lambda _: table, schema=table.schema, level="disk_only")
        tight.count()
        on_disk = small.stats()["disk_used"]
        pairs = zip(roomy.batches(500, **options), tight.batches(500, **options), strict=True)
        for expected, found in pairs:
            assert small.stats()["disk_used"] > on_disk
            found.validate(full=True)
            assert first_difference(pa.table(expected), pa.table(found)) is None


@pytest.mark.parametrize("shuffle", [False, True])
def test_partitions_may_differ_in_types_and_categories(
    store: colstash.Store, shuffle: bool
) -> None:
    def part(number: int) -> pa.Table:
        ids = range(number * 100, (number + 1) * 100)
        names = pa.array([f"name {n}" for n in ids]).cast(pa.dictionary(pa.int8(), pa.string()))
        return pa.table({"id": ids, "name": names, "x": [0.5 if number else 1] * 100})

    batches = store.dataset("parts", 4, part).batches(70, shuffle=shuffle)
    rows = [row for batch in batches for row in batch.to_pylist()]
    expected = [{"id": n, "name": f"name {n}", "x": 0.5 if n >= 100 else 1} for n in range(400)]
    assert sorted(rows, key=lambda row: row["id"]) == expected


def test_a_pass_keeps_the_rows_that_it_began_with(store: colstash.Store) -> None:
    dataset = store.persist("d", {"id": range(100)})
    scans = [dataset, dataset.scan(filter=pc.bit_wise_and(pc.field("id"), 1024) == 0)]
    passes = [scan.batches(30, shuffle=True, seed=0) for scan in scans]
    dataset.append({"id": range(100, 200)})
    for batches in passes:
        assert sorted(n for batch in batches for n in batch["id"].to_pylist()) == list(range(100))


def test_a_shuffle_keeps_to_the_budget(run_python: Any) -> None:
    result = run_python("""
        import re, numpy as np, colstash

        def peak_mib():
            return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) >> 10

        def part(number):
            return {"x": np.random.default_rng(number).random((1000, 256), np.float32)}

        dataset = colstash.Store("16MiB", spill_dir="spill", threads=2).dataset("d", 200, part)
        assert sum(map(len, dataset.batches(256))) == 200_000
        before = peak_mib()
        assert sum(map(len, dataset.batches(256, shuffle=True))) == 200_000
        print(peak_mib() - before)
    """)
    assert result.stderr == ""
    assert int(result.stdout) < 32  # Of 200 MiB.


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_share_a_shuffle(tmp_path: Path, run_python: Any, method: str) -> None:
    (tmp_path / "program.py").write_text(f"""if True:
        import multiprocessing, numpy as np, colstash

        def ids(dataset, share=None):
            batches = dataset.batches(128, shuffle=True, seed=3, share=share, format="numpy")
            return [n for batch in batches for n in batch["id"].tolist()]

        def work(dataset, worker, queue):
            queue.put((worker, ids(dataset, (worker, 2))))

        if __name__ == "__main__":
            # Each share is more than a worker's budget.
            x = np.random.default_rng(0).random((40_000, 512), np.float32)
            store = colstash.Store(spill_dir="spill", progress=False)
            dataset = store.persist("d", {{"id": np.arange(len(x)), "x": x}})
            context = multiprocessing.get_context({method!r})
            queue = context.Queue()
            for worker in range(2):
                context.Process(target=work, args=(dataset, worker, queue)).start()
            shares = dict([queue.get(timeout=60), queue.get(timeout=60)])
            print(shares[0] + shares[1] == ids(dataset))
    """)
    result = run_python("""
        import subprocess, sys
        subprocess.run([sys.executable, "-W", "ignore::DeprecationWarning", "program.py"])
    """)
    assert (result.stdout, result.stderr) == ("True\n", "")


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (0, {}, "batch_rows must be a whole number from 1"),
        (None, {"shuffle": True}, "needs batch_rows"),
        (None, {"share": (0, 2)}, "needs batch_rows"),
        (8, {"shuffle": "no"}, "shuffle must be True or False"),
        (8, {"seed": 1}, "no effect without shuffle=True"),
        (8, {"shuffle": True, "seed": -1}, "seed must be"),
        (8, {"shuffle": True, "seed": 0.5}, "seed must be"),
        (8, {"shuffle": True, "share": (0, 2)}, "need one seed"),
        (8, {"share": 1}, "must be a pair"),
        (8, {"share": (2, 2)}, "no share 2 among 2"),
        (8, {"share": (0, 0)}, "count of shares"),
        (8, {"format": "torch"}, "format must be"),
    ],
)
def test_bad_arguments_are_refused_at_once(
    numbers: colstash.Dataset, size: int | None, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match=message):
        numbers.batches(size, **options)
