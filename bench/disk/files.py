"""One table in the files of each contender. Every read opens its file anew."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import vortex
from bench.peers.contenders import vortex_range
from bench.peers.queries import Between
from bench.peers.tables import BATCH_ROWS

import colstash


class SavedDataset:
    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = directory / "table.stash"
        self._store = colstash.Store(threads=1, progress=False)
        self._store.persist("table", table).save(self._path)

    def column(self, name: str) -> pa.Table:
        return self._open().scan([name]).to_arrow()

    def filter(self, query: Between) -> pa.Table:
        return self._open().scan(filter=query.conditions()).to_arrow()

    def _open(self) -> colstash.Dataset:
        return self._store.load(self._path, "table", level="disk_only", replace=True)


class ParquetFile:
    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = directory / "table.parquet"
        pyarrow.parquet.write_table(
            table, self._path, compression="zstd", row_group_size=2 * BATCH_ROWS
        )

    def column(self, name: str) -> pa.Table:
        return pyarrow.parquet.ParquetFile(self._path).read([name], use_threads=False)

    def filter(self, query: Between) -> pa.Table:
        return pyarrow.parquet.read_table(self._path, filters=query.expression(), use_threads=False)


class VortexFile:
    def __init__(self, table: pa.Table, directory: Path) -> None:
        self._path = str(directory / "table.vortex")
        self._schema = table.schema
        vortex.io.write(table, self._path)

    def column(self, name: str) -> pa.Table:
        return vortex.open(self._path).to_arrow([name]).read_all()

    def filter(self, query: Between) -> pa.Table:
        file = vortex.open(self._path)
        return file.to_arrow(expr=vortex_range(query, file.dtype), schema=self._schema).read_all()
