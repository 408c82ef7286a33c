"""A scan as a lazy frame of Polars."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from colstash._conversion import is_text
from colstash._engines.readable import Readable
from colstash._pushdown import from_polars

if TYPE_CHECKING:
    import polars as pl

_ENOUGH_BYTES = 1 << 20
_MOST_BATCHES = 32


def lazy_frame(scan: Readable) -> "pl.LazyFrame":
    from polars.io.plugins import register_io_source  # noqa: PLC0415 - an optional dependency

    source = _Source(scan)
    return register_io_source(source, schema=source.schema)


class _Source:
    def __init__(self, scan: Readable) -> None:
        self._columns = scan._testable()
        schema = self._columns.schema
        nothing = [pa.nulls(0, field.type) for field in schema]
        self._no_rows = _frame(pa.Table.from_arrays(nothing, schema=schema))
        self.schema = self._no_rows.schema
        self._scan = scan._retyped(_quickest, coded=False)  # A dictionary would be a categorical.
        # Polars makes up a name for a column that has none.
        self._own_names = dict(zip(self.schema.names(), schema.names, strict=True))

    def __call__(
        self,
        columns: list[str] | None,
        predicate: "pl.Expr | None",
        limit: int | None,
        batch_rows: int | None,
    ) -> Iterator["pl.DataFrame"]:
        """`columns` include those that the predicate tests, and `limit` counts before it."""
        wanted = self.schema.names() if columns is None else columns
        conditions = []
        if predicate is not None and limit is None:
            conditions = from_polars.translate(predicate, self._columns)
        names = None if columns is None else [self._own_names[name] for name in columns]
        if conditions and predicate is not None:  # Polars refuses some only when it runs them.
            self._no_rows.filter(predicate)
        for table in _gathered(self._scan._narrowed(names, conditions, limit).batches()):
            frame = _frame(table)
            if frame.columns != wanted:
                frame.columns = wanted
            yield frame if predicate is None else frame.filter(predicate)


def _quickest(kind: pa.DataType) -> pa.DataType:
    """Polars holds text as views."""
    return pa.string_view() if is_text(kind) else kind


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Joins the small batches that a filter leaves, since each frame costs Polars a query.

    At first it joins few, because Polars may want no more than those.
    """
    group: list[pa.RecordBatch] = []
    size, most = 0, 1
    for batch in batches:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ENOUGH_BYTES or len(group) == most:
            yield pa.Table.from_batches(group)
            group, size, most = [], 0, min(2 * most, _MOST_BATCHES)
    if group:
        yield pa.Table.from_batches(group)


def _frame(table: pa.Table) -> "pl.DataFrame":
    import polars as pl  # noqa: PLC0415

    return pl.DataFrame(table)
