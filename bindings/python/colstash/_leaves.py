"""Python values with nothing nested in them, as an Arrow array."""

import datetime as dt
from decimal import Decimal
from typing import Any

import pyarrow as pa

# Saying the type saves pyarrow a pass over the values.
_PLAIN_TYPES = {bool: pa.bool_(), float: pa.float64(), str: pa.string(), bytes: pa.binary()}
_INFERRED_EXACTLY = {"bool", "int", "float", "str", "bytes", "date", "UUID", "interval"}
_MICROSECOND_SPAN = dt.timedelta(microseconds=2**63 - 1)


def build_leaves(values: list[Any], kinds: set[str], classes: set[type]) -> pa.Array:
    """`kinds` and `classes` are those of the values that are not None.

    Raises one of pyarrow's errors, or ValueError, TypeError or OverflowError, with the reason.
    """
    if kinds <= {"datetime64", "timedelta64"}:
        return _build_numpy_times(values)
    if len(classes) > 1 and any(cls.__module__ == "numpy" for cls in classes):
        values = [value.item() if hasattr(value, "item") else value for value in values]
    if "Decimal" in kinds:
        return _build_decimals(values)
    if kinds == {"int"}:
        return _build_integers(values, pa.int64() if classes == {int} else None)
    if kinds & {"datetime", "time", "timedelta"}:
        return _build_times(values, classes)
    if kinds == {"DateOffset"}:
        _check_offsets(values)
    elif kinds == {"pyarrow scalar"}:
        if len({value.type for value in values if value is not None}) > 1:
            raise ValueError("its pyarrow scalars differ in type")
    elif not kinds <= _INFERRED_EXACTLY:
        raise TypeError(f"Arrow has no type for {min(kinds)} values")

    array = pa.array(values, _PLAIN_TYPES.get(next(iter(classes))) if len(classes) == 1 else None)
    if isinstance(array, pa.ChunkedArray):  # Its bytes overflow 32-bit offsets.
        return pa.array(values, pa.large_string() if kinds == {"str"} else pa.large_binary())
    return array


def _build_integers(values: list[Any], likely: pa.DataType | None) -> pa.Array:
    for kind in (likely, pa.uint64()):
        try:
            return pa.array(values, kind)
        except (OverflowError, pa.ArrowInvalid):
            continue
    return _build_decimals(values)


def _build_decimals(values: list[Any]) -> pa.Array:
    decimals = [None if value is None else Decimal(value) for value in values]
    if not all(value is None or value.is_finite() for value in decimals):
        raise ValueError("Arrow's decimals have no NaN or infinity")
    tight = pa.array(decimals)
    # All the precision, so that the type changes only if a later value has a larger scale.
    if pa.types.is_decimal128(tight.type):
        return tight.cast(pa.decimal128(38, tight.type.scale))
    return tight.cast(pa.decimal256(76, tight.type.scale))


def _build_times(values: list[Any], classes: set[type]) -> pa.Array:
    present = [value for value in values if value is not None]
    zoned = {getattr(value, "tzinfo", None) is not None for value in present}
    if len(zoned) > 1:
        raise ValueError("some values have a time zone and some have none")
    if isinstance(present[0], dt.time) and True in zoned:
        raise ValueError("Arrow's times of day have no time zone")
    array = pa.array(values)
    if classes <= {dt.datetime, dt.time, dt.timedelta}:
        return array

    # pandas has more range than its base classes, which are all that pyarrow reads.
    for value in present:
        too_far = not dt.MINYEAR <= getattr(value, "year", dt.MINYEAR) <= dt.MAXYEAR
        if too_far or abs(getattr(value, "days", 0)) > _MICROSECOND_SPAN.days:
            raise ValueError(f"{value!r} is out of range; give a pandas or Arrow column of times")
    # It also has nanoseconds, which pyarrow's inference cuts off.
    if any(getattr(value, "nanosecond", 0) for value in present):
        return pa.array(values, pa.timestamp("ns", array.type.tz))
    if any(getattr(value, "nanoseconds", 0) for value in present):
        return pa.array(values, pa.duration("ns"))
    return array


def _build_numpy_times(values: list[Any]) -> pa.Array:
    values = [value if value == value else None for value in values]  # NaT may have no unit.
    units = {value.dtype for value in values if value is not None}
    for unit in units:
        if any(character.isdigit() for character in unit.name.partition("[")[2]):
            raise ValueError(f"Arrow has no unit like that of {unit}")  # pyarrow drops the factor.
    if [unit.name for unit in units] == ["datetime64[D]"]:  # pyarrow fails on these.
        days = [None if value is None else int(value.view("int64")) for value in values]
        return pa.array(days, pa.int32()).view(pa.date32())
    return pa.array(values)


def _check_offsets(offsets: list[Any]) -> None:
    """pyarrow reads `months=` and the like, but no count, fraction or part such as `day=`."""
    for offset in offsets:
        if offset is None:
            continue
        if offset.n != 1 or offset.normalize or not all(key.endswith("s") for key in offset.kwds):
            raise ValueError(f"{offset!r} is more than an interval")
        if any(amount % 1 for amount in offset.kwds.values()):
            raise ValueError(f"{offset!r} has a fraction; give it in smaller units")
