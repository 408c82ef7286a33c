"""The rows that `take` is asked for, as an array that the extension can read."""

import array
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import pyarrow as pa

from colstash._arguments import check_count
from colstash._errors import InvalidArgumentError

RowNumbers: TypeAlias = "Iterable[int] | pa.Array | pa.ChunkedArray"


def to_row_numbers(rows: Any) -> pa.Array:
    """An array of uint64 with no nulls. Raises, naming the value, unless each is a row number."""
    if isinstance(rows, str | bytes | bytearray | Mapping | Set) or not isinstance(rows, Iterable):
        raise InvalidArgumentError(f"rows must be a list of numbers, not {type(rows).__name__}")
    if (dimensions := getattr(rows, "ndim", 1)) != 1:
        raise InvalidArgumentError(f"rows must have one dimension, not {dimensions}")
    if hasattr(rows, "__arrow_c_stream__"):
        rows = pa.chunked_array(rows).combine_chunks()
    elif hasattr(rows, "__arrow_c_array__") or _is_native_integers(rows):
        rows = pa.array(rows)
    if isinstance(rows, pa.Array):
        return _from_arrow(rows)
    return _from_values(list(rows))


def _is_native_integers(rows: Any) -> bool:
    dtype = getattr(rows, "dtype", None)
    return getattr(dtype, "kind", None) in ("i", "u") and getattr(dtype, "isnative", False)


def _from_arrow(rows: pa.Array) -> pa.Array:
    if rows.null_count:
        raise InvalidArgumentError("a row must be a whole number from 0 up, not null")
    if not len(rows):
        return pa.array([], pa.uint64())
    if not pa.types.is_integer(rows.type):
        raise InvalidArgumentError(f"rows must be whole numbers, not {rows.type}")
    try:
        return rows.cast(pa.uint64())
    except pa.ArrowInvalid:
        return _from_values(rows.to_pylist())  # Which names the negative one.


def _from_values(rows: list[Any]) -> pa.Array:
    try:
        numbers = array.array("Q", rows)
    except (TypeError, OverflowError):
        numbers = None
    if numbers is None or bool in set(map(type, rows)):
        numbers = array.array("Q", [check_count(row, "a row") for row in rows])
    return pa.Array.from_buffers(pa.uint64(), len(numbers), [None, pa.py_buffer(numbers)])
