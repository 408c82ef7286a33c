"""The stores that are compared. Each is set up as its own manual advises, on one thread."""

import os
import tempfile
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import vortex
import vortex.expr
from bench.peers.measure import Contender, Shrinker
from bench.peers.one_core import keep_to_one_core
from bench.peers.parquet_best import parquet_best
from bench.peers.queries import Between
from bench.peers.tables import BATCH_ROWS

import colstash


def use_one_thread() -> None:
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    vortex.set_worker_threads(0)  # These are in addition to the caller's.
    # Parquet's filtered read still overlaps its I/O thread with the caller's, so all share a core.
    keep_to_one_core()


class Colstash:
    def __init__(self) -> None:
        self._store = colstash.Store(threads=1, progress=False)

    def persist(self, table: pa.Table) -> None:
        self._dataset = self._store.persist("table", table, level="memory_only")

    def nbytes(self) -> int:
        return self._dataset.nbytes

    def decode(self) -> pa.Table:
        return self._dataset.to_arrow()

    def sum(self, column: str) -> Any:
        return self._dataset.sum(column)

    def filter(self, query: Between) -> pa.Table:
        return self._dataset.scan(filter=query.conditions()).to_arrow()


def vortex_range(query: Between, dtype: Any) -> vortex.expr.Expr:
    kind = dtype.fields()[dtype.names().index(query.column)]
    low, high = (vortex.expr.literal(kind, value) for value in (query.low, query.high))
    return vortex.expr.between(vortex.expr.column(query.column), low, high)


class VortexArray:
    """A compressed array. Vortex has no sum in Python, so Arrow sums the decoded column."""

    def persist(self, table: pa.Table) -> None:
        self._row_type = pa.struct(table.schema)
        self._array = vortex.compress(vortex.array(table))

    def nbytes(self) -> int:
        return int(self._array.nbytes)

    def decode(self) -> pa.Table:
        return self._to_table(self._array)

    def sum(self, column: str) -> Any:
        return pc.sum(self._array.apply(vortex.expr.column(column)).to_arrow_array()).as_py()

    def filter(self, query: Between) -> pa.Table:
        passes = vortex.expr.fill_null(vortex_range(query, self._array.dtype), False)
        return self._to_table(self._array.filter(self._array.apply(passes)))

    def _to_table(self, array: vortex.Array) -> pa.Table:
        return pa.Table.from_struct_array(array.to_arrow_array(arrow_type=self._row_type))


class VortexFile:
    """A file in memory, mapped. Unlike an array, it has zone maps and a scan that uses them."""

    def persist(self, table: pa.Table) -> None:
        self._schema = table.schema
        with open(os.memfd_create("table"), "wb") as file:
            vortex.io.write_to(table, file)
            file.flush()
            self._bytes = file.tell()
            self._file = vortex.open(f"/proc/self/fd/{file.fileno()}", memory_map=True)

    def nbytes(self) -> int:
        return self._bytes

    def decode(self) -> pa.Table:
        return self._file.to_arrow(schema=self._schema).read_all()

    def sum(self, column: str) -> Any:
        return pc.sum(self._file.to_arrow([column]).read_all().column(0)).as_py()

    def filter(self, query: Between) -> pa.Table:
        passes = vortex_range(query, self._file.dtype)
        return self._file.to_arrow(expr=passes, schema=self._schema).read_all()


class DuckDB:
    """A table in a compressed in-memory database, which compresses at a checkpoint."""

    def __init__(self) -> None:
        self._connection = duckdb.connect(config={"threads": 1})
        self._connection.execute("ATTACH ':memory:' AS cache (COMPRESS); USE cache")
        self._connection.execute("SET TimeZone = 'UTC'")

    def persist(self, table: pa.Table) -> None:
        self._connection.from_arrow(table).create("stored")
        self._connection.execute("CHECKPOINT cache")
        self._table = self._connection.table("stored")

    def nbytes(self) -> int:
        query = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'IN_MEMORY_TABLE'"
        return int(self._connection.sql(query).fetchall()[0][0])

    def decode(self) -> pa.Table:
        return self._connection.table("stored").to_arrow_table(BATCH_ROWS)

    def sum(self, column: str) -> Any:
        quoted = column.replace('"', '""')
        return self._connection.execute(f'SELECT sum("{quoted}") FROM stored').fetchall()[0][0]

    def filter(self, query: Between) -> pa.Table:
        quoted = query.column.replace('"', '""')
        low, high = duckdb.ConstantExpression(query.low), duckdb.ConstantExpression(query.high)
        passes = duckdb.SQLExpression(f'"{quoted}"').between(low, high)
        return self._table.filter(passes).to_arrow_table(BATCH_ROWS)


class ArrowIpc:
    """An Arrow IPC file in memory, with LZ4."""

    def persist(self, table: pa.Table) -> None:
        self._schema = table.schema
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        self._file = sink.getvalue()

    def nbytes(self) -> int:
        return int(self._file.size)

    def decode(self) -> pa.Table:
        return self._open().read_all()

    def sum(self, column: str) -> Any:
        table = self._open([self._schema.get_field_index(column)]).read_all()
        return pc.sum(table.column(0)).as_py()

    def filter(self, query: Between) -> pa.Table:
        file = self._open()
        batches = (query.apply(file.get_batch(index)) for index in range(file.num_record_batches))
        return pa.Table.from_batches(batches, self._schema)

    def _open(self, fields: list[int] | None = None) -> pa.ipc.RecordBatchFileReader:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        return pa.ipc.open_file(self._file, options=options)


class Parquet:
    """A Parquet file in memory, with zstd and pyarrow's other defaults."""

    def persist(self, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pyarrow.parquet.write_table(table, sink, compression="zstd")
        self._file = sink.getvalue()

    def nbytes(self) -> int:
        return int(self._file.size)

    def decode(self) -> pa.Table:
        return self._read()

    def sum(self, column: str) -> Any:
        return pc.sum(self._read([column]).column(0)).as_py()

    def filter(self, query: Between) -> pa.Table:
        source = pa.BufferReader(self._file)
        return pyarrow.parquet.read_table(
            source, filters=query.expression(), use_threads=False, pre_buffer=False
        )

    def _read(self, columns: list[str] | None = None) -> pa.Table:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(self._file), pre_buffer=False)
        return file.read(columns, use_threads=False)


class PlainArrow:
    """No encoding. Persisting and decoding each copy the table once."""

    def persist(self, table: pa.Table) -> None:
        self._table = table
        self._table = self.decode()

    def nbytes(self) -> int:
        return int(self._table.nbytes)

    def decode(self) -> pa.Table:
        copies = (pa.concat_batches([batch]) for batch in self._table.to_batches())
        return pa.Table.from_batches(copies, self._table.schema)

    def sum(self, column: str) -> Any:
        return pc.sum(self._table.column(column)).as_py()

    def filter(self, query: Between) -> pa.Table:
        return query.apply(self._table)


def vortex_compact(table: pa.Table) -> tuple[int, pa.Table]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.vortex"
        vortex.io.VortexWriteOptions.compact().write(table, str(path))
        return path.stat().st_size, vortex.open(str(path)).to_arrow(schema=table.schema).read_all()


CONTENDERS: dict[str, type[Contender]] = {
    "colstash": Colstash,
    "vortex": VortexArray,
    "vortex_file": VortexFile,
    "duckdb": DuckDB,
    "ipc": ArrowIpc,
    "parquet": Parquet,
    "arrow": PlainArrow,
}

# The peers at their smallest. Only their bytes are compared, so they may take their time.
SMALLEST: dict[str, Shrinker] = {"vortex_compact": vortex_compact, "parquet_best": parquet_best}
