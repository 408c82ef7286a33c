"""Sources that read files or run a query only as they are pulled."""

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import colstash
from colstash._sources import to_batches

TABLE = pa.table({"n": range(3000), "half": [n / 2 for n in range(3000)]})
OPENERS = [ds.dataset, lambda path: ds.dataset(path).scanner(), pq.ParquetFile, pl.scan_parquet]


@pytest.mark.parametrize("table", [TABLE, TABLE[:0]], ids=["rows", "no rows"])
@pytest.mark.parametrize("open", OPENERS)
def test_wherever_a_source_is_taken(store, tmp_path, open, table):
    path = tmp_path / "rows.parquet"
    pq.write_table(table, path, row_group_size=700)
    twice = pa.concat_tables([table, table])
    rows = store.persist("once", open(path))
    assert rows.to_arrow() == table
    rows.append(open(path))
    assert rows.to_arrow() == twice
    assert store.persist("list", [open(path), open(path)]).to_arrow() == twice
    assert store.dataset("computed", 2, lambda _: open(path)).to_arrow() == twice
    narrow = store.persist("narrow", open(path), schema={"n": pa.int16(), ...: ...})
    assert narrow.schema.types == [pa.int16(), pa.float64()]


def test_a_scanner_keeps_its_columns_and_filter(store):
    scanner = ds.dataset(TABLE).scanner(columns={"m": pc.field("n") + 1}, filter=pc.field("n") < 2)
    assert store.persist("rows", scanner).to_arrow().to_pydict() == {"m": [1, 2]}


def test_a_lazy_frame_of_the_same_store(store):
    rows = store.persist("rows", TABLE)
    query = rows.to_polars().select(pl.col("n").cast(pl.Int128).sum())
    assert store.dataset("total", 2, lambda _: query).sum("n") == 2 * sum(range(3000))


def test_a_query_that_fails_keeps_nothing(store):
    with pytest.raises(pl.exceptions.InvalidOperationError):
        store.persist("rows", pl.LazyFrame({"n": ["x"]}).cast(pl.Int8))
    with pytest.raises(colstash.TypeMismatchError, match="'n'"):
        store.persist("rows", pl.LazyFrame({"n": range(10**6)}), schema={"n": pa.int8()})
    assert store.names() == []


def test_long_values_of_a_dictionary_page_come_in_small_batches(tmp_path):
    text = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 100_000])
    pq.write_table(pa.table({"text": text}), tmp_path / "rows.parquet", store_schema=False)
    sizes = [each.nbytes for each in to_batches(pq.ParquetFile(tmp_path / "rows.parquet"), None)]
    assert (sum(sizes) > 100e6, max(sizes) < 10e6, len(sizes) < 20) == (True, True, True)


@pytest.mark.parametrize(
    "call",
    [
        "store.cache(path, level='disk_only')",
        "store.cache(ds.dataset(path), level='disk_only')",
        "store.persist('rows', ds.dataset(path), level='disk_only')",
        "store.persist('rows', pq.ParquetFile(path), level='disk_only')",
    ],
)
def test_pyarrow_holds_a_small_part_of_a_file(run_python, tmp_path, call):
    group = pa.table({"x": pc.random(125_000, initializer=1)})
    path = tmp_path / "rows.parquet"
    with pq.ParquetWriter(path, group.schema, use_dictionary=False, compression="none") as writer:
        for _ in range(64):
            writer.write_table(group)
    result = run_python(f"""
        import colstash, pyarrow as pa, pyarrow.dataset as ds, pyarrow.parquet as pq
        store, path = colstash.Store("16MiB", threads=2), "rows.parquet"
        assert {call}.count([("x", ">=", 0)]) == 8_000_000
        print(pa.default_memory_pool().max_memory())
    """)
    assert result.stderr == ""
    assert int(result.stdout) < path.stat().st_size / 4


def test_a_dataset_of_csv_is_not_read_ahead_of_a_slow_consumer(run_python, tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"n\n" + b"1\n" * (12 << 20))  # 96 MiB as int64.
    result = run_python("""
        import time, pyarrow as pa, pyarrow.dataset as ds
        from colstash._sources import to_batches
        for batch in to_batches(ds.dataset("rows.csv", format="csv"), None):
            time.sleep(0.05)
        print(pa.default_memory_pool().max_memory())
    """)
    assert result.stderr == ""
    assert int(result.stdout) < 72 << 20
