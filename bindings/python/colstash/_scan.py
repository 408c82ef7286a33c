"""Reading rows and aggregates."""

import copy
import os
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from colstash import _native
from colstash._arguments import check_count
from colstash._capsules import Stream, read_schema
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._filters import (
    Column,
    Conditions,
    Filter,
    NativeFilter,
    check_column,
    check_columns,
    native_name,
)
from colstash._native import Dataset as NativeDataset
from colstash._pandas import table_to_pandas
from colstash._progress import Reporter
from colstash._values import from_native, period_frequency

if TYPE_CHECKING:
    import pandas as pd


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
        filter: Filter | None,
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
        scan._conditions = Conditions(filter)
        scan._partitions = None if partitions is None else _check_partitions(partitions)
        scan._dictionaries = dictionaries
        scan._limit = None if limit is None else check_count(limit, "limit")
        scan._keeps_first_types = limit is not None and not dataset._native.knows_schema()
        scan._tallies = {}
        if partitions is not None:
            scan._source()  # Reports a bad partition now, where it was written.
        return scan

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tallies": {}}

    def __repr__(self) -> str:
        names = [name.removeprefix("\0").replace("\0", ".") for name in self._columns or ()]
        columns = "" if self._columns is None else f", columns {names}"
        where = f", where {self._conditions!r}" if self._conditions.native else ""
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
        with self._dataset._progress_line() as report:
            return self._source().count(self._filter(), self._limit, report)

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
        return iter(self._open(most))

    def head(self, rows: int = 5) -> pa.Table:
        """The first rows. No more is decoded or computed than they need."""
        wanted = check_count(rows, "rows")
        first = copy.copy(self)
        first._limit = wanted if self._limit is None else min(wanted, self._limit)
        first._tallies = self._tallies
        return first.to_arrow()

    def to_arrow(self) -> pa.Table:
        """Every row, decoded. The table belongs to the caller and is not charged to the store."""
        return self._open(0).read_all()

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        """Every row, as a data frame. The options are those of `pyarrow.Table.to_pandas`.

        Integers with nulls become doubles, as in pyarrow, unless that could round one. Then
        `integer_object_nulls=True` is the default, and they are Python ints. If no index was
        stored as a column, the rows of a filtered scan are numbered from 0.
        """
        is_filtered = bool(self._conditions.native) or self._partitions is not None
        table = self.to_arrow()
        is_filtered = is_filtered or table.num_rows == self._limit
        frame: pd.DataFrame = table_to_pandas(table, options, is_filtered=is_filtered)
        return frame

    def __arrow_c_schema__(self) -> object:
        """Its columns, for any library that speaks Arrow."""
        return self._source().schema(self._columns, self._filter(), self._extras())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new pass. As the interface allows, the stored types are given whatever is requested."""
        return self._export(0, None)

    def _check(self) -> None:
        """Raises what a pass would about its columns and filter, and reads nothing."""
        self._source().schema(self._columns, self._filter(), (False, None, False))

    def _source(self) -> NativeDataset:
        whole = self._dataset._native
        return whole if self._partitions is None else whole.with_partitions(self._partitions)

    def _tally(self) -> _native.Tally:
        return self._tallies.setdefault(os.getpid(), _native.Tally())

    def _filter(self) -> NativeFilter:
        if tested := self._conditions.to_check:
            self._conditions.check(
                read_schema(self._source().schema(tested, [], (False, None, False)))
            )
        return self._conditions.native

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
        )

    def _open(self, batch_rows: int) -> Stream:
        failure = _native.Failure()
        return Stream(self._export(batch_rows, failure), failure)

    def _aggregate(self, function: str, column: Column) -> Any:
        name = native_name(check_column(column))
        extras = (False, self._limit, self._keeps_first_types)
        with self._dataset._progress_line() as report:
            result = getattr(self._source(), function)(name, self._filter(), extras, report)
        if result is None or isinstance(result, float):
            return result
        tested = [] if self._limit is None else self._filter()
        [field] = read_schema(self._source().schema([name], tested, extras))
        if function == "sum" and period_frequency(field) is not None:
            raise TypeMismatchError(f"column {column!r} holds periods, which have no sum")
        return from_native(result, field)


def _check_partitions(partitions: Iterable[int]) -> list[int]:
    if isinstance(partitions, str | bytes) or not isinstance(partitions, Iterable):
        raise InvalidArgumentError(f"partitions must be a list of numbers, not {partitions!r}")
    return [check_count(partition, "a partition") for partition in partitions]
