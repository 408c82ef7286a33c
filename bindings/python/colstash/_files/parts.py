"""Cutting a file into the partitions of a dataset, each with a way to read it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from colstash._files import formats, fragments, parquet
from colstash._files.csv_file import CsvFile
from colstash._files.file import File, with_keywords
from colstash._files.json_file import JsonFile
from colstash._files.reading import TextOptions, UnreadableFileError

TEXT_FORMATS = ("csv", "json")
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


def of_file(file: File, options: TextOptions, declared: pa.Schema | None) -> Contents:
    suffix = formats.suffix_of(PurePosixPath(file.path))
    with file.unchanged():
        with _unpacked(file) as stream:
            head = stream.read(formats.HEAD_BYTES)
            is_packed = not (isinstance(stream, pa.NativeFile) and stream.seekable())
        is_orc = head.startswith(b"ORC") and suffix in (".orc", "")
        format = "orc" if is_orc else formats.format_of(head, suffix)
        if format in TEXT_FORMATS:
            return Contents(file, format, [Part(partial(_text, file, format, options, declared))])
        if is_packed and format != "arrow_stream":
            raise UnreadableFileError("it is compressed as a whole; unpack it")
        if format == "parquet":
            return _of_parquet(file)
        with _columnar(file, format) as (schema, _):
            return Contents(file, format, [Part(partial(_validated, file, format))], schema)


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


@contextmanager
def _unpacked(file: File) -> Iterator[Any]:
    with file.open() as stream:
        unpacker = formats.unpacker_for(stream.read(formats.HEAD_BYTES))
        stream.seek(0)
        with stream if unpacker is None else unpacker(stream) as unpacked:
            yield unpacked


def _of_parquet(file: File) -> Contents:
    with file.open() as stream:
        opened = pq.ParquetFile(stream)
        metadata, schema = opened.metadata, opened.schema_arrow
    parts = [
        Part(partial(_parquet, file, metadata, groups), rows)
        for groups, rows in parquet.partitions_of(metadata, range(metadata.num_row_groups))
    ]
    return Contents(file, "parquet", parts, schema, partial(parquet.blank_columns, metadata))


def _parquet(file: File, metadata: Any, groups: list[int]) -> Iterator[pa.RecordBatch]:
    with file.open() as stream:
        opened = pq.ParquetFile(
            stream,
            metadata=metadata,
            buffer_size=_BUFFER_BYTES if file.is_local else 0,
            pre_buffer=not file.is_local,  # Few large requests, for a row group's worth of memory.
            page_checksum_verification=True,
        )
        yield from parquet.read_groups(opened, groups, use_threads=False)


@contextmanager
def _columnar(file: File, format: str) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    with _unpacked(file) as stream:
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


def _text(
    file: File, format: str, options: TextOptions, declared: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    with _unpacked(file) as stream:
        if format == "json":
            json = JsonFile(stream, options)
            yield from json.batches()
            doubts = json.notes
        else:
            csv = CsvFile(stream, options, declared)
            for table in csv.tables():
                yield from table.combine_chunks().to_batches() or [no_rows(table.schema)]
            doubts = [*csv.types.doubts, *csv.doubts()]
    for doubt in doubts:
        warnings.warn(f"{file.path}: {with_keywords(doubt)}", stacklevel=1)


def no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)
