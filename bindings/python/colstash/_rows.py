"""Python objects as Arrow batches.

pyarrow converts the leaves. It is not left to infer nested or mixed values, where it would turn a
datetime among dates into a date, True among floats into 1.0, and drop keys that it does not expect.
"""

import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from typing import Any

import pyarrow as pa

from colstash._arguments import check_text
from colstash._conversion import child_path, convert, convert_batch, is_list, make_struct
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._leaves import build_leaves
from colstash._objects import check_depth, copy_record, kind_of, members
from colstash._widening import settle

_FIRST_BATCH_ROWS = 16
_MOST_BATCH_ROWS = 16_384
_BATCH_BYTES = 1 << 20


def rows_to_batches(
    rows: Iterable[object], schema: pa.Schema | None, *, may_change: bool
) -> Iterator[pa.RecordBatch]:
    """Batches of `schema`; or with none, each of the types that its own rows need.

    A generator may fill the same objects again and again. With `may_change`, each row is therefore
    copied as it comes.
    """
    named = (row if type(row) is dict else _as_record(row, schema) for row in rows)
    copies = map(copy_record, named) if may_change else named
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
    if isinstance(values, list | tuple | range):
        batches = list(_column_batches(values, name, schema))
    else:
        batches = list(rows_to_batches(({name: each} for each in values), schema, may_change=True))
    return pa.Table.from_batches(settle(batches))[0] if batches else pa.nulls(0)


def _column_batches(
    values: Sequence[object], name: str, schema: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    _check_key(name, "")
    declared = None if schema is None else schema.field(0).type
    for start in range(0, len(values), _MOST_BATCH_ROWS):
        column = _build(list(values[start : start + _MOST_BATCH_ROWS]), declared, name, 0)
        batch = pa.record_batch([column], names=[name])
        yield batch if schema is None else convert_batch(batch, schema)


def _as_record(row: Any, schema: pa.Schema | None) -> Mapping[Any, Any]:
    kind = kind_of(row.__class__)
    if kind == "record":
        return members(row)
    if kind == "null":
        return {}
    if schema is None:
        return {"value": row}
    if isinstance(row, tuple) or (isinstance(row, list) and len(schema) != 1):
        if len(row) != len(schema):
            raise TypeMismatchError(f"a row has {len(row)} values for {len(schema)} columns")
        return dict(zip(schema.names, row, strict=True))
    return {schema.names[0] if len(schema) == 1 else "value": row}


def _build(values: list[Any], declared: pa.DataType | None, path: str, depth: int) -> pa.Array:
    """An array of the values. `declared` settles what they could be read as in several ways."""
    check_depth(path, depth)
    classes = {cls: kind_of(cls) for cls in set(map(type, values))}
    if nulls := {cls for cls, kind in classes.items() if kind == "null"} - {type(None)}:
        values = [None if type(value) in nulls else value for value in values]
    kinds = set(classes.values()) - {"null"}
    present = {cls for cls, kind in classes.items() if kind != "null"}

    if not kinds:
        return pa.nulls(len(values))
    if "enum" in kinds:
        plain = [value.value if isinstance(value, enum.Enum) else value for value in values]
        return _build(plain, declared, path, depth)
    if declared is not None and pa.types.is_map(declared) and kinds <= {"record", "list"}:
        return _build_map(values, declared, path, depth)
    if kinds == {"record"}:
        records = values
        if set(classes) != {dict}:
            records = [{} if value is None else members(value) for value in values]
        wanted = declared if declared is not None and pa.types.is_struct(declared) else None
        children = _build_fields(records, wanted, path, depth + 1)
        fields = [pa.field(name, child.type) for name, child in children.items()]
        return make_struct(list(children.values()), fields, _null_mask(values))
    if kinds == {"list"}:
        if (vectors := _build_vectors(values, present)) is not None:
            return vectors
        offsets, items = _flatten(values, path)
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
        return build_leaves(values, kinds, present)
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise TypeMismatchError(f"column {path!r} cannot be stored: {error}") from None


def _build_fields(
    records: Sequence[Mapping[Any, Any]],
    declared: Iterable[pa.Field] | None,
    path: str,
    depth: int,
) -> dict[str, pa.Array]:
    types = {} if declared is None else {field.name: field.type for field in declared}
    built = {}
    for name in _keys(records):
        _check_key(name, path)
        values = [record.get(name) for record in records]
        built[name] = _build(values, types.get(name), child_path(path, name), depth)
    return built


def _keys(records: Sequence[Mapping[Any, Any]]) -> Iterable[Any]:
    """Those of any record, in the order in which they appear."""
    if len(set().union(*records)) == len(records[0]):  # Quicker to find than the order.
        return records[0]
    return dict.fromkeys(chain.from_iterable(records))


def _check_key(name: object, path: str) -> None:
    if not isinstance(name, str):
        where = f"column {path!r}" if path else "a row"
        raise InvalidArgumentError(
            f"{where} has the key {name!r}; keys must be text, unless schema= declares a map"
        )
    if "\0" in check_text(name, "a key"):
        raise InvalidArgumentError(f"Arrow cannot name a column {name!r}")


def _null_mask(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _flatten(lists: list[Any], path: str) -> tuple[pa.Array, list[Any]]:
    present = [() if each is None else each for each in lists]
    try:
        ends = list(accumulate(map(len, present), initial=0))
    except TypeError as error:  # An array of no dimensions has no length.
        raise TypeMismatchError(f"column {path!r} cannot be stored: {error}") from None
    if ends[-1] >= 2**31:
        raise TypeMismatchError(f"column {path!r} has lists that are too long; give Arrow arrays")
    return pa.array(ends, pa.int32()), list(chain.from_iterable(present))


def _build_vectors(values: list[Any], classes: set[type]) -> pa.Array | None:
    """Lists, if all are NumPy's vectors of one type of number, which pyarrow copies whole."""
    if [cls.__name__ for cls in classes] != ["ndarray"]:
        return None
    vectors = [value for value in values if value is not None]
    (kind, dimensions), *others = {(vector.dtype, vector.ndim) for vector in vectors}
    if others or dimensions != 1 or not kind.isnative or kind.char not in "?bhilBHILfd":
        return None
    if not 0 < sum(map(len, vectors)) < 2**31:  # The type of an empty vector is only a default.
        return None
    return pa.array(values, pa.list_(pa.from_numpy_dtype(kind)))


def _build_map(values: list[Any], declared: pa.DataType, path: str, depth: int) -> pa.Array:
    offsets, pairs = _flatten([v.items() if isinstance(v, Mapping) else v for v in values], path)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeMismatchError(f"column {path!r} is a map, so it needs dicts or lists of pairs")
    keys, items = (
        convert(_build([pair[side] for pair in pairs], kind, path, depth + 1), kind, path)
        for side, kind in enumerate((declared.key_type, declared.item_type))
    )
    if keys.null_count:
        raise TypeMismatchError(f"column {path!r} is a map, and has a null key")
    return pa.MapArray.from_arrays(offsets, keys, items, type=declared, mask=_null_mask(values))
