"""Python objects as Arrow batches.

pyarrow converts the leaves. It is not left to infer nested or mixed values, where it would turn a
datetime among dates into a date, True among floats into 1.0, and drop keys that it does not expect.
"""

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import pyarrow as pa

from colstash._arguments import check_text
from colstash._batching import (
    COPY_BYTES,
    OBJECT_BYTES,
    convert_in_slices,
    converted_bytes,
    group_arriving,
    group_resident,
)
from colstash._conversion import child_path, convert, is_list, make_struct
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._leaves import build_leaves
from colstash._objects import check_depth, copy_record, kind_of, members, without_matrix
from colstash._widening import settle

# NumPy's codes for the numbers that pyarrow copies from a vector without a look at each.
VECTOR_TYPES = "?bhilBHILfd"
# Records that mostly differ in their keys make far more cells than they have values.
_MOST_CELLS = 1 << 20


class _Place(NamedTuple):
    """Where in a group of rows some values are."""

    path: str
    depth: int
    may_split: bool  # Whether the group has more than one row.

    def child(self, name: str) -> "_Place":
        return _Place(child_path(self.path, name), self.depth, self.may_split)

    def deeper(self) -> "_Place":
        return _Place(self.path, self.depth + 1, self.may_split)


class _TooLargeError(Exception):
    """The rows must be built in smaller groups."""


def rows_to_batches(
    rows: Iterable[object],
    schema: pa.Schema | None,
    *,
    may_change: bool,
    most_bytes: int = OBJECT_BYTES,
) -> Iterator[pa.RecordBatch]:
    """Batches of `schema`; or with none, each of the types that its own rows need.

    A generator may fill the same objects again and again. With `may_change`, each row is therefore
    copied as it comes.
    """
    named = (row if type(row) is dict else _as_record(row, schema) for row in rows)
    if may_change:
        groups = group_arriving(map(copy_record, named), most_bytes)
    else:
        groups = group_resident(named, most_bytes)

    def build(records: list[Any], place: _Place) -> pa.RecordBatch:
        structs = _build_structs(records, pa.repeat(False, len(records)), schema, place)
        return pa.RecordBatch.from_struct_array(structs)

    return _batches(groups, build, schema)


def may_reuse_items(source: object) -> bool:
    """Whether an item may have changed by the time that the next is taken."""
    return not isinstance(source, list | tuple | range)


def values_to_batches(
    values: Iterable[object], name: str, declared: pa.Field | None, most_bytes: int = OBJECT_BYTES
) -> Iterator[pa.RecordBatch]:
    """Batches of one column: of the declared type, or each of the type that its values need."""
    schema = None if declared is None else pa.schema([declared])
    if may_reuse_items(values):
        rows = ({name: each} for each in values)
        return rows_to_batches(rows, schema, may_change=True, most_bytes=most_bytes)
    _check_key(name, "")

    def build(group: list[Any], place: _Place) -> pa.RecordBatch:
        column = _build(group, None if declared is None else declared.type, place.child(name))
        return pa.record_batch([column], names=[name])

    return _batches(group_resident(values, most_bytes), build, schema)


def values_to_column(
    values: Iterable[object], name: str, declared: pa.Field | None
) -> pa.Array | pa.ChunkedArray:
    """One column, of the declared type or of one that holds all the values."""
    batches = list(values_to_batches(values, name, declared))
    return pa.Table.from_batches(settle(batches))[0] if batches else pa.nulls(0)


def _batches(
    groups: Iterable[list[Any]],
    build: Callable[[list[Any], _Place], pa.RecordBatch],
    schema: pa.Schema | None,
) -> Iterator[pa.RecordBatch]:
    for group in groups:
        try:
            batch = build(group, _Place("", 0, may_split=len(group) > 1))
        except _TooLargeError:
            batch = None
        if batch is None:
            half = len(group) // 2
            yield from _batches([group[:half], group[half:]], build, schema)
        elif schema is None:
            yield batch
        else:
            yield from convert_in_slices(batch, schema)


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


def _build(values: list[Any], declared: pa.DataType | None, place: _Place) -> pa.Array:
    """An array of the values. `declared` settles what they could be read as in several ways."""
    path, depth, _ = place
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
        return _build(plain, declared, place)
    if declared is not None and pa.types.is_map(declared) and kinds <= {"record", "list"}:
        return _build_map(values, declared, place)
    if kinds == {"record"}:
        records = values
        if set(classes) != {dict}:
            records = [{} if value is None else members(value) for value in values]
        wanted = declared if declared is not None and pa.types.is_struct(declared) else None
        return _build_structs(records, _null_mask(values), wanted, place.deeper())
    if kinds == {"list"}:
        if any(cls.__name__ == "matrix" for cls in present):
            values = list(map(without_matrix, values))
        if (vectors := _build_vectors(values, present)) is not None:
            return vectors
        offsets, items = _flatten(values, path)
        has_items = declared is not None and (is_list(declared) or hasattr(declared, "list_size"))
        item_type = declared.value_type if declared is not None and has_items else None
        child = _build(items, item_type, place.deeper())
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


def _build_structs(
    records: list[Any], is_null: pa.Array, declared: Iterable[pa.Field] | None, place: _Place
) -> pa.Array:
    types = {} if declared is None else {field.name: field.type for field in declared}
    names = _keys(records)
    if place.may_split and len(names) * len(records) > _MOST_CELLS:
        raise _TooLargeError
    built = {}
    for name in names:
        _check_key(name, place.path)
        values = [record.get(name) for record in records]
        built[name] = _build(values, types.get(name), place.child(name))
    fields = [pa.field(name, child.type) for name, child in built.items()]
    return make_struct(list(built.values()), fields, is_null)


def _keys(records: Sequence[Mapping[Any, Any]]) -> Mapping[Any, Any]:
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
    if others or dimensions != 1 or not kind.isnative or kind.char not in VECTOR_TYPES:
        return None
    if not 0 < sum(map(len, vectors)) < 2**31:  # The type of an empty vector is only a default.
        return None
    return pa.array(values, pa.list_(pa.from_numpy_dtype(kind)))


def _build_map(values: list[Any], declared: pa.DataType, place: _Place) -> pa.Array:
    path = place.path
    offsets, pairs = _flatten([v.items() if isinstance(v, Mapping) else v for v in values], path)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeMismatchError(f"column {path!r} is a map, so it needs dicts or lists of pairs")
    keys = _build_as([pair[0] for pair in pairs], declared.key_type, place.deeper())
    items = _build_as([pair[1] for pair in pairs], declared.item_type, place.deeper())
    if keys.null_count:
        raise TypeMismatchError(f"column {path!r} is a map, and has a null key")
    return pa.MapArray.from_arrays(offsets, keys, items, type=declared, mask=_null_mask(values))


def _build_as(values: list[Any], kind: pa.DataType, place: _Place) -> pa.Array:
    array = _build(values, kind, place)
    if place.may_split and converted_bytes(array, kind) > COPY_BYTES:
        raise _TooLargeError
    return convert(array, kind, place.path)
