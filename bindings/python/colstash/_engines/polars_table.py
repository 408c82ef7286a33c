"""A scan as a lazy frame of Polars."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from colstash._conversion import is_text
from colstash._engines.readable import Readable
from colstash._pushdown import from_polars

if TYPE_CHECKING:
    import polars as pl


def lazy_frame(scan: Readable) -> "pl.LazyFrame":
    from polars.io.plugins import register_io_source  # noqa: PLC0415 - an optional dependency

    source = _Source(scan)
    return register_io_source(source, schema=source.schema)


class _Source:
    def __init__(self, scan: Readable) -> None:
        schema = scan.schema
        nothing = [pa.nulls(0, field.type) for field in schema]
        self.schema = _frame(pa.RecordBatch.from_arrays(nothing, schema=schema)).schema
        self._columns = scan._testable(schema)
        # Polars holds text as views. A dictionary would become a categorical, which is another type.
        self._scan = scan._typed({f.name: pa.string_view() for f in schema if is_text(f.type)})

    def __call__(
        self,
        columns: list[str] | None,
        predicate: "pl.Expr | None",
        limit: int | None,
        batch_rows: int | None,
    ) -> Iterator["pl.DataFrame"]:
        """`columns` include those that the predicate tests, and `limit` counts before it."""
        names = self.schema.names()
        wanted = names if columns is None else columns
        conditions = []
        if predicate is not None and limit is None:
            conditions = from_polars.translate(predicate, self._columns)
        places = {name: position for position, name in enumerate(names)}
        positions = None if columns is None else [places[name] for name in columns]
        for batch in self._scan._narrowed(positions, conditions, limit).batches():
            frame = _frame(batch)
            if frame.columns != wanted:  # Polars makes up a name for a column that has none.
                frame.columns = wanted
            yield frame if predicate is None else frame.filter(predicate)


def _frame(batch: pa.RecordBatch) -> "pl.DataFrame":
    import polars as pl  # noqa: PLC0415

    return pl.DataFrame(batch)
