"""Aggregates of rows that pyarrow has filtered. The core takes them, so that its rules hold."""

import decimal
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import Any

import pyarrow as pa

from colstash import _native
from colstash._capsules import Stream
from colstash._filters import NativeFilter, native_name
from colstash._values import NativeValue

_GROUP_BYTES = 8 << 20
_ALL_ROWS = (False, None, False)
_EXACT = decimal.Context(prec=decimal.MAX_PREC)


def aggregate(function: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> NativeValue:
    """Of batches that have one column."""
    column = native_name((schema.names[0],))
    if function == "mean":
        return _mean(column, _stored(schema, batches))
    result: NativeValue = None
    best: list[pa.RecordBatch] = []  # The row that has the least or greatest value so far.
    for rows in _stored(schema, batches, best):
        value = getattr(rows, function)(column, [], _ALL_ROWS, None)
        if function == "sum":
            result = _add(result, value)
        elif (result := value) is not None:
            best[:] = _first_row(rows, column, value)
    return result


def count_passing(filter: NativeFilter, batches: Iterator[pa.RecordBatch]) -> int:
    """The rows of batches that pass a filter, by the core's rules."""
    if (first := next(batches, None)) is None:
        return 0
    groups = _stored(first.schema, chain([first], batches))
    return sum(rows.count(filter, None, None) for rows in groups)


def _mean(column: str, groups: Iterable[_native.Dataset]) -> float | None:
    total: Any = None
    count = 0
    for rows in groups:
        if rows.mean(column, [], _ALL_ROWS, None) is not None:  # It refuses what has no mean.
            total = _add(total, rows.sum(column, [], _ALL_ROWS, None))
            count += rows.count([(column, "is_not_null", [])], None, None)
    if total is None:
        return None
    return total / count if isinstance(total, float) else float(Fraction(total) / count)


def _stored(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], also: Iterable[pa.RecordBatch] = ()
) -> Iterator[_native.Dataset]:
    """A few batches at a time, each time after those `also`, in a store of their own."""
    store = _native.Store(0, b"", None, 1, lambda _: None)
    try:
        for group in _groups(batches):
            stream = pa.RecordBatchReader.from_batches(schema, [*also, *group])
            yield store.persist("rows", stream.__arrow_c_stream__(), "memory_only", True, None)
    finally:
        store.close()


def _groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    """At least one, so that a type which has no such aggregate is always refused."""
    group: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
        group.append(batch)
        size += batch.get_total_buffer_size()
    yield group


def _first_row(rows: _native.Dataset, column: str, value: NativeValue) -> list[pa.RecordBatch]:
    failure = _native.Failure()
    first = (False, 1, False)
    test = (column, "==", [value])
    return list(
        Stream(rows.scan(None, [test], first, None, _native.Tally(), failure, rows, None), failure)
    )


def _add(total: Any, part: Any) -> NativeValue:
    """Text is a decimal, and a tuple is a duration in the column's unit."""
    if total is None or part is None:
        total = part if total is None else total
    elif isinstance(total, tuple):
        total = total[0], total[1] + part[1], total[2]
    elif isinstance(total, str) or isinstance(part, str):
        total = f"{_EXACT.add(decimal.Decimal(total), decimal.Decimal(part)):f}"
    else:
        total += part
    result: NativeValue = total
    return result
