"""Cutting a file into the partitions of a dataset, each with a way to read it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from colstash._files import formats, fragments, parquet
from colstash._files.file import File
from colstash._files.pandas_index import NotedIndex
from colstash._files.reading import UnreadableFileError
from colstash._files.text import TextReader

TEXT_FORMATS = ("csv", "json", "empty")
_BUFFER_BYTES = 64 << 10


@dataclass(frozen=True)
class Part:
    read: Callable[[], Iterator[pa.RecordBatch]]
    rows: int | None = None


@dataclass(frozen=True)
class Contents:
    """What is known of a file or a fragment before its rows are read."""

    file: File | None
    format: str
    parts: list[Part]
    schema: pa.Schema | None = None
    blank_columns: Callable[[], set[str]] = set


def of_file(file: File, text: TextReader) -> Contents:
    suffix = formats.suffix_of(PurePosixPath(file.path))
    with file.unchanged():
        with file.unpacked() as stream:
            head = stream.read(formats.HEAD_BYTES)
            is_packed = not (isinstance(stream, pa.NativeFile) and stream.seekable())
        if formats.is_empty_text(head, suffix):
            return Contents(file, "empty", [Part(partial(text.read, file, "csv"))])
        is_orc = head.startswith(b"ORC") and suffix in (".orc", "")
        format = "orc" if is_orc else formats.format_of(head, suffix)
        if format in TEXT_FORMATS:
            return Contents(file, format, [Part(partial(text.read, file, format))])
        if is_packed and format != "arrow_stream":
            raise UnreadableFileError("it is compressed as a whole; unpack it")
        if format == "parquet":
            return _of_parquet(file)
        with _columnar(file, format) as (schema, _):
            index = NotedIndex(schema, partial(_count_rows, file, format))
        part = Part(lambda: index.added_to(_validated(file, format)))
        return Contents(file, format, [part], index.schema)


def of_fragment(fragment: Any, dataset: Any) -> Contents:
    if getattr(fragment, "filesystem", None) is None:  # It is in memory.
        return Contents(None, "", [Part(partial(fragments.read_fragment, fragment, dataset))])
    file = File(fragment.filesystem, fragment.path)
    with file.unchanged():
        # A fragment remembers the size and the footer that its file once had.
        fresh = fragment.format.make_fragment(
            file.path, file.filesystem, fragment.partition_expression
        )
        if not fragments.is_parquet(fragment):
            return Contents(file, "", [Part(partial(fragments.read_fragment, fresh, dataset))])
        is_whole = fragment.num_row_groups == fragment.metadata.num_row_groups
        chosen = [group.id for group in (fresh if is_whole else fragment).row_groups]
        is_filtered = fragments.filter_of(dataset) is not None
        parts = [
            Part(
                partial(fragments.read_fragment, fresh.subset(row_group_ids=groups), dataset),
                None if is_filtered else rows,
            )
            for groups, rows in parquet.partitions_of(fresh.metadata, chosen)
        ]
    return Contents(file, "", parts)


def _of_parquet(file: File) -> Contents:
    with file.open() as stream:
        opened = pq.ParquetFile(stream)
        metadata = opened.metadata
        index = NotedIndex(opened.schema_arrow, lambda: metadata.num_rows)
    partitions = parquet.partitions_of(metadata, range(metadata.num_row_groups))
    starts = accumulate((rows for _, rows in partitions), initial=0)
    parts = [
        Part(partial(_parquet, file, metadata, groups, index, start), rows)
        for (groups, rows), start in zip(partitions, starts, strict=False)
    ]
    return Contents(file, "parquet", parts, index.schema, partial(parquet.blank_columns, metadata))


def _parquet(
    file: File, metadata: Any, groups: list[int], index: NotedIndex, start: int
) -> Iterator[pa.RecordBatch]:
    with file.open() as stream:
        opened = pq.ParquetFile(
            stream,
            metadata=metadata,
            buffer_size=_BUFFER_BYTES if file.is_local else 0,
            pre_buffer=not file.is_local,  # Few large requests, for a row group's worth of memory.
            page_checksum_verification=True,
        )
        yield from index.added_to(parquet.read_groups(opened, groups, use_threads=False), start)


@contextmanager
def _columnar(file: File, format: str) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    with file.unpacked() as stream:
        if format == "arrow_stream":
            reader = pa.ipc.open_stream(stream)
            yield reader.schema, iter(reader)
        elif format == "arrow":
            reader = pa.ipc.open_file(stream)
            yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        else:
            from pyarrow.orc import ORCFile  # noqa: PLC0415 - some builds of pyarrow lack it

            reader = ORCFile(stream)
            yield reader.schema, map(reader.read_stripe, range(reader.nstripes))


def _validated(file: File, format: str) -> Iterator[pa.RecordBatch]:
    with _columnar(file, format) as (_, batches):
        for batch in batches:
            batch.validate()  # The readers trust the file's sizes, which the C interface drops.
            yield batch


def _count_rows(file: File, format: str) -> int:
    if format == "arrow":
        from pyarrow.dataset import IpcFileFormat  # noqa: PLC0415 - slow to import

        return int(IpcFileFormat().make_fragment(file.path, file.filesystem).count_rows())
    return sum(batch.num_rows for batch in _validated(file, format))
