"""One table in the files of each contender. Every read opens its file anew."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import vortex
from bench.peers.contenders import colstash_rows, vortex_range
from bench.peers.layouts import DICTIONARIES, STRINGS, TEXT_TYPES, Layout
from bench.peers.queries import Between
from bench.peers.tables import BATCH_ROWS

import colstash


class SavedDataset:
    layouts = (STRINGS, DICTIONARIES)

    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = directory / "table.stash"
        self._store = colstash.Store(threads=1, progress=False)
        self._store.persist("table", table).save(self._path)

    def column(self, name: str) -> pa.Table:
        return self._open().scan([name]).to_arrow()

    def rows(self, query: Between | None, layout: Layout) -> pa.Table:
        return colstash_rows(self._open(), query, layout)

    def _open(self) -> colstash.Dataset:
        return self._store.load(self._path, "table", level="disk_only", replace=True)


class ParquetFile:
    layouts = (STRINGS, DICTIONARIES)

    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = directory / "table.parquet"
        pyarrow.parquet.write_table(
            table, self._path, compression="zstd", row_group_size=2 * BATCH_ROWS
        )

    def column(self, name: str) -> pa.Table:
        return pyarrow.parquet.ParquetFile(self._path).read([name], use_threads=False)

    def rows(self, query: Between | None, layout: Layout) -> pa.Table:
        coded = layout.dictionary_columns
        if query is None:
            file = pyarrow.parquet.ParquetFile(self._path, read_dictionary=coded)
            return file.read(use_threads=False)
        return pyarrow.parquet.read_table(
            self._path, filters=query.expression(), read_dictionary=coded, use_threads=False
        )


class VortexFile:
    layouts = tuple(TEXT_TYPES)
    memory_map = False

    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = str(directory / "table.vortex")
        self._schema = table.schema
        if not Path(self._path).exists():  # It is read both ways.
            vortex.io.write(table, self._path)

    def column(self, name: str) -> pa.Table:
        schema = pa.schema([self._schema.field(name)])
        return self._open().to_arrow([name], schema=schema).read_all()

    def rows(self, query: Between | None, layout: Layout) -> pa.Table:
        file = self._open()
        passes = vortex_range(query, file.dtype) if query else None
        return file.to_arrow(expr=passes, schema=layout.schema).read_all()

    def _open(self) -> vortex.VortexFile:
        return vortex.open(self._path, memory_map=self.memory_map)


class MappedVortexFile(VortexFile):
    memory_map = True


FILES = (SavedDataset, ParquetFile, VortexFile, MappedVortexFile)
