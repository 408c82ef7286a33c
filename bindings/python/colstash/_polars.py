"""Polars' 128-bit integers, for which Arrow has no type. They are stored as decimals."""

import sys
from typing import Any

from colstash._errors import TypeMismatchError


def has_wide_integers(source: object) -> bool:
    """Whether it is a frame or series of Polars with such integers, however deeply nested."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(source, polars.DataFrame | polars.Series):
        return False
    kinds = source.dtypes if isinstance(source, polars.DataFrame) else [source.dtype]
    return any(_decimal_type(kind) != kind for kind in kinds)


def as_decimals(source: Any) -> Any:
    """The frame or series, with decimals of 38 digits in their place."""
    polars = sys.modules["polars"]
    if isinstance(source, polars.DataFrame):
        return polars.DataFrame([as_decimals(column) for column in source])
    try:
        return source.cast(_decimal_type(source.dtype), strict=True)
    except polars.exceptions.PolarsError:
        raise TypeMismatchError(
            f"column {source.name!r} has an integer of more than 38 digits; cast it to text"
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
