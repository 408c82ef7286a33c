"""Filters as users write them, translated for the extension."""

import datetime as dt
import reprlib
from collections.abc import Iterable
from typing import Any, TypeAlias

import pyarrow as pa

from colstash._arguments import check_text
from colstash._conversion import UTC_NAMES
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._native import check_op
from colstash._values import NativeValue, stored_type, to_native, unwrap

Filter: TypeAlias = Iterable[tuple[Any, ...] | list[Any]]
NativeFilter: TypeAlias = list[tuple[str, str, list[NativeValue]]]

_NULL_TESTS = ("is_null", "is_not_null")


class Conditions:
    """A checked filter, which no longer depends on the caller's lists."""

    def __init__(self, filter: Filter | None) -> None:
        if filter is not None and (isinstance(filter, str) or not isinstance(filter, Iterable)):
            raise _malformed(filter)
        self._parts = [_split(condition) for condition in (() if filter is None else filter)]
        self.native: NativeFilter = [
            (column, op, [_operand(column, value) for value in values])
            for column, op, values in self._parts
        ]

    def __repr__(self) -> str:
        return " and ".join(_describe(*part) for part in self._parts)

    def has_instants(self) -> bool:
        return any(_is_instant(value) for _, _, values in self._parts for value in values)

    def check_time_zones(self, schema: pa.Schema) -> None:
        """Refuses to compare times when it would have to guess the zone of one of them."""
        for column, _, values in self._parts:
            kind = _column_type(schema, column)
            if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
                continue
            zone = getattr(kind, "tz", None)
            for value in filter(_is_instant, values):
                aware = getattr(value, "tzinfo", None) is not None
                if aware != (zone is not None) and zone not in UTC_NAMES:
                    raise TypeMismatchError(
                        f"column {column!r} is {kind}, and {value!r} has {'a' if aware else 'no'} "
                        f"time zone; give a datetime with{'out' * aware} one"
                    )


def _describe(column: str, op: str, values: list[Any]) -> str:
    operands = [reprlib.repr(values)] if op == "in" else map(repr, values)
    return " ".join([column, op, *operands])


def _column_type(schema: pa.Schema, name: str) -> pa.DataType:
    """The type of a column's values. Null for an unknown name, which the extension reports."""
    indices = schema.get_all_field_indices(name)
    return stored_type(schema.field(indices[0]).type) if indices else pa.null()


def _is_instant(value: object) -> bool:
    return isinstance(value, dt.date) or type(value).__name__ == "datetime64"


def _malformed(found: object) -> InvalidArgumentError:
    return InvalidArgumentError(
        "a filter is a list of conditions, such as [('delay', '>', 60), ('tail', 'is_null')], "
        f"but this one has {found!r}"
    )


def _split(condition: Any) -> tuple[str, str, list[Any]]:
    if not isinstance(condition, tuple | list) or len(condition) not in (2, 3):
        raise _malformed(condition)
    column, op, *values = condition
    if not isinstance(column, str) or not isinstance(op, str):
        raise _malformed(condition)
    check_op(check_text(op, "an operator"))
    if op in _NULL_TESTS:
        values = [value for value in values if value is not None]
    elif not values:
        raise _malformed(condition)
    elif op == "in":
        if isinstance(values[0], str | bytes | bytearray) or not isinstance(values[0], Iterable):
            raise InvalidArgumentError(f"'in' on column {column!r} needs a list of values")
        values = list(values[0])
    return (
        check_text(column, "a column's name"),
        op,
        [unwrap(value) for value in values],
    )


def _operand(column: str, value: object) -> NativeValue:
    try:
        return to_native(value)
    except (ValueError, TypeError) as error:
        raise TypeMismatchError(
            f"cannot compare column {column!r} with {value!r}: {error}"
        ) from None
