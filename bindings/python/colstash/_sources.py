"""Whatever can be persisted, as Arrow batches."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain, islice
from typing import Any, Protocol, TypeAlias, TypeGuard

import pyarrow as pa

from colstash._arguments import check_text
from colstash._conversion import TIME_UNITS, convert_batch
from colstash._dataset import Dataset
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._pandas import pandas_to_column, pandas_to_table
from colstash._polars import exportable_frame
from colstash._rows import may_reuse_items, rows_to_batches, values_to_column
from colstash._scan import Scan
from colstash._widening import settle

_SETTLING_BYTES = 8 << 20
_NO_ITEM = object()
_NUMPY_TIMES = (
    "datetime64[D]",
    *(f"{kind}[{unit}]" for kind in ("datetime64", "timedelta64") for unit in TIME_UNITS),
)


class ArrowStream(Protocol):
    """A table, frame, relation or reader of any library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    """An array or record batch of any library that speaks Arrow."""

    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = ArrowStream | ArrowArray | Iterable[Any]


def exportable(source: Any, schema: pa.Schema | None) -> Any:
    """The source; or if its own export to Arrow might lose something, a stand-in."""
    if _is_frame_of("pandas", source):
        return pandas_to_table(source, schema)
    return exportable_frame(source) if _is_frame_of("polars", source) else source


def is_foreign_stream(source: object) -> TypeGuard[ArrowStream]:
    """Whether the C stream interface is the best way to read it.

    That interface turns exceptions into text, so readers that may run Python code are iterated.
    """
    return hasattr(type(source), "__arrow_c_stream__") and not isinstance(
        source, pa.RecordBatchReader | Dataset | Scan
    )


def to_batches(source: Source, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    """Batches of `schema`. With none, each has the types that it needs, and they may differ.

    Arrow data with no rows gives one empty batch, to tell its schema.
    """
    batches = _own_batches(source, schema)
    return batches if schema is None else (convert_batch(batch, schema) for batch in batches)


def peek_at(source: Source) -> tuple[Source, bool]:
    """The source, to use in its place, and whether it is Python rows of unknown number."""
    if _is_arrow(source) or isinstance(source, Sized) or not isinstance(source, Iterable):
        return source, False
    items = iter(source)
    first = list(islice(items, 1))
    return chain(first, items), bool(first) and not _is_arrow(first[0])


def gather(source: Source) -> pa.Table:
    """All of the source, as one table."""
    batches = settle(list(to_batches(source, None)))
    return pa.Table.from_batches(batches) if batches else pa.table({})


def _is_of(library: str, classes: tuple[str, ...], item: object) -> bool:
    """As `isinstance`, but judged by names: another thread may be mid-import."""
    return any(
        cls.__name__ in classes and cls.__module__.partition(".")[0] == library
        for cls in type(item).__mro__
    )


def _is_frame_of(library: str, item: object) -> bool:
    return _is_of(library, ("DataFrame", "Series"), item)


def _is_arrow(item: object) -> bool:
    exports = hasattr(type(item), "__arrow_c_stream__") or hasattr(type(item), "__arrow_c_array__")
    return exports or _is_frame_of("pandas", item)  # Older versions of pandas export nothing.


def _is_labelled_series(item: Any) -> bool:
    labels = getattr(item, "index", None) if type(item).__name__ == "Series" else None
    return getattr(labels, "inferred_type", None) == "string"


def _is_typed_vector(item: Any) -> bool:
    """Whether it is an array of NumPy that Arrow has a type for."""
    if type(item).__name__ not in ("ndarray", "MaskedArray") or item.ndim != 1:
        return False
    kind = item.dtype
    return bool(kind.isnative and (kind.char in "?bhilBHILefd" or kind.name in _NUMPY_TIMES))


def _own_batches(source: Any, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    if _is_typed_vector(source):
        source = pa.array(source)
    elif _is_of("pandas", ("Index", "ExtensionArray"), source):
        source = pandas_to_column(source, "value", schema)
    if isinstance(source, Mapping):
        source = _columns_to_table(source, schema)
    if _is_arrow(source):
        yield from _arrow_batches(source, schema)
        return
    if isinstance(source, str | bytes | os.PathLike) or not isinstance(source, Iterable):
        raise InvalidArgumentError(
            f"cannot persist {_describe(source)}: give an object with __arrow_c_stream__, such as "
            "a table or a data frame, or an iterable of batches, frames, dicts or dataclasses; "
            "of a lazy query, give the result or its batches"
        )
    items = iter(source)
    first = next(items, _NO_ITEM)
    if first is _NO_ITEM:
        return
    if _is_arrow(first):
        for item in chain([first], items):
            if not _is_arrow(item):
                raise TypeMismatchError(f"the source has {_describe(item)} among its batches")
            if _is_labelled_series(item):
                raise InvalidArgumentError("a pandas Series is no row; use itertuples()")
            yield from _arrow_batches(item, schema)
        return

    batches = rows_to_batches(chain([first], items), schema, may_change=may_reuse_items(source))
    if schema is None:
        # Types mostly settle early, and a collection is small as Arrow beside its own objects.
        yield from settle(_take(batches, None if isinstance(source, Sized) else _SETTLING_BYTES))
    yield from batches


def _describe(item: object) -> str:
    if isinstance(item, str | os.PathLike):
        return "a path or text (read the file with pyarrow, Polars or DuckDB first)"
    if dataclasses.is_dataclass(item):
        return "a single record"
    return f"an object of type {type(item).__name__}"


def _columns_to_table(columns: Mapping[str, Any], schema: pa.Schema | None) -> pa.Table:
    declared = {} if schema is None else {field.name: field for field in schema}
    arrays = {
        check_text(name, "a column's name"): _to_column(values, name, declared.get(name))
        for name, values in columns.items()
    }
    try:
        return pa.table(arrays)
    except pa.ArrowInvalid as error:
        raise InvalidArgumentError(f"the columns differ in length: {error}") from None


def _to_column(values: Any, name: str, declared: pa.Field | None) -> pa.Array | pa.ChunkedArray:
    # A set has no order that would line its values up with those of other columns.
    no_sequence = isinstance(values, str | bytes | Mapping | set | frozenset)
    is_frame = hasattr(type(values), "columns") and _is_arrow(values)
    if no_sequence or is_frame or not hasattr(values, "__iter__"):
        raise InvalidArgumentError(
            f"a dict as the source holds columns, but {name!r} is no sequence; "
            "for one row, give a list of one dict"
        )
    if _is_typed_vector(values):
        return pa.array(values)
    if _is_of("pandas", ("Series", "Index", "ExtensionArray"), values):
        return pandas_to_column(values, name, None if declared is None else pa.schema([declared]))
    if _is_frame_of("polars", values):
        return pa.table(exportable_frame(values.to_frame(name)))[0]
    if _is_arrow(values):
        return pa.chunked_array(values)
    return values_to_column(values, name, declared)


def _arrow_batches(source: Any, declared: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    if isinstance(source, pa.RecordBatch):
        yield source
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


def _take(batches: Iterator[pa.RecordBatch], most_bytes: int | None) -> list[pa.RecordBatch]:
    taken = []
    size = 0
    for batch in batches:
        taken.append(batch)
        size += batch.get_total_buffer_size() + batch.num_rows
        if most_bytes is not None and size >= most_bytes:
            break
    return taken
