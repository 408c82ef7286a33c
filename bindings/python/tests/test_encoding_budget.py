"""What makes blocks small must not cost a small budget its writes, its reads or its recovery."""

import random

import numpy as np
import pyarrow as pa
import pytest

import colstash

MIB = 2**20


def small_store(tmp_path, limit):
    return colstash.Store(limit, spill_dir=tmp_path, threads=1, progress=False)


@pytest.mark.parametrize("limit", [3 * MIB, 8 * MIB, 10 * MIB])
def test_the_search_for_relations_among_many_narrow_columns_keeps_to_the_limit(tmp_path, limit):
    numbers = np.random.default_rng(1)
    table = pa.table({f"c{i}": numbers.integers(0, 4, 1500, dtype=np.int8) for i in range(2000)})
    for level in ("memory_only", "memory_and_disk"):
        with small_store(tmp_path, limit) as store:
            dataset = store.persist("table", table, level=level)
            assert store.stats()["overdraft_peak"] == 0
            assert dataset.to_arrow() == table


def test_one_odd_key_does_not_give_every_column_a_large_table(tmp_path):
    numbers = np.random.default_rng(1)
    keys = numbers.integers(0, 64, 4000, dtype=np.int32)
    fixed = {f"c{i}": numbers.integers(0, 64, 64, dtype=np.int8)[keys] for i in range(400)}
    keys[1234] = 60_000
    table = pa.table({"key": keys, **fixed})
    with small_store(tmp_path, 64 * MIB) as store:
        dataset = store.persist("table", table)
        store.memory_limit = 4 * MIB
        assert dataset.scan(limit=10).to_arrow() == table.slice(0, 10)
        assert store.stats()["overdraft_peak"] < 4 * MIB


def test_a_wide_table_is_predicted_under_an_ordinary_limit(tmp_path):
    numbers = np.random.default_rng(1)
    first = numbers.integers(0, 2**30, 2000)
    table = pa.table({f"c{i}": first + numbers.integers(0, 4, 2000) for i in range(1000)})
    with small_store(tmp_path, 64 * MIB) as store:
        dataset = store.persist("table", table)
        assert dataset.nbytes < table.nbytes / 6
        assert dataset.to_arrow() == table


def test_text_that_is_computed_again_under_a_lower_limit_is_known_to_be_the_same(tmp_path):
    draws = random.Random(1)
    words = ["".join(draws.choices("etaoinshrdlu", k=6)) for _ in range(500)]
    phrases = [" ".join(draws.choices(words, k=12)) for _ in range(40)]
    lines = [" ".join(draws.choices(phrases, k=2)) + draws.choice(words) for _ in range(60_000)]
    table = pa.table({"line": lines})
    computed = []

    def compute(partition):
        computed.append(partition)
        return table

    with small_store(tmp_path, 64 * MIB) as store:
        dataset = store.dataset("lines", 1, compute, level="disk_only")
        dataset.count()
        reader = pa.RecordBatchReader.from_stream(dataset)
        first = reader.read_next_batch()
        spilled = max(filter(lambda path: path.is_file(), tmp_path.rglob("*")), key=file_size)
        with spilled.open("r+b") as file:
            file.seek(file_size(spilled) * 2 // 3)
            file.write(b"\x55" * 1000)
        store.memory_limit = MIB
        assert pa.Table.from_batches([first, *reader]) == table
    assert computed == [0, 0]


def file_size(path):
    return path.stat().st_size
