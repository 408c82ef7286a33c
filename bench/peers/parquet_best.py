"""Parquet with zstd, and for each column the encoding that makes it smallest."""

from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet

DICTIONARY = "RLE_DICTIONARY"
PARQUET_ENCODINGS = (
    DICTIONARY,
    "PLAIN",
    "RLE",
    "DELTA_BINARY_PACKED",
    "BYTE_STREAM_SPLIT",
    "DELTA_LENGTH_BYTE_ARRAY",
    "DELTA_BYTE_ARRAY",
)


def _parquet(table: pa.Table, **options: Any) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(table, sink, compression="zstd", store_schema=False, **options)
    return sink.getvalue()


def _parquet_with(table: pa.Table, encodings: dict[str, str]) -> pa.Buffer:
    """The encodings are by Parquet's path for each leaf."""
    return _parquet(
        table,
        use_dictionary=[path for path, name in encodings.items() if name == DICTIONARY],
        column_encoding={path: name for path, name in encodings.items() if name != DICTIONARY},
    )


def _best_encodings(column: pa.Table) -> dict[str, str]:
    schema = pyarrow.parquet.ParquetFile(pa.BufferReader(_parquet(column.slice(0, 0)))).schema
    paths = [schema.column(leaf).path for leaf in range(len(schema))]
    sizes = {}
    for name in PARQUET_ENCODINGS:
        with suppress(OSError, pa.ArrowException):  # The encoding is not for this type.
            sizes[name] = _parquet_with(column, dict.fromkeys(paths, name)).size
    return dict.fromkeys(paths, min(sizes, key=sizes.__getitem__))


def parquet_best(table: pa.Table) -> tuple[int, pa.Table]:
    """The bytes of the file, and the table that is read back from it."""
    encodings: dict[str, str] = {}
    for index in range(table.num_columns):
        encodings |= _best_encodings(table.select([index]))
    file = _parquet_with(table, encodings)
    back = pyarrow.parquet.ParquetFile(pa.BufferReader(file)).read(use_threads=False)
    return file.size, back.cast(table.schema)
