"""The stores that are compared. Each is set up as its own manual advises."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import vortex
import vortex.expr
from bench.peers.layouts import DICTIONARIES, STRINGS, TEXT_TYPES, Layout, repeats
from bench.peers.measure import Shrinker
from bench.peers.one_core import ALL_CORES, allow_all_cores, keep_to_one_core
from bench.peers.parquet_best import parquet_best
from bench.peers.plan import Contenders
from bench.peers.queries import Between
from bench.peers.shards import Shards, cut
from bench.peers.tables import BATCH_ROWS

import colstash


def use_one_thread() -> None:
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    vortex.set_worker_threads(0)  # These are in addition to the caller's.
    # Parquet's filtered read still overlaps its I/O thread with the caller's, so all share a core.
    keep_to_one_core()


def use_all_cores() -> None:
    allow_all_cores()
    vortex.set_worker_threads(len(ALL_CORES) - 1)


def colstash_rows(dataset: colstash.Dataset, query: Between | None, layout: Layout) -> pa.Table:
    conditions = query.conditions() if query else None
    if layout.name == DICTIONARIES:
        # Like the peers, this leaves each chunk its own dictionary. `to_arrow` would merge them.
        return pa.table(dataset.scan(filter=conditions, dictionaries=True))
    return dataset.scan(filter=conditions).to_arrow() if query else dataset.to_arrow()


class Colstash:
    layouts = (STRINGS, DICTIONARIES)

    def __init__(self, threads: int = 1) -> None:
        self._store = colstash.Store(threads=threads, progress=False)

    def persist(self, table: pa.Table) -> None:
        self._dataset = self._store.persist("table", table, level="memory_only")

    def nbytes(self) -> int:
        return self._dataset.nbytes

    def decode(self, layout: Layout) -> pa.Table:
        return colstash_rows(self._dataset, None, layout)

    def sum(self, column: str) -> Any:
        return self._dataset.sum(column)

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return colstash_rows(self._dataset, query, layout)


class PartitionedColstash(Colstash):
    """`persist` encodes a table on one thread. Partitions are encoded at once."""

    def persist(self, table: pa.Table) -> None:
        parts = cut(table, len(ALL_CORES))
        self._dataset = self._store.dataset(
            "table", len(parts), parts.__getitem__, level="memory_only", schema=table.schema
        )
        self._dataset.count()


def vortex_range(query: Between, dtype: Any) -> vortex.expr.Expr:
    kind = dtype.fields()[dtype.names().index(query.column)]
    low, high = (vortex.expr.literal(kind, value) for value in (query.low, query.high))
    return vortex.expr.between(vortex.expr.column(query.column), low, high)


class VortexArray:
    """A compressed array. Vortex has no sum in Python, so Arrow sums the decoded column."""

    layouts = tuple(TEXT_TYPES)

    def persist(self, table: pa.Table) -> None:
        self._array = vortex.compress(vortex.array(table))

    def nbytes(self) -> int:
        return int(self._array.nbytes)

    def decode(self, layout: Layout) -> pa.Table:
        return self._to_table(self._array, layout)

    def sum(self, column: str) -> Any:
        return pc.sum(self._array.apply(vortex.expr.column(column)).to_arrow_array()).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        passes = vortex.expr.fill_null(vortex_range(query, self._array.dtype), False)
        return self._to_table(self._array.filter(self._array.apply(passes)), layout)

    def _to_table(self, array: vortex.Array, layout: Layout) -> pa.Table:
        return pa.Table.from_struct_array(array.to_arrow_array(arrow_type=layout.row_type))


class VortexFile:
    """A file in memory, mapped. Unlike an array, it has zone maps and a scan that uses them."""

    layouts = tuple(TEXT_TYPES)

    def persist(self, table: pa.Table) -> None:
        with open(os.memfd_create("table"), "wb") as file:
            vortex.io.write_to(table, file)
            file.flush()
            self._bytes = file.tell()
            self._file = vortex.open(f"/proc/self/fd/{file.fileno()}", memory_map=True)

    def nbytes(self) -> int:
        return self._bytes

    def decode(self, layout: Layout) -> pa.Table:
        return self._file.to_arrow(schema=layout.schema).read_all()

    def sum(self, column: str) -> Any:
        return pc.sum(self._file.to_arrow([column]).read_all().column(0)).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        passes = vortex_range(query, self._file.dtype)
        return self._file.to_arrow(expr=passes, schema=layout.schema).read_all()


class DuckDB:
    """A table in a compressed in-memory database, which compresses at a checkpoint."""

    layouts = (STRINGS,)  # With `produce_arrow_string_view` it is slower.

    def __init__(self, threads: int = 1) -> None:
        self._connection = duckdb.connect(config={"threads": threads})
        self._connection.execute("ATTACH ':memory:' AS cache (COMPRESS); USE cache")
        self._connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")

    def persist(self, table: pa.Table) -> None:
        self._connection.from_arrow(table).create("stored")
        self._connection.execute("CHECKPOINT cache")
        self._table = self._connection.table("stored")

    def nbytes(self) -> int:
        query = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'IN_MEMORY_TABLE'"
        return int(self._connection.sql(query).fetchall()[0][0])

    def decode(self, layout: Layout) -> pa.Table:
        return self._connection.table("stored").to_arrow_table(BATCH_ROWS)

    def sum(self, column: str) -> Any:
        quoted = column.replace('"', '""')
        return self._connection.execute(f'SELECT sum("{quoted}") FROM stored').fetchall()[0][0]

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        quoted = query.column.replace('"', '""')
        low, high = duckdb.ConstantExpression(query.low), duckdb.ConstantExpression(query.high)
        passes = duckdb.SQLExpression(f'"{quoted}"').between(low, high)
        return self._table.filter(passes).to_arrow_table(BATCH_ROWS)


class ArrowIpc:
    """An Arrow IPC file in memory, with LZ4."""

    layouts: tuple[str, ...] = (STRINGS,)

    def persist(self, table: pa.Table) -> None:
        self._schema = table.schema
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        self._file = sink.getvalue()

    def nbytes(self) -> int:
        return int(self._file.size)

    def decode(self, layout: Layout) -> pa.Table:
        return self._open().read_all()

    def sum(self, column: str) -> Any:
        table = self._open([self._schema.get_field_index(column)]).read_all()
        return pc.sum(table.column(0)).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        file = self._open()
        batches = (query.apply(file.get_batch(index)) for index in range(file.num_record_batches))
        return pa.Table.from_batches(batches, self._schema)

    def _open(self, fields: list[int] | None = None) -> pa.ipc.RecordBatchFileReader:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        return pa.ipc.open_file(self._file, options=options)


class CodedArrowIpc(ArrowIpc):
    """The same, with the text that repeats stored as dictionaries."""

    layouts = (STRINGS, DICTIONARIES)

    def persist(self, table: pa.Table) -> None:
        columns = [each.dictionary_encode() if repeats(each) else each for each in table.columns]
        super().persist(pa.table(columns, names=table.column_names))

    def decode(self, layout: Layout) -> pa.Table:
        return self._in_layout(super().decode(layout), layout)

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return self._in_layout(super().filter(query, layout), layout)

    def _in_layout(self, table: pa.Table, layout: Layout) -> pa.Table:
        return table if table.schema.types == layout.schema.types else table.cast(layout.schema)


class Parquet:
    """A Parquet file in memory, with zstd and pyarrow's other defaults."""

    layouts = (STRINGS, DICTIONARIES)

    def persist(self, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pyarrow.parquet.write_table(table, sink, compression="zstd")
        self._file = sink.getvalue()

    def nbytes(self) -> int:
        return int(self._file.size)

    def decode(self, layout: Layout) -> pa.Table:
        return self._read(None, layout.dictionary_columns)

    def sum(self, column: str) -> Any:
        return pc.sum(self._read([column], []).column(0)).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        source = pa.BufferReader(self._file)
        return pyarrow.parquet.read_table(
            source,
            filters=query.expression(),
            read_dictionary=layout.dictionary_columns,
            use_threads=False,
            pre_buffer=False,
        )

    def _read(self, columns: list[str] | None, coded: list[str]) -> pa.Table:
        source = pa.BufferReader(self._file)
        file = pyarrow.parquet.ParquetFile(source, read_dictionary=coded, pre_buffer=False)
        return file.read(columns, use_threads=False)


def _copy(table: pa.Table) -> pa.Table:
    copies = (pa.concat_batches([batch]) for batch in table.to_batches())
    return pa.Table.from_batches(copies, table.schema)


class PlainArrow:
    """No encoding. Persisting and decoding each copy the table once."""

    layouts = (STRINGS,)

    def persist(self, table: pa.Table) -> None:
        self._table = _copy(table)

    def nbytes(self) -> int:
        return int(self._table.nbytes)

    def decode(self, layout: Layout) -> pa.Table:
        return _copy(self._table)

    def sum(self, column: str) -> Any:
        return pc.sum(self._table.column(column)).as_py()

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return query.apply(self._table)


def vortex_compact(table: pa.Table) -> tuple[int, pa.Table]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.vortex"
        vortex.io.VortexWriteOptions.compact().write(table, str(path))
        return path.stat().st_size, vortex.open(str(path)).to_arrow(schema=table.schema).read_all()


CONTENDERS: Contenders = {
    "colstash": Colstash,
    "vortex": VortexArray,
    "vortex_file": VortexFile,
    "duckdb": DuckDB,
    "ipc": ArrowIpc,
    "ipc_coded": CodedArrowIpc,
    "parquet": Parquet,
    "arrow": PlainArrow,
}

# For `use_all_cores`. The stores that do not spread all their work over threads are cut up.
ON_ALL_CORES: Contenders = {
    **{name: partial(Shards, make, len(ALL_CORES)) for name, make in CONTENDERS.items()},
    "colstash": partial(PartitionedColstash, len(ALL_CORES)),
    "vortex_file": VortexFile,
    "duckdb": partial(DuckDB, len(ALL_CORES)),
}

# The peers at their smallest. Only their bytes are compared, so they may take their time.
SMALLEST: dict[str, Shrinker] = {"vortex_compact": vortex_compact, "parquet_best": parquet_best}
