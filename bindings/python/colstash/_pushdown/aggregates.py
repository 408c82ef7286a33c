"""Aggregates of rows that pyarrow has filtered. The core takes them, so that its rules hold."""

import decimal
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from colstash import _native
from colstash._capsules import Stream
from colstash._filters import native_name
from colstash._values import NativeValue

_GROUP_BYTES = 8 << 20
_EXACT = decimal.Context(prec=decimal.MAX_PREC)


def aggregate(function: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> NativeValue:
    """Of batches that have one column. They are stored a few at a time, in a store of their own."""
    column = native_name((schema.names[0],))
    store = _native.Store(0, b"", None, 1, lambda _: None)
    result: NativeValue = None
    best: list[pa.RecordBatch] = []  # The row that has the least or greatest value so far.
    try:
        for group in _groups(batches):
            stream = pa.RecordBatchReader.from_batches(schema, best + group).__arrow_c_stream__()
            rows = store.persist("rows", stream, "memory_only", True, None)
            value = getattr(rows, function)(column, [], (False, None, False), None)
            if function == "sum":
                result = _add(result, value)
            elif (result := value) is not None:
                best = _first_row(rows, column, value)
    finally:
        store.close()
    return result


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
        Stream(rows.scan(None, [test], first, 0, _native.Tally(), failure, rows, None), failure)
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
