"""What Python objects hold: their kinds, their members, and copies that outlast a refill."""

import dataclasses
import datetime as dt
import enum
import uuid
from collections.abc import Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyarrow as pa

from colstash._errors import LimitExceededError

_NESTING = 64
_NULL_CLASSES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_IMMUTABLE = frozenset((type(None), bool, int, float, str, bytes, Decimal, dt.date, dt.datetime))

# Values of one kind may share a column. The first match counts: a bool is also an int.
_KINDS: tuple[tuple[Any, str], ...] = (
    (enum.Enum, "enum"),
    (bool, "bool"),
    (int, "int"),
    (float, "float"),
    (str, "str"),
    ((bytes, bytearray, memoryview), "bytes"),
    (Decimal, "Decimal"),
    (dt.datetime, "datetime"),
    (dt.date, "date"),
    (dt.time, "time"),
    (dt.timedelta, "timedelta"),
    (uuid.UUID, "UUID"),
    (pa.MonthDayNano, "interval"),
    (pa.Scalar, "pyarrow scalar"),
    (Mapping, "record"),
    ((Sequence, Set, ValuesView), "list"),
)
_NUMPY_KINDS = {"bool": "bool", "int": "int", "uint": "int", "float": "float"}


@lru_cache(maxsize=256)
def kind_of(cls: type) -> str:
    """What its instances are stored as, such as "int", "list" or "record"; or else its name."""
    if cls.__name__ in _NULL_CLASSES:
        return "null"
    if hasattr(cls, "__dataclass_fields__") or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return "record"
    for classes, kind in _KINDS:
        if issubclass(cls, classes):
            return kind
    if any(base.__name__ == "ndarray" for base in cls.__mro__):
        return "list"
    if cls.__module__ == "numpy" and (stem := cls.__name__.rstrip("0123456789_")) in _NUMPY_KINDS:
        return _NUMPY_KINDS[stem]
    is_taken = cls.__name__ == "null" or any(cls.__name__ == kind for _, kind in _KINDS)
    return f"{cls.__module__}.{cls.__name__}" if is_taken else cls.__name__


def without_matrix(value: Any) -> Any:
    """NumPy's matrix as an array: a row of a matrix is a matrix again, without end."""
    return value.A if type(value).__name__ == "matrix" and hasattr(value, "A") else value


def members(record: Any) -> Mapping[Any, Any]:
    """The values of a mapping, dataclass or named tuple, by name."""
    names = _field_names(record.__class__)
    if names is None:
        return record  # type: ignore[no-any-return]
    if isinstance(record, tuple):
        return dict(zip(names, record, strict=True))
    return {name: getattr(record, name) for name in names}


@lru_cache(maxsize=256)
def _field_names(cls: Any) -> Sequence[str] | None:
    """None for a mapping, whose keys are not its class's."""
    if issubclass(cls, Mapping):
        return None
    if issubclass(cls, tuple):
        return list(cls._fields)
    return [field.name for field in dataclasses.fields(cls)]


def parts_of(value: Any) -> list[Any] | None:
    """What a record or a list holds; or None, for a value of any other kind."""
    kind = kind_of(value.__class__)
    if kind == "record":
        return list(members(value).values())
    return list(without_matrix(value)) if kind == "list" else None


def check_depth(path: str, depth: int) -> None:
    if depth > _NESTING:
        raise LimitExceededError(f"column {str(path)[:60]!r} is nested more than {_NESTING} deep")


def copy_record(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """What it holds now, at any depth, whatever is done to it later."""
    copy = {**record}
    for name, value in copy.items():
        if type(value) not in _IMMUTABLE:
            copy[name] = _copy_value(value, name, 0)
    return copy


def _copy_value(value: Any, column: str, depth: int) -> Any:
    cls = value.__class__
    copy: Any
    if cls is dict or cls is list:  # Most are, and this runs for every one.
        copy = value.copy()
    else:
        kind = kind_of(cls)
        if kind not in ("list", "record"):
            return bytes(value) if kind == "bytes" else value
        is_array = kind == "list" and hasattr(value, "dtype")
        if is_array and not (value.dtype.hasobject and value.ndim):
            return value.copy()
        if isinstance(value, tuple) and _IMMUTABLE.issuperset(map(type, value)):
            return value
        copy = list(without_matrix(value)) if kind == "list" else {**members(value)}

    for key, item in copy.items() if type(copy) is dict else enumerate(copy):
        if type(item) not in _IMMUTABLE:
            check_depth(column, depth + 1)
            copy[key] = _copy_value(item, column, depth + 1)
    return copy
