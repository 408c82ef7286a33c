"""Reading rows and aggregates."""

import copy
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from colstash import _native
from colstash._arguments import check_count
from colstash._capsules import Stream, read_schema
from colstash._engines import duckdb_table, polars_table
from colstash._errors import InvalidArgumentError, NotFoundError, TypeMismatchError
from colstash._filters import (
    AnyFilter,
    Column,
    Conditions,
    NativeFilter,
    check_column,
    check_columns,
    native_name,
)
from colstash._native import Dataset as NativeDataset
from colstash._pandas import table_to_pandas
from colstash._progress import Reporter
from colstash._pushdown.aggregates import aggregate
from colstash._pushdown.columns import Columns
from colstash._pushdown.expressions import ExpressionFilter, Rest
from colstash._pushdown.logic import Condition
from colstash._values import from_native, period_frequency

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl


class Scannable(Protocol):
    """What a scan needs of its dataset."""

    @property
    def _native(self) -> NativeDataset: ...

    @property
    def name(self) -> str: ...

    def _progress_line(self) -> AbstractContextManager[Reporter | None]: ...


class Scan:
    """Some columns of the rows of a dataset that pass a filter.

    Made by `Dataset.scan`. It holds no data: pyarrow, Polars and DuckDB can open it any number of
    times, and nothing is decoded until they pull. It goes to worker processes as its dataset does.
    """

    _dataset: Scannable
    _columns: list[str] | None  # As the extension names them.
    _conditions: Conditions
    _expression: ExpressionFilter | None
    _pushed: tuple[Conditions, ...] = ()  # More that must hold, from an engine or the expression.
    _as_types: pa.Schema | None = None  # What an engine wants the dataset's columns decoded as.
    _partitions: list[int] | None
    _dictionaries: bool
    _limit: int | None
    # Made with a limit before the dataset's schema was known. Its types are then those of the
    # partitions that it needs, and must not change under an engine that has seen them.
    _keeps_first_types: bool
    _tallies: dict[int, _native.Tally]  # By process, since a fork may catch one in use.

    def __init__(self) -> None:
        raise TypeError("a Scan comes from Dataset.scan")

    @classmethod
    def _of(
        cls,
        dataset: Scannable,
        columns: Iterable[Column] | None,
        filter: AnyFilter | None,
        partitions: Iterable[int] | None = None,
        *,
        limit: int | None = None,
        dictionaries: bool = False,
    ) -> "Scan":
        if not isinstance(dictionaries, bool):
            raise InvalidArgumentError(f"dictionaries must be True or False, not {dictionaries!r}")
        scan = cls.__new__(cls)
        scan._dataset = dataset
        scan._columns = check_columns(columns)
        is_expression = isinstance(filter, pc.Expression)
        scan._conditions = Conditions(None if is_expression else filter)
        scan._expression = ExpressionFilter(filter) if is_expression else None
        scan._partitions = None if partitions is None else _check_partitions(partitions)
        scan._dictionaries = dictionaries
        scan._limit = None if limit is None else check_count(limit, "limit")
        scan._keeps_first_types = (
            limit is not None and not is_expression and not dataset._native.knows_schema()
        )
        scan._tallies = {}
        if partitions is not None:
            scan._source()  # Reports a bad partition now, where it was written.
        return scan

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tallies": {}}

    def __repr__(self) -> str:
        names = [_shown(name) for name in self._columns or ()]
        columns = "" if self._columns is None else f", columns {names}"
        where = f", where {self._expression or self._conditions!r}" if self._has_filter() else ""
        among = "" if self._partitions is None else f", partitions {reprlib.repr(self._partitions)}"
        limit = "" if self._limit is None else f", limit {self._limit}"
        return f"<colstash.Scan of {self._dataset.name!r}{among}{columns}{where}{limit}>"

    @property
    def schema(self) -> pa.Schema:
        """The columns that it yields."""
        return read_schema(self.__arrow_c_schema__())

    def stats(self) -> dict[str, int]:
        """`chunks_read`, `chunks_skipped` and `rows`, for the pass that was pulled last."""
        return self._tally().read()

    def count(self) -> int:
        """The number of rows that pass the filter, or the limit if that is fewer."""
        core, rest = self._split()
        if rest is not None:
            return sum(batch.num_rows for batch in core._passing(rest, [], 0))
        with self._dataset._progress_line() as report:
            return self._source().count(core._filter(), self._limit, report)

    def sum(self, column: Column) -> Any:
        """The sum of a column's values, or None if it has none. Only floats are rounded."""
        return self._aggregate("sum", column)

    def min(self, column: Column) -> Any:
        """The least of a column's values, or None if it has none."""
        return self._aggregate("min", column)

    def max(self, column: Column) -> Any:
        """The greatest of a column's values, or None if it has none. NaN is above every number."""
        return self._aggregate("max", column)

    def batches(self, batch_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        """One pass, in order, as batches of at most `batch_rows`. By default a chunk is a batch."""
        most = 0 if batch_rows is None else check_count(batch_rows, "batch_rows", least=1)
        core, rest = self._split()
        return iter(core._open(most)) if rest is None else core._passing(rest, self._columns, most)

    def head(self, rows: int = 5) -> pa.Table:
        """The first rows. No more is decoded or computed than they need."""
        return self._narrowed(None, [], check_count(rows, "rows")).to_arrow()

    def to_arrow(self) -> pa.Table:
        """Every row, decoded. The table belongs to the caller and is not charged to the store."""
        core, rest = self._split()
        if rest is None:
            return core._open(0).read_all()
        return pa.Table.from_batches(list(core._passing(rest, self._columns, 0)), core.schema)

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
        core, _ = self._split()
        return self._source().schema(self._columns, core._filter(), self._extras(), self._as())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new pass. As the interface allows, the stored types are given whatever is requested."""
        core, rest = self._split()
        if rest is None:
            return core._export(0, None)
        batches = core._passing(rest, self._columns, 0)
        return pa.RecordBatchReader.from_batches(core.schema, batches).__arrow_c_stream__()

    def _check(self) -> None:
        """Raises what a pass would about its columns and filter, and reads nothing."""
        self._source().schema(self._columns, self._split()[0]._filter(), (False, None, False))

    def _has_filter(self) -> bool:
        return bool(self._conditions.native) or self._expression is not None

    def _copy(self) -> "Scan":
        """Its passes count in this scan's `stats`."""
        scan = copy.copy(self)
        scan._tallies = self._tallies
        return scan

    def _narrowed(
        self, names: list[str] | None, conditions: list[Condition], limit: int | None = None
    ) -> "Scan":
        """Some of its columns, of the first rows that pass conditions made by `_testable`."""
        scan = self._copy()
        if names is not None:
            chosen = {_shown(name): name for name in self._columns or ()}
            scan._columns = [chosen.get(name) or native_name((name,)) for name in names]
        if conditions:
            scan._pushed = (*self._pushed, Conditions(conditions))
        if limit is not None:
            scan._limit = limit if self._limit is None else min(limit, self._limit)
        return scan

    def _split(self) -> tuple["Scan", Rest | None]:
        """The scan for the core to run, and what pyarrow must then test, before the limit."""
        if self._expression is None:
            return self, None
        try:
            conditions, rest = self._expression.split(Columns(_whole_schema(self._source())))
        except NotFoundError:  # The field may be in a partition that was not chosen.
            conditions, rest = self._expression.split(Columns(_whole_schema(self._dataset._native)))
        core = self._narrowed(None, conditions)
        core._expression = None
        return core, rest

    def _passing(
        self, rest: Rest, columns: list[str] | None, batch_rows: int
    ) -> Iterator[pa.RecordBatch]:
        wider = self._copy()
        wider._columns, wider._limit = rest.columns_to_read(columns), None
        return rest.filter(wider._open(batch_rows), columns, self._limit)

    def _testable(self) -> Columns:
        """Its columns. A condition would come before a limit, so with one none can be tested."""
        if self._limit is not None:
            return Columns(self.schema, {})
        if self._columns is None:
            return Columns(self.schema)
        own = set(_whole_schema(self._source()).names)
        paths = {_shown(name): _path(name, own) for name in self._columns}
        return Columns(self.schema, paths)

    def _retyped(self, choose: Callable[[pa.DataType], pa.DataType], *, coded: bool) -> "Scan":
        """The same values, decoded as other types. If `coded`, those may be dictionaries."""
        if self._keeps_first_types or not self._dataset._native.knows_schema():
            return self
        stored = _whole_schema(self._source())
        fields = [
            field
            if field.metadata and b"ARROW:extension:name" in field.metadata
            else field.with_type(choose(field.type)).with_nullable(True)
            for field in _whole_schema(self._source(), dictionaries=coded or self._dictionaries)
        ]
        scan = self._copy()
        if len(set(stored.names)) == len(stored) and [f.type for f in fields] != stored.types:
            scan._as_types, scan._dictionaries = pa.schema(fields), False
        return scan

    def _count_if_stored(self) -> int | None:
        """None if counting would compute a partition."""
        blocks = self._dataset._native.blocks()
        chosen = blocks if self._partitions is None else [blocks[at] for at in self._partitions]
        return None if any(block["location"] == "absent" for block in chosen) else self.count()

    def _source(self) -> NativeDataset:
        whole = self._dataset._native
        return whole if self._partitions is None else whole.with_partitions(self._partitions)

    def _tally(self) -> _native.Tally:
        return self._tallies.setdefault(os.getpid(), _native.Tally())

    def _filter(self) -> NativeFilter:
        if tested := list(self._conditions.to_check):
            self._conditions.check(
                read_schema(self._source().schema(tested, [], (False, None, False)))
            )
        return [part for each in (self._conditions, *self._pushed) for part in each.native]

    def _as(self) -> object:
        return None if self._as_types is None else self._as_types.__arrow_c_schema__()

    def _extras(self) -> tuple[bool, int | None, bool]:
        return self._dictionaries, self._limit, self._keeps_first_types

    def _export(self, batch_rows: int, failure: _native.Failure | None) -> object:
        return self._source().scan(
            self._columns,
            self._filter(),
            self._extras(),
            batch_rows,
            self._tally(),
            failure,
            self._dataset,
            self._as(),
        )

    def _open(self, batch_rows: int) -> Stream:
        failure = _native.Failure()
        return Stream(self._export(batch_rows, failure), failure)

    def _aggregate(self, function: str, column: Column) -> Any:
        name = native_name(check_column(column))
        extras = (False, self._limit, self._keeps_first_types)
        core, rest = self._split()
        if rest is None:
            with self._dataset._progress_line() as report:
                result = getattr(self._source(), function)(name, core._filter(), extras, report)
        else:
            core._columns, core._dictionaries = [name], False
            result = aggregate(function, core.schema, core._passing(rest, [name], 0))
        if result is None or isinstance(result, float):
            return result
        tested = [] if self._limit is None else core._filter()
        [field] = read_schema(self._source().schema([name], tested, extras))
        if function == "sum" and period_frequency(field) is not None:
            raise TypeMismatchError(f"column {column!r} holds periods, which have no sum")
        return from_native(result, field)


def _shown(name: str) -> str:
    """What a column that the extension names so is called in a scan's schema."""
    return name.removeprefix("\0").replace("\0", ".")


def _path(name: str, columns: set[str]) -> tuple[str, ...]:
    """The column or field that the extension takes such a name for."""
    if name.startswith("\0"):
        return tuple(name.split("\0")[1:])
    return (name,) if name in columns else tuple(name.split("."))


def _whole_schema(dataset: NativeDataset, *, dictionaries: bool = False) -> pa.Schema:
    return read_schema(dataset.schema(None, [], (dictionaries, None, False)))


def _check_partitions(partitions: Iterable[int]) -> list[int]:
    if isinstance(partitions, str | bytes) or not isinstance(partitions, Iterable):
        raise InvalidArgumentError(f"partitions must be a list of numbers, not {partitions!r}")
    return [check_count(partition, "a partition") for partition in partitions]
