"""Filters as users write them, translated for the extension."""

import reprlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from colstash._arguments import check_text
from colstash._conversion import UTC_NAMES, is_text
from colstash._errors import InvalidArgumentError, LimitExceededError, TypeMismatchError
from colstash._native import MOST_TESTS, check_op
from colstash._values import (
    NativeValue,
    is_instant,
    is_period,
    is_uuid,
    period_frequency,
    stored_type,
    to_native,
    unwrap,
)


class _Expression(Protocol):
    """A `pyarrow.compute.Expression`. pyarrow ships no types, so that name would admit anything."""

    def is_nan(self) -> Any: ...

    def isin(self, values: Any, /) -> Any: ...


Filter: TypeAlias = Iterable[tuple[Any, ...] | list[Any]]
AnyFilter: TypeAlias = Filter | _Expression
Column: TypeAlias = str | tuple[str, ...]
NativeFilter: TypeAlias = list[tuple[str, str, list[NativeValue]] | tuple[str, int]]

_NULL_TESTS = ("is_null", "is_not_null")
_LIST_TESTS = ("in", "not in")
_JOINS = ("and", "or", "not")
_TEXT = pa.string()
_COMPARISONS = frozenset(("==", "!=", "<", "<=", ">", ">="))


class _Test(NamedTuple):
    column: Column
    op: str
    values: list[Any]


class _Join(NamedTuple):
    """Stands before its conditions, in a flat list that no depth of nesting makes recursive."""

    op: str
    size: int


class Conditions:
    """A checked filter, which no longer depends on the caller's lists."""

    def __init__(self, filter: AnyFilter | None) -> None:
        if filter is not None and (isinstance(filter, str) or not isinstance(filter, Iterable)):
            raise _malformed(filter)
        parts: list[_Test | _Join] = []
        for condition in () if filter is None else filter:
            if _is_comparison(condition):
                column, op, value = condition
                parts.append(_Test(_check_name(column), op, [unwrap(value)]))
            else:
                parts += _flat(condition)
        self._take(parts)

    def _take(self, parts: list[_Test | _Join]) -> "Conditions":
        self._parts = parts
        self.native: NativeFilter = []
        # The operands that `check` looks at, by the extension's names for their columns.
        self.to_check: dict[str, list[Any]] = {}
        for part in parts:
            if isinstance(part, _Join):
                self.native.append((part.op, part.size))
                continue
            column, op, values = part
            name = native_name(column)
            self.native.append((name, op, _operands(column, values)))
            if any(map(_has_hidden_meaning, _one_of_each_type(values))):
                self.to_check.setdefault(name, []).extend(values)
        return self

    def joined(self, other: "Conditions") -> "Conditions":
        """Those of both."""
        return Conditions(None)._take(self._parts + other._parts)

    def renamed(self, rename: Callable[[Column], Column]) -> "Conditions":
        """The same tests, of other columns."""
        parts = [
            part._replace(column=rename(part.column)) if isinstance(part, _Test) else part
            for part in self._parts
        ]
        return Conditions(None)._take(parts)

    def __repr__(self) -> str:
        words = []
        joins = [_Join("and", -1)]  # Each with the number of conditions that it still awaits.
        for part in self._parts:
            if isinstance(part, _Join) and part.size:
                words.append("not (" if part.op == "not" else "(")
                joins.append(part)
                continue
            words.append(_describe(*part) if isinstance(part, _Test) else str(part.op == "and"))
            while joins[-1].size == 1:
                joins.pop()
                words.append(")")
            joins[-1] = _Join(joins[-1].op, joins[-1].size - 1)
            words.append(f" {joins[-1].op} ")
        return "".join(words[:-1])

    def check(self, fields: Iterable[pa.Field]) -> None:
        """Refuses comparisons that the extension would make, but not as they were meant.

        `fields` are those of a scan of the columns in `to_check`.
        """
        for field, values in zip(fields, self.to_check.values(), strict=True):
            if field.type == _TEXT and all(type(value) is str for value in values):
                continue
            _check_time_zones(field.name, stored_type(field.type), values)
            _check_uuids(field.name, field.type, values)
            _check_periods(field, values)


def check_column(column: object) -> Column:
    """A name, or a tuple of the names that lead to a field of a column's records."""
    if isinstance(column, tuple) and column:
        return tuple(map(_check_name, column))
    return _check_name(column)


def _check_name(name: object) -> str:
    text = check_text(name, "a column")
    if "\0" in text:
        raise InvalidArgumentError(f"a column's name cannot hold a zero byte: {text!r}")
    return text


def check_columns(columns: Iterable[Column] | None) -> list[str] | None:
    """As the extension names them."""
    if columns is not None and (isinstance(columns, str) or not isinstance(columns, Iterable)):
        raise InvalidArgumentError(f"columns must be a list of names, not {columns!r}")
    return None if columns is None else [native_name(check_column(column)) for column in columns]


def native_name(column: Column) -> str:
    return column if isinstance(column, str) else "".join("\0" + step for step in column)


def _dotted(column: Column) -> str:
    return column if isinstance(column, str) else ".".join(column)


def _one_of_each_type(values: list[Any]) -> Iterable[Any]:
    return values if len(values) < 3 else {type(value): value for value in values}.values()


def _has_hidden_meaning(value: object) -> bool:
    """Whether an operand means something that the extension cannot see."""
    if type(value) in (int, float):
        return False
    return isinstance(value, str | uuid.UUID) or is_instant(value) or is_period(value)


def _is_comparison(condition: object) -> bool:
    """Whether it is of the commonest kind, which needs no taking apart."""
    return (
        type(condition) is tuple
        and len(condition) == 3
        and type(condition[0]) is str
        and type(condition[1]) is str
        and condition[1] in _COMPARISONS
    )


def _check_time_zones(column: str, kind: pa.DataType, values: list[Any]) -> None:
    if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return
    zone = getattr(kind, "tz", None)
    for value in filter(is_instant, values):
        if isinstance(value, pa.TimestampScalar):
            aware = value.type.tz is not None
        else:
            aware = getattr(value, "tzinfo", None) is not None
        if aware != (zone is not None) and zone not in UTC_NAMES:
            raise TypeMismatchError(
                f"column {column!r} is {kind}, and {_show(value)} has {'a' if aware else 'no'} "
                f"time zone; give a datetime with{'out' * aware} one"
            )


def _check_uuids(column: str, kind: pa.DataType, values: list[Any]) -> None:
    """A UUID and its text have different bytes, so neither would ever match the other."""
    if is_uuid(kind) and any(isinstance(value, str) for value in values):
        raise TypeMismatchError(f"column {column!r} holds UUIDs; give uuid.UUID(text), not text")
    if is_text(stored_type(kind)) and any(isinstance(value, uuid.UUID) for value in values):
        raise TypeMismatchError(f"column {column!r} holds text; give str(value), not a UUID")


def _check_periods(field: pa.Field, values: list[Any]) -> None:
    """Periods compare by their ordinals, which mean something else at each frequency."""
    for value in filter(is_period, values):
        if not pa.types.is_null(field.type) and period_frequency(field) != value.freqstr:
            raise TypeMismatchError(
                f"column {field.name!r} does not hold periods of the frequency of {value!r}"
            )


def _show(value: object) -> str:
    """As `repr`, which fails for a pyarrow scalar that Python's classes cannot hold."""
    return f"{value.value} as {value.type}" if isinstance(value, pa.Scalar) else repr(value)


def _describe(column: Column, op: str, values: list[Any]) -> str:
    operands = reprlib.repr(values) if op in _LIST_TESTS else " and ".join(map(_show, values))
    return f"{_dotted(column)} {op} {operands}".rstrip()


def _malformed(found: object) -> InvalidArgumentError:
    if isinstance(found, pc.Expression):
        return InvalidArgumentError("give an expression by itself, not in a list; join them with &")
    try:
        shown = repr(found)
    except RecursionError:
        shown = reprlib.repr(found)
    return InvalidArgumentError(
        "a filter is a list of conditions, such as [('delay', '>', 60), ('tail', 'is_null')], "
        f"but this one has {shown}"
    )


def _flat(condition: Any) -> Iterator[_Test | _Join]:
    """A condition and all that is within it, each join first."""
    pending = [(condition, 0)]
    around: dict[int, object] = {}  # The joins around the present condition, by their ids.
    tests = 0
    while pending:
        condition, depth = pending.pop()
        if not isinstance(condition, tuple | list) or len(condition) not in (2, 3):
            raise _malformed(condition)
        members = _joined(condition)
        yield _split(condition) if members is None else _Join(condition[0], len(members))
        if members:
            while len(around) > depth:
                around.popitem()
            if id(condition) in around:
                raise InvalidArgumentError("a condition holds itself")
            around[id(condition)] = condition
            pending += [(member, depth + 1) for member in reversed(members)]
        elif (tests := tests + 1) > MOST_TESTS:  # A list that is used twice doubles them.
            raise LimitExceededError(f"a condition has more than {MOST_TESTS} tests")


def _joined(condition: tuple[Any, ...] | list[Any]) -> list[Any] | None:
    """The conditions of an "and", an "or" or a "not"; or None for a test."""
    op, within, *rest = condition
    if not isinstance(op, str) or op not in _JOINS or isinstance(within, str):
        return None
    if rest or not isinstance(within, Iterable):
        raise _malformed(condition)
    return [within] if op == "not" else list(within)


def _split(condition: tuple[Any, ...] | list[Any]) -> _Test:
    column, op, *values = condition
    if not isinstance(column, str | tuple) or not isinstance(op, str):
        raise _malformed(condition)
    column = check_column(column)
    check_op(check_text(op, "an operator"))
    if op in _NULL_TESTS:
        values = [value for value in values if value is not None]
    elif not values:
        raise _malformed(condition)
    elif op in _LIST_TESTS or op == "between":
        values = _members(_dotted(column), op, values[0])
    return _Test(column, op, [unwrap(value) for value in values])


def _members(column: str, op: str, operand: Any) -> list[Any]:
    """The values of an operator that takes several."""
    # Iterating a frame gives its columns or their names, and never its values.
    is_flat = not hasattr(type(operand), "columns") and getattr(operand, "ndim", 1) == 1
    is_string = isinstance(operand, str | bytes | bytearray | memoryview)
    is_unordered_pair = op == "between" and isinstance(operand, set | frozenset)
    if is_string or is_unordered_pair or not is_flat or not isinstance(operand, Iterable):
        wanted = "a pair" if op == "between" else "a list"
        raise InvalidArgumentError(f"{op!r} on column {column!r} needs {wanted} of values")
    return list(_exact_iterable(operand))


def _exact_iterable(values: Any) -> Any:
    """The iterator of a Polars series drops nanoseconds."""
    is_polars = type(values).__module__.startswith("polars.")
    return values.to_arrow() if is_polars and values.dtype.is_temporal() else values


def _operands(column: Column, values: list[Any]) -> list[NativeValue]:
    operands = []
    for value in values:
        try:
            operands.append(to_native(value))
        except (ValueError, TypeError) as error:
            raise TypeMismatchError(
                f"cannot compare column {_dotted(column)!r} with {_show(value)}: {error}"
            ) from None
    return operands


NO_CONDITIONS = Conditions(None)
