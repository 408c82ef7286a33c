"""Reading rows and aggregates."""

import reprlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from colstash._arguments import check_count
from colstash._batches import Format, check_batching, in_format
from colstash._capsules import read_schema
from colstash._column_names import shown
from colstash._engines import duckdb_table, polars_table
from colstash._errors import ClosedError, NotFoundError, TypeMismatchError
from colstash._filters import AnyFilter, Column, check_column, native_name
from colstash._html import SHOWN_ROWS, to_html
from colstash._pandas import table_to_pandas
from colstash._pushdown.aggregates import aggregate
from colstash._selection import Selection
from colstash._values import from_native, period_frequency

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl


class Scan(Selection):
    """Some columns of the rows of a dataset that pass a filter.

    Made by `Dataset.scan`. It holds no data: pyarrow, Polars and DuckDB can open it any number of
    times, and nothing is decoded until they pull. It goes to worker processes as its dataset does.
    """

    def __init__(self) -> None:
        raise TypeError("a Scan comes from Dataset.scan")

    def __repr__(self) -> str:
        names = [shown(name) for name in self._columns or ()]
        columns = "" if self._columns is None else f", columns {names}"
        tests = [repr(each) for each in (self._conditions, self._expression) if each is not None]
        where = f", where {' and '.join(filter(None, tests))}" if self._has_filter() else ""
        among = "" if self._partitions is None else f", partitions {reprlib.repr(self._partitions)}"
        limit = "" if self._most_rows is None else f", limit {self._most_rows}"
        later = "" if self._later is None else f", within {self._later.before!r}"
        return f"<colstash.Scan of {self._dataset.name!r}{among}{columns}{where}{limit}{later}>"

    def _repr_html_(self) -> str | None:
        return self._as_html(self)

    def __len__(self) -> int:
        return self.count()

    def __bool__(self) -> bool:
        return True  # Counting could take a pass.

    @property
    def schema(self) -> pa.Schema:
        """The columns that it yields."""
        return self._schema()

    @property
    def columns(self) -> list[str]:
        """The names in its `schema`."""
        return list(self.schema.names)

    def scan(
        self,
        columns: Iterable[Column] | None = None,
        filter: AnyFilter | None = None,
        *,
        limit: int | None = None,
    ) -> "Scan":
        """As `Dataset.scan`, of the rows and columns that this scan yields and of no others.

        So after a limit, a filter picks among the rows that the limit leaves.
        """
        scan = self._within(columns, filter, limit)
        if self._dataset._native.knows_schema():
            scan._check()
        return scan

    def stats(self) -> dict[str, int]:
        """`chunks_read`, `chunks_skipped` and `rows`, for the pass that was pulled last."""
        return self._tally().read()

    def count(self) -> int:
        """The number of rows that pass the filter, or the limit if that is fewer."""
        core, rest = self._split()
        if rest is not None:
            return sum(batch.num_rows for batch in core._passing(rest, []))
        with self._dataset._progress_line() as report:
            return self._source().count(core._filter(), self._limit, report)

    def sum(self, column: Column) -> Any:
        """The sum of a column's values, or None if it has none. Only floats are rounded."""
        return self._aggregate("sum", column)

    def mean(self, column: Column) -> float | None:
        """The mean of a column's numbers, or None if it has none. Nulls are left out."""
        result: float | None = self._aggregate("mean", column)
        return result

    def min(self, column: Column) -> Any:
        """The least of a column's values, or None if it has none."""
        return self._aggregate("min", column)

    def max(self, column: Column) -> Any:
        """The greatest of a column's values, or None if it has none. NaN is above every number."""
        return self._aggregate("max", column)

    def batches(
        self,
        batch_rows: int | None = None,
        *,
        shuffle: bool | None = None,
        seed: int | None = None,
        share: tuple[int, int] | None = None,
        format: Format = "arrow",
    ) -> Iterator[Any]:
        """One pass over its rows, as `Dataset.batches`."""
        batching = check_batching(batch_rows, shuffle, seed, share)
        return in_format(self._batches(batching), format)

    def head(self, rows: int = 5) -> pa.Table:
        """The first rows. No more is decoded or computed than they need."""
        return self._narrowed(None, [], check_count(rows, "rows")).to_arrow()

    def to_arrow(self) -> pa.Table:
        """Every row, decoded. The table belongs to the caller and is not charged to the store."""
        core, rest = self._split()
        if rest is None:
            table = core._read_all()
        else:
            table = pa.Table.from_batches(list(core._passing(rest, self._columns)), core.schema)
        return _with_one_dictionary_each(table) if self._dictionaries else table

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        """Every row, as a data frame. The options are those of `pyarrow.Table.to_pandas`.

        Integers with nulls become doubles, as in pyarrow, unless that could round one. Then
        `integer_object_nulls=True` is the default, and they are Python ints. If no index was
        stored as a column, the rows of a filtered scan are numbered from 0.
        """
        is_filtered = self._has_filter() or self._partitions is not None
        table = self.to_arrow()
        is_filtered = is_filtered or table.num_rows == self._limit
        frame: pd.DataFrame = table_to_pandas(table, options, is_filtered=is_filtered)
        return frame

    def to_duckdb(
        self, connection: "duckdb.DuckDBPyConnection | None" = None
    ) -> "duckdb.DuckDBPyRelation":
        """A relation on the connection, or on DuckDB's default one.

        Each query is a new pass, which decodes only the columns and rows that DuckDB asks for.
        """
        return duckdb_table.relation(self, connection)

    def to_polars(self) -> "pl.LazyFrame":
        """A lazy frame.

        Each query is a new pass, which decodes only the columns and rows that Polars asks for.
        """
        return polars_table.lazy_frame(self)

    def __arrow_c_schema__(self) -> object:
        """Its columns, for any library that speaks Arrow."""
        return self._schema_capsule()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new pass. As the interface allows, the stored types are given whatever is requested."""
        core, rest = self._split()
        if rest is None:
            return core._export(None, None)
        batches = core._passing(rest, self._columns)
        return pa.RecordBatchReader.from_batches(core.schema, batches).__arrow_c_stream__()

    def _as_html(self, subject: object) -> str | None:
        """None if the dataset is gone, which the plain `repr` then says."""
        try:
            self._dataset._native.count([], 0, None)
        except (ClosedError, NotFoundError):
            return None
        rows = self.head(SHOWN_ROWS)
        return to_html(repr(subject), rows, self._dataset._native.column_sizes())

    def _count_if_stored(self) -> int | None:
        """None if counting would compute a partition."""
        blocks = self._dataset._native.blocks()
        chosen = blocks if self._partitions is None else [blocks[at] for at in self._partitions]
        return None if any(block["location"] == "absent" for block in chosen) else self.count()

    def _aggregate(self, function: str, column: Column) -> Any:
        name = native_name(check_column(column))
        extras = (False, self._limit, self._keeps_first_types)
        core, rest = self._split()
        if rest is None:
            with self._dataset._progress_line() as report:
                result = getattr(self._source(), function)(name, core._filter(), extras, report)
        else:
            core._columns, core._dictionaries = [name], False
            result = aggregate(function, core.schema, core._passing(rest, [name]))
        if result is None or isinstance(result, float):
            return result
        if self._limit is None and self._partitions is None:
            field = self._field(name)
        else:
            tested = [] if self._limit is None else core._filter()
            [field] = read_schema(self._source().schema([name], tested, extras))
        if type(result) is int and pa.types.is_integer(field.type) and not field.metadata:
            return result
        if function == "sum" and period_frequency(field) is not None:
            raise TypeMismatchError(f"column {column!r} holds periods, which have no sum")
        return from_native(result, field)


def _with_one_dictionary_each(table: pa.Table) -> pa.Table:
    """pyarrow cannot group or join by a column whose chunks have different dictionaries."""
    for position, column in enumerate(table.columns):
        is_coded = column.type == pa.dictionary(pa.int32(), pa.string())
        if is_coded and not any(chunk.dictionary.null_count for chunk in column.chunks):
            table = table.set_column(position, table.field(position), column.unify_dictionaries())
    return table
