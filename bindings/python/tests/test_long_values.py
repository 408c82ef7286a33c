"""Long values that recur are stored once a block, and a small budget does not inflate data."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash

DISTINCT_BYTES = 50 * 40_000


@pytest.fixture(scope="module")
def texts():
    letters = np.random.default_rng(1).integers(33, 127, (50, 40_000), dtype=np.uint8)
    return pa.array([row.tobytes().decode() for row in letters])


@pytest.fixture(scope="module")
def table(texts):
    picks = np.random.default_rng(2).integers(0, len(texts), 1500)
    return pa.table({"number": np.arange(len(picks)), "text": texts.take(picks)})


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("level", ["memory_and_disk", "disk_only"])
def test_each_is_stored_once_and_reads_in_every_way(table, level, threads, tmp_path):
    with colstash.Store(memory_limit="1GiB", threads=threads) as store:
        written = store.persist("texts", table, level=level)
        assert written.nbytes < 1.05 * DISTINCT_BYTES
        written.save(tmp_path / "saved")
        wanted = table["text"][7].as_py()
        for dataset in [written, store.load(tmp_path / "saved", "loaded")]:
            assert dataset.to_arrow().equals(table)
            for rows in [[1499], [3, 1400, 700, 3], list(range(0, 1500, 17))]:
                assert dataset.take(rows).equals(table.take(rows))
            condition = pc.field("text") == wanted
            assert dataset.scan(filter=condition).to_arrow().equals(table.filter(condition))


def test_a_small_budget_stores_each_at_most_about_twice(table, texts):
    in_turn = pa.table({"text": texts.take(np.arange(1500) % len(texts))})
    with colstash.Store(memory_limit="32MiB") as store:
        for name, rows in {"drawn": table, "in turn": in_turn}.items():
            dataset = store.persist(name, rows)
            assert dataset.nbytes < 2.2 * DISTINCT_BYTES
            assert dataset.to_arrow().equals(rows)


def test_copies_of_one_value_take_little_more_than_it(texts):
    copies = pa.table({"text": texts.take([0] * 100)})
    with colstash.Store(memory_limit="32MiB") as store:
        assert store.persist("copies", pa.concat_tables([copies] * 20)).nbytes < 100_000


def test_a_small_budget_adds_little_to_a_wide_table():
    random = np.random.default_rng(3)
    wide = pa.table({f"c{column}": random.integers(0, 100, 2000) for column in range(2000)})
    sizes = []
    for limit in ["32MiB", "2GiB"]:
        with colstash.Store(memory_limit=limit) as store:
            sizes.append(store.persist("wide", wide).nbytes)
    assert sizes[0] < 1.3 * sizes[1]


def test_the_sizes_of_columns_add_up_to_the_dataset(texts):
    in_turn = pa.table({"text": texts.take(np.arange(1500) % len(texts))})
    with colstash.Store(memory_limit="128MiB") as store:
        dataset = store.persist("texts", in_turn)
        size, _ = dataset._native.column_sizes()["text"]
        assert size == pytest.approx(dataset.nbytes, rel=0.01)
