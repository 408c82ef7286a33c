"""Reading Parquet a few MiB at a time, and what its footer tells."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from colstash._batching import COPY_BYTES, LEAST_COLUMN_BYTES

_FIRST_ROWS = 16
_GROWTH = 64
_CHUNK_ROWS = 65_536
_PARTITION_ROWS = 8 * _CHUNK_ROWS
_PARTITION_BYTES = 32 << 20
_PARTITIONS_IN_FILE = 16


def read_groups(file: Any, groups: Iterable[int], *, use_threads: bool) -> Iterator[pa.RecordBatch]:
    """Of a `ParquetFile`, which would otherwise read ahead through all of them.

    The footer cannot tell how large a row is, since a dictionary counts each value once. So each
    batch is sized by the one before it.
    """
    rows = _FIRST_ROWS
    for group in groups:
        for batch in file.iter_batches(rows, [group], use_threads=use_threads):
            yield batch
            most = max(COPY_BYTES, batch.num_columns * LEAST_COLUMN_BYTES)
            fitting = most * batch.num_rows // max(batch.get_total_buffer_size(), 1)
            rows = max(min(fitting, rows * _GROWTH, _CHUNK_ROWS), 1)
            file.reader.set_batch_size(rows)


def partitions_of(metadata: Any, groups: Iterable[int]) -> list[tuple[list[int], int]]:
    """Row groups, of which small ones are joined, and their rows. There is at least one.

    Each partition costs some milliseconds, but threads need several, and `head` a short first one.
    """
    enough = max(min(metadata.num_rows // _PARTITIONS_IN_FILE, _PARTITION_ROWS), _CHUNK_ROWS)
    found: list[tuple[list[int], int]] = []
    joined: list[int] = []
    rows = size = 0
    for number in groups:
        if rows >= (enough if found else _CHUNK_ROWS) or size >= _PARTITION_BYTES:
            found.append((joined, rows))
            joined, rows, size = [], 0, 0
        group = metadata.row_group(number)
        joined.append(number)
        rows += group.num_rows
        size += group.total_byte_size
    return [*found, (joined, rows)]


def blank_columns(metadata: Any) -> set[str]:
    """Those known to hold only nulls. Nested ones have longer names here, and so never count."""
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]

    def is_blank(group: Any, position: int) -> bool:
        known = group.column(position).statistics
        return group.num_rows == 0 or (known is not None and known.null_count == group.num_rows)

    return {
        metadata.schema.column(position).path
        for position in range(metadata.num_columns)
        if all(is_blank(group, position) for group in groups)
    }
