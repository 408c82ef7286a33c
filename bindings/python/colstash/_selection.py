"""Which rows and columns a scan reads, and how a pass over them is asked of the core."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from colstash import _native
from colstash._arguments import check_count
from colstash._batches import Batching, masks_of
from colstash._capsules import Stream, read_batches, read_schema
from colstash._column_names import Chosen, path_of, shown
from colstash._errors import InvalidArgumentError, NotFoundError
from colstash._filters import (
    NO_CONDITIONS,
    AnyFilter,
    Column,
    Conditions,
    NativeFilter,
    check_columns,
    native_name,
)
from colstash._handles import Handles
from colstash._later_filter import LaterFilter
from colstash._native import Dataset as NativeDataset
from colstash._progress import Reporter
from colstash._pushdown.columns import Columns
from colstash._pushdown.expressions import ExpressionFilter, Rest
from colstash._pushdown.logic import Condition

if TYPE_CHECKING:
    from typing_extensions import Self


class Scannable(Protocol):
    """What a scan needs of its dataset."""

    _handles: Handles

    @property
    def _native(self) -> NativeDataset: ...

    @property
    def name(self) -> str: ...

    def _progress_line(self) -> AbstractContextManager[Reporter | None]: ...


class Selection:
    """The part of a `Scan` that its users do not see."""

    _dataset: Scannable
    _columns: list[str] | None  # As the extension names them.
    _conditions: Conditions
    _checked: Conditions = NO_CONDITIONS  # Those that are known to suit the types for good.
    _expression: ExpressionFilter | None
    _pushed: tuple[Conditions, ...] = ()  # More that must hold, from an engine or the expression.
    _as_types: pa.Schema | None = None  # What an engine wants the dataset's columns decoded as.
    _partitions: list[int] | None
    _dictionaries: bool
    _most_rows: int | None  # The limit, as it was given.
    _later: LaterFilter | None = None
    # Made with a limit before the dataset's schema was known. Its types are then those of the
    # partitions that it needs, and must not change under an engine that has seen them.
    _keeps_first_types: bool
    _tallies: dict[int, _native.Tally]  # By process, since a fork may catch one in use.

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
    ) -> "Self":
        if not isinstance(dictionaries, bool):
            raise InvalidArgumentError(f"dictionaries must be True or False, not {dictionaries!r}")
        scan = cls.__new__(cls)
        scan._dataset = dataset
        scan._columns = check_columns(columns)
        is_expression = isinstance(filter, pc.Expression)
        scan._conditions = NO_CONDITIONS if filter is None or is_expression else Conditions(filter)
        scan._expression = ExpressionFilter(filter) if is_expression else None
        scan._partitions = None if partitions is None else _check_partitions(partitions)
        scan._dictionaries = dictionaries
        scan._most_rows = None if limit is None else check_count(limit, "limit")
        scan._keeps_first_types = (
            limit is not None and not is_expression and not dataset._native.knows_schema()
        )
        scan._tallies = {}
        if partitions is not None:
            scan._source()  # Reports a bad partition now, where it was written.
        return scan

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tallies": {}}

    @property
    def _limit(self) -> int | None:
        """The most rows to take of those that pass every filter. Finding it may take a pass."""
        if self._most_rows is None or self._later is None:
            return self._most_rows
        return min(self._most_rows, self._later.rows(self._dataset._native.partitions()))

    def _within(
        self, columns: Iterable[Column] | None, filter: AnyFilter | None, limit: int | None
    ) -> "Self":
        """Some of its columns, of the first of its rows that pass a filter."""
        more = self._of(self._dataset, None, filter, limit=limit)
        scan = self._narrowed(None, [], more._most_rows)
        scan._tallies = {}
        if columns is not None:
            columns = list(columns) if isinstance(columns, Iterator) else columns
            scan._columns = check_columns(columns)
        if self._columns is not None:
            chosen = Chosen(self._columns, lambda: self._stored_schema().names)
            more._conditions = more._conditions.renamed(chosen.in_dataset)
            if more._expression is not None:
                expression = chosen.expression_in_dataset(more._expression.expression)
                more._expression = ExpressionFilter(expression)
            if columns is not None:
                scan._columns = check_columns(map(chosen.in_dataset, columns))
        scan._add_filter(more)
        if self._most_rows is not None and more._has_filter():
            scan._later = LaterFilter(self, more._conditions, more._expression)
        scan._keeps_first_types = scan._expression is None and (
            self._keeps_first_types or more._keeps_first_types
        )
        return scan

    def _add_filter(self, other: "Selection") -> None:
        self._conditions = self._conditions.joined(other._conditions)
        if self._expression is None or other._expression is None:
            self._expression = self._expression or other._expression
        else:
            both = self._expression.expression & other._expression.expression
            self._expression = ExpressionFilter(both)

    def _schema(self) -> pa.Schema:
        return read_schema(self._schema_capsule())

    def _schema_capsule(self) -> object:
        core, _ = self._split()
        if (
            self._later is not None
            and self._dataset._native.knows_schema()
            and not self._keeps_first_types
        ):
            core = core._copy()
            core._later = None  # The types do not depend on it.
        return self._source().schema(self._columns, core._filter(), core._extras(), self._as())

    def _stored_schema(self) -> pa.Schema:
        return _whole_schema(self._source())

    def _batches_of(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """Its rows, with any of the dataset's columns, in their stored types."""
        scan = self._copy()
        scan._columns, scan._dictionaries, scan._tallies = columns, False, {}
        return scan._batches()

    def _batches(self, batching: Batching | None = None) -> Iterator[pa.RecordBatch]:
        core, rest = self._split()
        if rest is None:
            return iter(core._open(batching))
        if batching is None:
            return core._passing(rest, self._columns)
        # The core must know which rows pass before it cuts and places them.
        core._most_rows = None
        masks = masks_of(rest, core._batches_of(rest.tested.names), self._limit)
        return iter(core._open(batching._replace(masks=masks)))

    def _check(self) -> None:
        """Raises what a pass would about its columns and filter, and reads nothing."""
        self._source().check_scan(self._columns or [], self._split()[0]._filter())

    def _has_filter(self) -> bool:
        return bool(self._conditions.native) or self._expression is not None

    def _copy(self) -> "Self":
        """Its passes count in this scan's `stats`."""
        scan = copy.copy(self)
        scan._tallies = self._tallies
        return scan

    def _narrowed(
        self, names: list[str] | None, conditions: list[Condition], limit: int | None = None
    ) -> "Self":
        """Some of its columns, of the first rows that pass conditions made by `_testable`."""
        scan = self._copy()
        if names is not None:
            chosen = {shown(name): name for name in self._columns or ()}
            scan._columns = [chosen.get(name) or native_name((name,)) for name in names]
        if conditions:
            scan._pushed = (*self._pushed, Conditions(conditions))
        if limit is not None:
            scan._most_rows = limit if self._most_rows is None else min(limit, self._most_rows)
        return scan

    def _split(self) -> tuple["Self", Rest | None]:
        """The scan for the core to run, and what pyarrow must then test, before the limit."""
        if self._expression is None:
            return self, None
        try:
            conditions, rest = self._expression.for_dataset(self._stored_schema())
        except NotFoundError:  # The field may be in a partition that was not chosen.
            conditions, rest = self._expression.for_dataset(_whole_schema(self._dataset._native))
        core = self._copy()
        core._expression, core._pushed = None, (*self._pushed, conditions)
        return core, rest

    def _passing(self, rest: Rest, columns: list[str] | None) -> Iterator[pa.RecordBatch]:
        wider = self._copy()
        wider._columns, wider._most_rows = rest.columns_to_read(columns), None
        return rest.filter(wider._open(), columns, self._limit)

    def _testable(self) -> Columns:
        """Its columns. A condition would come before a limit, so with one none can be tested."""
        if self._most_rows is not None:
            return Columns(self._schema(), {})
        if self._columns is None:
            return Columns(self._schema())
        own = self._stored_schema().names
        paths = {shown(name): path_of(name, lambda: own) for name in self._columns}
        return Columns(self._schema(), paths)

    def _retyped(self, choose: Callable[[pa.DataType], pa.DataType], *, coded: bool) -> "Self":
        """The same values, decoded as other types. If `coded`, those may be dictionaries."""
        if self._keeps_first_types:
            return self
        stored = self._stored_schema()
        scan = self._copy()
        if len(set(stored.names)) < len(stored):
            return scan
        if not self._dataset._native.knows_schema():  # Other partitions could yet widen it.
            scan._as_types, scan._keeps_first_types = stored, True
            return scan
        fields = [
            field
            if field.metadata and b"ARROW:extension:name" in field.metadata
            else field.with_type(choose(field.type)).with_nullable(True)
            for field in _whole_schema(self._source(), dictionaries=coded or self._dictionaries)
        ]
        if [field.type for field in fields] != stored.types:
            scan._as_types, scan._dictionaries = pa.schema(fields), False
        return scan

    def _source(self) -> NativeDataset:
        whole = self._dataset._native
        return whole if self._partitions is None else whole.with_partitions(self._partitions)

    def _tally(self) -> _native.Tally:
        return self._tallies.setdefault(os.getpid(), _native.Tally())

    def _filter(self) -> NativeFilter:
        if self._conditions.to_check and self._checked is not self._conditions:
            self._check_operands()
        if not self._pushed:
            return self._conditions.native
        return [part for each in (self._conditions, *self._pushed) for part in each.native]

    def _check_operands(self) -> None:
        tested = list(self._conditions.to_check)
        if self._partitions is None and self._dataset._native.knows_schema():
            self._conditions.check([self._field(name) for name in tested])
            self._checked = self._conditions
        else:
            schema = self._source().schema(tested, [], (False, None, False))
            self._conditions.check(read_schema(schema))

    def _field(self, name: str) -> pa.Field:
        """For once the types are settled. Looking it up can take longer than a small scan."""
        known = self._dataset._handles.fields
        if name not in known:
            [known[name]] = read_schema(self._source().schema([name], [], (False, None, False)))
        return known[name]

    def _as(self) -> object:
        return None if self._as_types is None else self._as_types.__arrow_c_schema__()

    def _extras(self) -> tuple[bool, int | None, bool]:
        return self._dictionaries, self._limit, self._keeps_first_types

    def _export(self, batching: Batching | None, failure: _native.Failure | None) -> object:
        return self._source().scan(
            self._columns,
            self._filter(),
            self._extras(),
            batching,
            self._tally(),
            failure,
            self._dataset,
            self._as(),
        )

    def _open(self, batching: Batching | None = None) -> Stream:
        failure = _native.Failure()
        return Stream(self._export(batching, failure), failure)

    def _read_all(self) -> pa.Table:
        handles = self._dataset._handles
        known, schema = handles.last_schema
        other_schema, key, batches = self._source().read_all(
            self._columns, self._filter(), self._extras(), self._tally(), known, self._as()
        )
        if other_schema is not None:
            schema = read_schema(other_schema)
            handles.last_schema = key, schema
        return read_batches(batches, schema)


def _whole_schema(dataset: NativeDataset, *, dictionaries: bool = False) -> pa.Schema:
    return read_schema(dataset.schema(None, [], (dictionaries, None, False)))


def _check_partitions(partitions: Iterable[int]) -> list[int]:
    if isinstance(partitions, str | bytes) or not isinstance(partitions, Iterable):
        raise InvalidArgumentError(f"partitions must be a list of numbers, not {partitions!r}")
    return [check_count(partition, "a partition") for partition in partitions]
