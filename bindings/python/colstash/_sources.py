"""Whatever can be persisted, as Arrow batches."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeGuard

import pyarrow as pa

from colstash._batching import convert_in_slices, settle_first
from colstash._columns import columns_to_batches, is_typed_array
from colstash._dataset import Dataset
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._files import fragments, parquet
from colstash._files.pandas_index import NotedIndex
from colstash._libraries import is_arrow, is_frame_of, is_of
from colstash._objects import without_matrix
from colstash._pandas import has_row_labels, pandas_to_tables
from colstash._polars import exportable_frame, frames_of
from colstash._rows import may_reuse_items, rows_to_batches
from colstash._scan import Scan
from colstash._source_types import ArrowStream, Source

_NO_ITEM = object()
_PANDAS_ARRAYS = ("Index", "ExtensionArray")


def exportable(source: Any, schema: pa.Schema | None) -> Any:
    """The source; or a stand-in, if its own export might lose something or be a large copy."""
    if is_frame_of("pandas", source):
        tables = pandas_to_tables(source, schema)
        first = next(tables)
        return first if first.num_rows == len(source) else chain([first], tables)
    return exportable_frame(source, schema) if is_frame_of("polars", source) else source


def is_foreign_stream(source: object) -> TypeGuard[ArrowStream]:
    """Whether the C stream interface is the best way to read it.

    That interface turns exceptions into text, so readers that may run Python code are iterated.
    And it cannot tell a chunked array of structs from a table.
    """
    return hasattr(type(source), "__arrow_c_stream__") and not isinstance(
        source, pa.RecordBatchReader | pa.ChunkedArray | Dataset | Scan
    )


def to_batches(source: Source, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    """Batches of `schema`. With none, each has the types that it needs, and they may differ.

    Arrow data with no rows gives one empty batch, to tell its schema.
    """
    batches = _own_batches(source, schema)
    if schema is None:
        return batches
    return chain.from_iterable(convert_in_slices(batch, schema) for batch in batches)


def _is_labelled_series(item: Any) -> bool:
    labels = getattr(item, "index", None) if type(item).__name__ == "Series" else None
    return getattr(labels, "inferred_type", None) == "string"


def _own_batches(source: Any, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    source = without_matrix(source)
    is_rows = schema is not None and getattr(source, "ndim", 1) != 1  # They take its column's name.
    if (is_typed_array(source) and not is_rows) or is_of("pandas", _PANDAS_ARRAYS, source):
        source = {"value": source}
    if isinstance(source, Mapping):
        yield from columns_to_batches(source, schema)
        return
    if is_arrow(source):
        yield from _arrow_batches(source, schema)
        return
    if isinstance(source, str | bytes | os.PathLike) or not isinstance(source, Iterable):
        raise InvalidArgumentError(
            f"cannot take rows from {_describe(source)}: give an object with __arrow_c_stream__, "
            "such as a table or a data frame, or an iterable of batches, frames, dicts or "
            "dataclasses; of a lazy query, give the result or its batches"
        )
    items = iter(source)
    first = next(items, _NO_ITEM)
    if first is _NO_ITEM:
        return
    if is_arrow(first):
        known = [] if may_reuse_items(source) else source
        yield from _parts_batches(chain([first], items), schema, any(map(_has_row_labels, known)))
        return

    batches = rows_to_batches(chain([first], items), schema, may_change=may_reuse_items(source))
    yield from settle_first(batches) if schema is None else batches


def _parts_batches(
    parts: Iterable[Any], schema: pa.Schema | None, has_labels: bool
) -> Iterator[pa.RecordBatch]:
    """Whether a filter leaves a pandas frame a RangeIndex is chance, so among labels it is kept."""
    for part in parts:
        if not is_arrow(part):
            raise TypeMismatchError(f"the source has {_describe(part)} among its batches")
        if _is_labelled_series(part):
            raise InvalidArgumentError("a pandas Series is no row; use itertuples()")
        has_labels = has_labels or _has_row_labels(part)
        yield from _arrow_batches(part, schema, keep_range=has_labels and schema is None)


def _has_row_labels(part: object) -> bool:
    return is_frame_of("pandas", part) and has_row_labels(part)


def _describe(item: object) -> str:
    if isinstance(item, str | os.PathLike):
        return "a path or text (for files, use store.cache)"
    if dataclasses.is_dataclass(item):
        return "a single record"
    return f"an object of type {type(item).__name__}"


def _arrow_batches(
    source: Any, declared: pa.Schema | None, *, keep_range: bool = False
) -> Iterator[pa.RecordBatch]:
    if isinstance(source, pa.RecordBatch):
        yield source
        return
    if is_frame_of("pandas", source):
        for table in pandas_to_tables(source, declared, keep_range=keep_range):
            yield from _arrow_batches(table, declared)
        return
    if is_of("polars", ("LazyFrame",), source):
        for frame in frames_of(source):
            yield from _arrow_batches(frame, declared)
        return
    schema, batches = _open_arrow(exportable(source, declared))
    empty = True
    for batch in batches:
        empty = False
        yield batch
    if empty:
        columns = [pa.nulls(0, field.type) for field in schema]
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _open_arrow(source: Any) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if isinstance(source, Dataset | Scan):
        return source.schema, source.batches()
    if isinstance(source, pa.RecordBatchReader):
        return source.schema, source
    if is_of("pyarrow", ("Dataset",), source):
        return source.schema, fragments.read_dataset(source)
    if is_of("pyarrow", ("Scanner",), source):
        return source.projected_schema, source.to_batches()
    if is_of("pyarrow", ("ParquetFile",), source):
        groups = range(source.num_row_groups)
        index = NotedIndex(source.schema_arrow, lambda: source.metadata.num_rows)
        return index.schema, index.added_to(parquet.read_groups(source, groups, use_threads=True))
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return _open_column(pa.chunked_array(source))
    if not hasattr(source, "__arrow_c_stream__"):
        array = pa.array(source)
        if pa.types.is_struct(array.type) and not array.null_count:  # Another library's batch.
            batch = pa.RecordBatch.from_struct_array(array)
            return batch.schema, [batch]
        return _open_column(pa.chunked_array([array]))
    try:
        reader = pa.RecordBatchReader.from_stream(source)
    except pa.ArrowInvalid as error:
        if "non-struct" not in str(error):
            raise
        return _open_column(pa.chunked_array(source))
    return reader.schema, reader


def _open_column(column: pa.ChunkedArray) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    table = pa.table({"value": column})
    return table.schema, table.to_batches()
