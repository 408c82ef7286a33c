"""Python objects as Arrow batches.

pyarrow converts the leaves. It is not left to infer nested or mixed values, where it would turn a
datetime among dates into a date, True among floats into 1.0, and drop keys that it does not expect.
"""

import dataclasses
import datetime as dt
import enum
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, chain, islice
from typing import Any

import pyarrow as pa

from colstash._arguments import check_text
from colstash._conversion import child_path, convert, convert_batch, is_list, make_struct
from colstash._errors import InvalidArgumentError, LimitExceededError, TypeMismatchError
from colstash._widening import settle

_NESTING = 64
_FIRST_BATCH_ROWS = 16
_MOST_BATCH_ROWS = 16_384
_BATCH_BYTES = 1 << 20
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
    (Mapping, "record"),
    ((list, tuple, set, frozenset, range), "list"),
)
_NUMPY_KINDS = {"bool": "bool", "int": "int", "uint": "int", "float": "float"}


def rows_to_batches(
    rows: Iterable[object], schema: pa.Schema | None, *, may_change: bool
) -> Iterator[pa.RecordBatch]:
    """Batches of `schema`; or with none, each of the types that its own rows need.

    A generator may fill the same objects again and again. With `may_change`, each row is therefore
    copied as it comes.
    """
    named = (row if type(row) is dict else _as_record(row, schema) for row in rows)
    copies = map(_copy_row, named) if may_change else named
    count = _FIRST_BATCH_ROWS
    while taken := list(islice(copies, count)):
        columns = _build_fields(taken, schema, "", 0)
        fields = [pa.field(name, column.type) for name, column in columns.items()]
        records = make_struct(list(columns.values()), fields, pa.repeat(False, len(taken)))
        batch = pa.RecordBatch.from_struct_array(records)
        yield batch if schema is None else convert_batch(batch, schema)
        if batch.get_total_buffer_size() < _BATCH_BYTES:
            count = min(count * 4, _MOST_BATCH_ROWS)


def may_reuse_items(source: object) -> bool:
    """Whether an item may have changed by the time that the next is taken."""
    return not isinstance(source, list | tuple)


def values_to_column(
    values: Iterable[object], name: str, declared: pa.Field | None
) -> pa.Array | pa.ChunkedArray:
    """One column, of the declared type or of one that holds all the values."""
    schema = None if declared is None else pa.schema([declared])
    rows = ({name: value} for value in values)
    batches = settle(list(rows_to_batches(rows, schema, may_change=may_reuse_items(values))))
    return pa.Table.from_batches(batches)[0] if batches else pa.nulls(0)


def _copy_row(row: Mapping[Any, Any]) -> dict[Any, Any]:
    copy = dict(row)
    for name, value in copy.items():
        if type(value) not in _IMMUTABLE:
            copy[name] = _copy_value(value, name, 0)
    return copy


def _copy_value(value: Any, column: str, depth: int) -> Any:
    """What the value holds now, whatever is done to it later."""
    kind = _kind_of(value.__class__)
    if kind not in ("list", "record"):
        return bytes(value) if kind == "bytes" else value
    if kind == "list" and hasattr(value, "dtype") and not value.dtype.hasobject:
        return value.copy()
    if isinstance(value, tuple) and _IMMUTABLE.issuperset(map(type, value)):
        return value

    copy: Any = list(value) if kind == "list" else dict(_members(value))
    for key, item in enumerate(copy) if kind == "list" else copy.items():
        if type(item) not in _IMMUTABLE:
            _check_depth(column, depth + 1)
            copy[key] = _copy_value(item, column, depth + 1)
    return copy


def _check_depth(path: str, depth: int) -> None:
    if depth > _NESTING:
        raise LimitExceededError(f"column {str(path)[:60]!r} is nested more than {_NESTING} deep")


def _as_record(row: Any, schema: pa.Schema | None) -> Mapping[Any, Any]:
    kind = _kind_of(row.__class__)
    if kind == "record":
        return _members(row)
    if kind == "null":
        return {}
    if schema is None:
        return {"value": row}
    if isinstance(row, tuple) or (isinstance(row, list) and len(schema) != 1):
        if len(row) != len(schema):
            raise TypeMismatchError(f"a row has {len(row)} values for {len(schema)} columns")
        return dict(zip(schema.names, row, strict=True))
    return {schema.names[0] if len(schema) == 1 else "value": row}


def _members(record: Any) -> Mapping[Any, Any]:
    if isinstance(record, Mapping):
        return record
    if isinstance(record, tuple):
        return dict(zip(record._fields, record, strict=True))  # type: ignore[attr-defined]
    return {name: getattr(record, name) for name in _field_names(record.__class__)}


@lru_cache(maxsize=256)
def _field_names(cls: type) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)]


@lru_cache(maxsize=256)
def _kind_of(cls: type) -> str:
    if cls.__name__ in _NULL_CLASSES:
        return "null"
    if hasattr(cls, "__dataclass_fields__") or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return "record"
    for classes, kind in _KINDS:
        if issubclass(cls, classes):
            return kind
    if any(base.__name__ == "ndarray" for base in cls.__mro__):
        return "list"
    if cls.__module__ == "numpy":
        return _NUMPY_KINDS.get(cls.__name__.rstrip("0123456789_"), cls.__name__)
    return cls.__name__


def _build(values: list[Any], declared: pa.DataType | None, path: str, depth: int) -> pa.Array:
    """An array of the values. `declared` settles what they could be read as in several ways."""
    _check_depth(path, depth)
    classes = {cls: _kind_of(cls) for cls in set(map(type, values))}
    if nulls := {cls for cls, kind in classes.items() if kind == "null"} - {type(None)}:
        values = [None if type(value) in nulls else value for value in values]
    kinds = set(classes.values()) - {"null"}

    if not kinds:
        return pa.nulls(len(values))
    if "enum" in kinds:
        plain = [value.value if isinstance(value, enum.Enum) else value for value in values]
        return _build(plain, declared, path, depth)
    if declared is not None and pa.types.is_map(declared) and kinds <= {"record", "list"}:
        return _build_map(values, declared, path, depth)
    if kinds == {"record"}:
        records = [{} if value is None else _members(value) for value in values]
        wanted = declared if declared is not None and pa.types.is_struct(declared) else None
        children = _build_fields(records, wanted, path, depth + 1)
        fields = [pa.field(name, child.type) for name, child in children.items()]
        return make_struct(list(children.values()), fields, _null_mask(values))
    if kinds == {"list"}:
        offsets, items = _flatten(values)
        has_items = declared is not None and (is_list(declared) or hasattr(declared, "list_size"))
        item_type = declared.value_type if declared is not None and has_items else None
        child = _build(items, item_type, path, depth + 1)
        return pa.ListArray.from_arrays(offsets, child, mask=_null_mask(values))
    if len(kinds) > 1 and kinds not in ({"int", "float"}, {"int", "Decimal"}):
        hint = "; tuples are rows only if schema= names their columns"
        raise TypeMismatchError(
            f"column {path!r} mixes {' and '.join(sorted(kinds))} values"
            + (hint if (path, depth) == ("value", 1) else "")
        )
    try:
        return _build_leaves(values, kinds, set(classes))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError) as error:
        raise TypeMismatchError(f"column {path!r} cannot be stored: {error}") from None


def _build_fields(
    records: Sequence[Mapping[Any, Any]],
    declared: Iterable[pa.Field] | None,
    path: str,
    depth: int,
) -> dict[str, pa.Array]:
    types = {} if declared is None else {field.name: field.type for field in declared}
    built = {}
    for name in dict.fromkeys(chain.from_iterable(records)):
        if not isinstance(name, str):
            where = f"column {path!r}" if path else "a row"
            raise InvalidArgumentError(
                f"{where} has the key {name!r}; keys must be text, unless schema= declares a map"
            )
        if "\0" in check_text(name, "a key"):
            raise InvalidArgumentError(f"Arrow cannot name a column {name!r}")
        values = [record.get(name) for record in records]
        built[name] = _build(values, types.get(name), child_path(path, name), depth)
    return built


def _null_mask(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _flatten(lists: list[Any]) -> tuple[pa.Array, list[Any]]:
    present = [() if each is None else each for each in lists]
    offsets = pa.array(accumulate(map(len, present), initial=0), pa.int32())
    return offsets, list(chain.from_iterable(present))


def _build_map(values: list[Any], declared: pa.DataType, path: str, depth: int) -> pa.Array:
    offsets, pairs = _flatten([v.items() if isinstance(v, Mapping) else v for v in values])
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeMismatchError(f"column {path!r} is a map, so it needs dicts or lists of pairs")
    keys, items = (
        convert(_build([pair[side] for pair in pairs], kind, path, depth + 1), kind, path)
        for side, kind in enumerate((declared.key_type, declared.item_type))
    )
    if keys.null_count:
        raise TypeMismatchError(f"column {path!r} is a map, and has a null key")
    return pa.MapArray.from_arrays(offsets, keys, items, type=declared, mask=_null_mask(values))


def _build_leaves(values: list[Any], kinds: set[str], classes: set[type]) -> pa.Array:
    classes.discard(type(None))
    if len(classes) > 1 and any(cls.__module__ == "numpy" for cls in classes):
        values = [value.item() if hasattr(value, "item") else value for value in values]
    if "Decimal" in kinds:
        return _build_decimals(values)
    if kinds == {"int"}:
        return _build_integers(values)
    if kinds & {"datetime", "time", "timedelta"}:
        return _build_times(values)
    if kinds == {"datetime64"} and all(v is None or v.dtype == "M8[D]" for v in values):
        values = [None if v is None else v.item() for v in values]  # pyarrow fails on these.
    array = pa.array(values)
    if isinstance(array, pa.ChunkedArray):  # Its bytes overflow 32-bit offsets.
        return pa.array(values, pa.large_string() if kinds == {"str"} else pa.large_binary())
    return array


def _build_integers(values: list[Any]) -> pa.Array:
    for kind in (None, pa.uint64()):
        try:
            return pa.array(values, kind)
        except (OverflowError, pa.ArrowInvalid):
            continue
    return _build_decimals(values)


def _build_decimals(values: list[Any]) -> pa.Array:
    decimals = [None if value is None else Decimal(value) for value in values]
    if not all(value is None or value.is_finite() for value in decimals):
        raise pa.ArrowInvalid("Arrow's decimals have no NaN or infinity")
    tight = pa.array(decimals)
    # All the precision, so that the type changes only if a later value has a larger scale.
    if pa.types.is_decimal128(tight.type):
        return tight.cast(pa.decimal128(38, tight.type.scale))
    return tight.cast(pa.decimal256(76, tight.type.scale))


def _build_times(values: list[Any]) -> pa.Array:
    present = [value for value in values if value is not None]
    zoned = {getattr(value, "tzinfo", None) is not None for value in present}
    if len(zoned) > 1:
        raise pa.ArrowInvalid("some values have a time zone and some have none")
    if isinstance(present[0], dt.time) and True in zoned:
        raise pa.ArrowInvalid("Arrow's times of day have no time zone")
    array = pa.array(values)
    # pandas has nanoseconds, which pyarrow's inference cuts off.
    if any(getattr(value, "nanosecond", 0) for value in present):
        return pa.array(values, pa.timestamp("ns", array.type.tz))
    if any(getattr(value, "nanoseconds", 0) for value in present):
        return pa.array(values, pa.duration("ns"))
    return array
