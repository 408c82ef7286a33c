"""Single values, between Python and the extension. Nothing is rounded on the way."""

import datetime as dt
import decimal
import enum
import json
import math
import uuid
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

import pyarrow as pa

from colstash._conversion import TIME_UNITS, is_text
from colstash._libraries import is_of

NativeValue: TypeAlias = bool | int | float | bytes | str | tuple[int, int, int] | None

# The numbers of Time::Kind. Those of TimeUnit are positions in TIME_UNITS.
_INSTANT, _TIME_OF_DAY, _DURATION = range(3)
_NANOSECONDS = (10**9, 10**6, 10**3, 1)
_DAY = 86_400 * 10**9
_PLAIN = frozenset((int, float, str, bytes))
_EPOCH = dt.datetime(1970, 1, 1)
_DECIMAL_DIGITS = 76
_INSTANT_SCALARS = (pa.TimestampScalar, pa.Date32Scalar, pa.Date64Scalar)
_TIME_SCALARS = (*_INSTANT_SCALARS, pa.Time32Scalar, pa.Time64Scalar, pa.DurationScalar)


def to_native(value: Any) -> NativeValue:
    """Raises ValueError, with the reason, for what no column can be compared with."""
    value = unwrap(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else _number(Decimal(value))
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Decimal):
        return _number(value)
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, uuid.UUID):
        return value.bytes
    if is_period(value):
        return int(value.ordinal)
    return _time(*_nanoseconds(value))


def unwrap(value: Any) -> Any:
    """The plain Python value in a scalar of NumPy, pandas or Arrow, where there is an exact one."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, pa.Scalar):
        return _unwrap_scalar(value)
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        if value.dtype.kind in "mM":
            return value[()] if value == value else None
        if value.dtype.kind == "f" and (value == float(value) or math.isnan(value)):
            return float(value)
        return value.item()
    return value


def _unwrap_scalar(scalar: pa.Scalar) -> Any:
    """A time that Python's classes cannot hold exactly stays an Arrow scalar."""
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.DictionaryScalar | pa.RunEndEncodedScalar):
        return _unwrap_scalar(scalar.value)
    if not isinstance(scalar, _TIME_SCALARS):
        return scalar.as_py()
    try:
        value = scalar.as_py()
        is_exact = value == value and _nanoseconds(value) == _nanoseconds(scalar)
    except (OverflowError, ValueError):
        return scalar
    return value if is_exact else scalar


def _number(value: Decimal) -> NativeValue:
    if not value.is_finite():
        return math.nan if value.is_nan() else float(value)
    if value == (whole := value.to_integral_value()):
        value = whole  # Zeros after its point need not count among its digits.
    if len(value.as_tuple().digits) <= _DECIMAL_DIGITS:
        return str(value)
    # Only a double can equal so long a number. Any other compares as its neighbour does on the
    # side away from the nearest double, provided that no decimal column can hold that neighbour.
    double = float(value)
    if Decimal(double) == value:
        return double
    rounding = decimal.ROUND_CEILING if value > Decimal(double) else decimal.ROUND_FLOOR
    neighbour = decimal.Context(_DECIMAL_DIGITS, rounding, Emax=decimal.MAX_EMAX).plus(value)
    if neighbour == value or value.adjusted() > _DECIMAL_DIGITS:
        return str(neighbour)
    if value == value.to_integral_value() and value.copy_abs() < 2**255:
        return str(value)
    raise ValueError(f"it has more than {_DECIMAL_DIGITS} digits")


def _span(value: dt.timedelta) -> int:
    seconds = value.days * 86_400 + value.seconds
    return seconds * 10**9 + value.microseconds * 1000


def _clock(value: dt.time | dt.datetime) -> int:
    seconds = value.hour * 3600 + value.minute * 60 + value.second
    return seconds * 10**9 + value.microsecond * 1000


def _nanoseconds(value: Any) -> tuple[int, int]:
    """The kind of a time, and its count of nanoseconds."""
    if hasattr(value, "asm8"):  # pandas' times reach beyond their base classes.
        return _numpy_nanoseconds(value.asm8)
    if isinstance(value, dt.date):
        count = (value.toordinal() - _EPOCH.toordinal()) * _DAY
        if isinstance(value, dt.datetime):
            count += _clock(value) - _span(value.utcoffset() or dt.timedelta())
        return _INSTANT, count
    if isinstance(value, dt.timedelta):
        return _DURATION, _span(value)
    if isinstance(value, dt.time):
        if value.tzinfo is not None:
            raise ValueError("stored times of day have no time zone")
        return _TIME_OF_DAY, _clock(value)
    if isinstance(value, _TIME_SCALARS):
        count = value.value * _step(value.type)
        if isinstance(value, _INSTANT_SCALARS):
            return _INSTANT, count
        return _DURATION if isinstance(value, pa.DurationScalar) else _TIME_OF_DAY, count
    if type(value).__name__ in ("datetime64", "timedelta64"):
        return _numpy_nanoseconds(value)
    raise ValueError(f"no column holds a {type(value).__name__}")


def _numpy_nanoseconds(value: Any) -> tuple[int, int]:
    if "[" not in value.dtype.name:
        raise ValueError("it has no unit")
    kind = _INSTANT if value.dtype.kind == "M" else _DURATION
    for unit, size in zip(TIME_UNITS, _NANOSECONDS, strict=True):
        # Newer NumPy raises on overflow. Older wraps around, which converting back shows.
        with suppress(OverflowError):
            converted = value.astype(f"{value.dtype.kind}8[{unit}]", casting="same_kind")
            if converted.astype(value.dtype) == value:
                return kind, int(converted.astype("int64")) * size
    raise ValueError("it is finer than a nanosecond, or beyond 64 bits of seconds")


def _step(kind: pa.DataType) -> int:
    """The nanoseconds in one unit of a type of time."""
    unit = getattr(kind, "unit", "ms")
    return _DAY if kind == pa.date32() else _NANOSECONDS[TIME_UNITS.index(unit)]


def is_instant(value: object) -> bool:
    """Whether it is a date or a timestamp, of any library."""
    return isinstance(value, (dt.date, *_INSTANT_SCALARS)) or type(value).__name__ == "datetime64"


def _time(kind: int, nanoseconds: int) -> NativeValue:
    unit = next(index for index, size in enumerate(_NANOSECONDS) if nanoseconds % size == 0)
    count = nanoseconds // _NANOSECONDS[unit]
    if not -(2**63) <= count < 2**63:
        raise ValueError(f"it is beyond 64 bits of {TIME_UNITS[unit]}")
    return kind, count, unit


def stored_type(kind: pa.DataType) -> pa.DataType:
    """The type of a column's values, whatever wraps them."""
    if isinstance(kind, pa.BaseExtensionType):
        return stored_type(kind.storage_type)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return stored_type(kind.value_type)
    return kind


def is_uuid(kind: pa.DataType) -> bool:
    """Whether a column's values are UUIDs, however they are encoded."""
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return is_uuid(kind.value_type)
    return bool(kind == pa.uuid())


def is_period(value: object) -> bool:
    """Whether it is a period of pandas, which is stored as its ordinal."""
    return is_of("pandas", ("Period",), value)


def period_frequency(field: pa.Field) -> str | None:
    """That of a column of pandas' periods; or None, for any other."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if getattr(kind, "extension_name", None) == "pandas.period":
        return str(kind.freq)
    noted = field.metadata or {}  # Until pandas has registered the type with pyarrow.
    if noted.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(noted[b"ARROW:extension:metadata"])["freq"])
    return None


def from_native(value: NativeValue, field: pa.Field) -> Any:
    """The result of an aggregate, as a value of the column's type."""
    if (frequency := period_frequency(field)) is not None:
        import pandas  # noqa: PLC0415 - an optional dependency

        return pandas.Period(ordinal=value, freq=frequency)
    kind = field.type
    if isinstance(value, bytes) and is_uuid(kind):
        return uuid.UUID(bytes=value)
    kind = stored_type(kind)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape") if is_text(kind) else value
    if pa.types.is_decimal(kind) and isinstance(value, str | int):
        return Decimal(value)
    if isinstance(value, str):
        return int(value)
    if isinstance(value, tuple):
        return _unwrap_scalar(pa.scalar(value[1] * _NANOSECONDS[value[2]] // _step(kind), kind))
    return value
