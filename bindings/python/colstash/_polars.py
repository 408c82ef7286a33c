"""Frames and series of Polars, some of whose types Arrow does not have."""

import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._libraries import series_name


def exportable_frame(source: Any, schema: pa.Schema | None = None) -> Any:
    """A frame that has decimals of 38 digits for 128-bit integers, however deeply nested."""
    polars = sys.modules["polars"]
    if isinstance(source, polars.Series):
        return _exportable_column(source).to_frame(series_name(source, schema))
    if all(kind != polars.Object and _decimal_type(kind) == kind for kind in source.dtypes):
        return source
    return polars.DataFrame([_exportable_column(column) for column in source])


def frames_of(lazy: Any) -> Iterator[Any]:
    """The result of a lazy frame, from Polars' streaming engine, as at least one frame."""
    if not hasattr(lazy, "collect_batches"):
        raise InvalidArgumentError("this Polars cannot stream a LazyFrame; upgrade, or collect it")
    is_empty = True
    for frame in lazy.collect_batches():
        is_empty = False
        yield frame
    if is_empty:
        yield sys.modules["polars"].DataFrame(schema=lazy.collect_schema())


def _exportable_column(column: Any) -> Any:
    polars = sys.modules["polars"]
    if column.dtype == polars.Object:  # Polars would export the addresses of the objects.
        raise TypeMismatchError(
            f"column {column.name!r} holds Python objects; give it one of Polars' own types"
        )
    try:
        return column.cast(_decimal_type(column.dtype), strict=True)
    except polars.exceptions.PolarsError:
        raise TypeMismatchError(
            f"column {column.name!r} has an integer of more than 38 digits; cast it to text"
        ) from None


def _decimal_type(kind: Any) -> Any:
    polars = sys.modules["polars"]
    if isinstance(kind, polars.List):
        return polars.List(_decimal_type(kind.inner))
    if isinstance(kind, polars.Array):
        return polars.Array(_decimal_type(kind.inner), kind.size)
    if isinstance(kind, polars.Struct):
        return polars.Struct({field.name: _decimal_type(field.dtype) for field in kind.fields})
    return polars.Decimal(38, 0) if str(kind) in ("Int128", "UInt128") else kind
