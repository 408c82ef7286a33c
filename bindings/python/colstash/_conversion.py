"""Changing the types of Arrow data without changing its values.

pyarrow's own casts drop the fields that a type lacks, and the time of day from a timestamp. Here
either is an error.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colstash._errors import TypeMismatchError

TIME_UNITS = ("s", "ms", "us", "ns")
UTC_NAMES = ("UTC", "Etc/UTC", "+00:00", "Z")
# What pandas noted of a frame whose types have since changed. The core gives it this key too.
NARROW_PANDAS = b"colstash:narrow_pandas"
_WITH_OFFSETS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_PARTIAL = b"colstash:partial"


def is_list(kind: pa.DataType) -> bool:
    """Whether it is a list with offsets, and no map."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def child_path(path: str, name: str) -> str:
    """Names a nested field for messages, such as "address.city"."""
    return f"{path}.{name}" if path else name


def index_advice(name: str) -> str:
    """The end of a message about a column that the user may not know of."""
    if not name.startswith("__index_level_"):
        return ""
    return "; it is the index of a pandas frame, which reset_index(drop=True) leaves out"


def is_text(kind: pa.DataType) -> bool:
    """Whether it is a string of any layout."""
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def by_name(fields: list[pa.Field], path: str) -> dict[str, pa.Field]:
    """Raises if a name is repeated."""
    named: dict[str, pa.Field] = {}
    for field in fields:
        if named.setdefault(field.name, field) is not field:
            name = child_path(path, field.name)
            raise TypeMismatchError(f"columns cannot be matched by name: {name!r} is repeated")
    return named


def partial_schema(fields: list[Any]) -> pa.Schema:
    """Declares these columns, and leaves any others as they come."""
    return pa.schema(fields, {_PARTIAL: b""})


def is_partial(schema: pa.Schema) -> bool:
    return _PARTIAL in (schema.metadata or ())


def _complete(partial: pa.Schema, found: pa.Schema) -> pa.Schema:
    """The columns that were found, in their order, and then the named ones that were not."""
    fields = by_name(list(found), "") | by_name(list(partial), "")
    if list(fields.values()) == list(found):
        return found
    # pandas notes each column's type there, and would convert the values back to the old ones.
    metadata = dict(found.metadata or {})
    if b"pandas" in metadata:
        metadata[NARROW_PANDAS] = metadata.pop(b"pandas")
    return pa.schema(fields.values(), metadata or None)


def convert_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with exactly the types of `schema`. Columns that it lacks are null."""
    if is_partial(schema):
        schema = _complete(schema, batch.schema)
    if batch.schema.equals(schema):
        return batch
    columns = _convert_fields(list(batch.schema), batch.columns, list(schema), "", batch.num_rows)
    for field, column in zip(schema, columns, strict=True):
        _check_nulls(field, column.null_count, field.name)
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _convert_fields(
    fields: list[pa.Field], arrays: list[pa.Array], wanted: list[pa.Field], path: str, rows: int
) -> list[pa.Array]:
    given = dict(zip(by_name(fields, path), arrays, strict=True))
    converted = [
        convert(given.pop(field.name, pa.nulls(rows)), field.type, child_path(path, field.name))
        for field in by_name(wanted, path).values()
    ]
    if given:
        name = child_path(path, next(iter(given)))
        raise TypeMismatchError(f"column {name!r} is not in the schema{index_advice(name)}")
    return converted


def _check_nulls(field: pa.Field, nulls: int, path: str) -> None:
    if nulls and not field.nullable:
        raise TypeMismatchError(f"column {path!r} lacks a value, but is declared not null")


def convert(array: pa.Array, kind: pa.DataType, path: str) -> pa.Array:
    """The same values as another type. Only a float may be rounded, to a narrower float."""
    if array.type == kind:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if pa.types.is_struct(array.type) and pa.types.is_struct(kind):
        children = _convert_fields(list(array.type), array.flatten(), list(kind), path, len(array))
        for field, child in zip(kind, children, strict=True):
            _check_nulls(field, child.null_count - array.null_count, child_path(path, field.name))
        return make_struct(children, list(kind), array.is_null())
    try:
        if is_sequence(array.type) and is_sequence(kind) and not hasattr(kind, "list_size"):
            return _convert_list(array, kind, path)
        if is_sequence(array.type) and pa.types.is_fixed_size_list(kind):
            return _convert_list(array, pa.list_(kind.value_field), path).cast(kind)
        if isinstance(kind, pa.BaseExtensionType):
            return pa.ExtensionArray.from_storage(kind, _convert_to_storage(array, kind, path))
        if pa.types.is_dictionary(kind):
            return _convert_to_dictionary(array, kind, path)
        if pa.types.is_dictionary(array.type):
            entries = array.dictionary
            # pyarrow cannot take from views.
            entries = entries.cast(_WITH_OFFSETS.get(entries.type, entries.type))
            return convert(entries.take(array.indices), kind, path)
        if pa.types.is_run_end_encoded(kind) and not pa.types.is_run_end_encoded(array.type):
            values = convert(array, kind.value_type, path)
            return pc.run_end_encode(values, run_end_type=kind.run_end_type)
        return _cast_exactly(array, kind)
    except pa.ArrowException as error:
        raise TypeMismatchError(
            f"column {path!r} holds {array.type} that cannot become {kind}: {error}"
        ) from None


def make_struct(children: list[pa.Array], fields: list[pa.Field], is_null: pa.Array) -> pa.Array:
    """A struct array, which has the length of `is_null` even if it has no fields."""
    validity = pc.invert(is_null).buffers()[1]
    return pa.Array.from_buffers(pa.struct(fields), len(is_null), [validity], children=children)


def _convert_list(array: pa.Array, kind: pa.DataType, path: str) -> pa.Array:
    items = convert(array.flatten(), kind.value_type, path)
    _check_nulls(kind.value_field, items.null_count, path)
    ends = pc.cumulative_sum(array.value_lengths().fill_null(0).cast(pa.int64()))
    offsets = pa.concat_arrays([pa.array([0], pa.int64()), ends])
    if is_list(kind):
        lists = pa.ListArray if pa.types.is_list(kind) else pa.LargeListArray
        return lists.from_arrays(offsets, items, type=kind, mask=array.is_null())
    views = pa.ListViewArray if pa.types.is_list_view(kind) else pa.LargeListViewArray
    sizes = pc.subtract(ends, offsets[:-1])
    return views.from_arrays(offsets[:-1], sizes, items, type=kind, mask=array.is_null())


def _convert_to_storage(array: pa.Array, kind: pa.DataType, path: str) -> pa.Array:
    """Lists of lists can become tensors of their shape, and so can other tensors."""
    if all(isinstance(each, pa.FixedShapeTensorType) for each in (array.type, kind)):
        if (array.type.shape, array.type.permutation) != (kind.shape, kind.permutation):
            raise pa.ArrowInvalid("their shapes differ")
        array = array.storage
    is_nested = is_sequence(array.type) and is_sequence(array.type.value_type)
    if is_nested and isinstance(kind, pa.FixedShapeTensorType) and not kind.permutation:
        shaped = kind.value_type
        for size in reversed(kind.shape):
            shaped = pa.list_(shaped, size)
        items = convert(array, shaped, path)
        for _ in kind.shape:
            items = items.flatten()
        size = kind.storage_type.list_size
        if len(items) != (len(array) - array.null_count) * size:
            raise pa.ArrowInvalid("a list within it is null")
        ends = pc.cumulative_sum(pc.if_else(array.is_null(), 0, size))
        offsets = pa.concat_arrays([pa.array([0], pa.int64()), ends])
        array = pa.LargeListArray.from_arrays(offsets, items, mask=array.is_null())
    return convert(array, kind.storage_type, path)


def is_sequence(kind: pa.DataType) -> bool:
    is_view = pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind)
    return bool(is_list(kind) or is_view or pa.types.is_fixed_size_list(kind))


def _convert_to_dictionary(array: pa.Array, kind: pa.DataType, path: str) -> pa.Array:
    """Plain values that become ordered categories get their own order, as in pandas."""
    if pa.types.is_dictionary(array.type):
        indices, entries = array.indices, array.dictionary
    else:
        values = convert(array, _WITH_OFFSETS.get(kind.value_type, kind.value_type), path)
        entries = values.drop_null().unique()
        entries = entries.sort() if kind.ordered else entries
        indices = pc.index_in(values, entries)
    entries = convert(entries, kind.value_type, path)
    return pa.DictionaryArray.from_arrays(
        indices.cast(kind.index_type), entries, ordered=kind.ordered
    )


def _cast_exactly(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_integer(array.type) and pa.types.is_decimal(kind):
        # pyarrow judges this cast by the types, and that between decimals by the values.
        return array.cast(pa.decimal256(20, 0)).cast(kind)
    if pa.types.is_floating(array.type) and pa.types.is_floating(kind):
        cast = array.cast(kind)
        finite = [pc.is_finite(each.cast(pa.float64())) for each in (array, cast)]
        if not finite[0].equals(finite[1]):
            raise pa.ArrowInvalid("a value is too large")
        return cast
    if array.type == pa.uuid() and is_text(kind):
        raise pa.ArrowInvalid("its bytes would be taken for text; give str(value)")
    cast = array.cast(kind)
    _check_zones(array.type, kind)
    if not _same_values(cast.cast(array.type), array):
        raise pa.ArrowInvalid("a value would change")
    return cast


def _check_zones(*kinds: pa.DataType) -> None:
    """pyarrow takes a time with no zone to be in UTC, which would move the clock of any other."""
    times = [kind for kind in kinds if pa.types.is_timestamp(kind) or pa.types.is_date(kind)]
    zones = {getattr(kind, "tz", None) for kind in times}
    if None in zones and not zones.issubset({None, *UTC_NAMES}):
        raise pa.ArrowInvalid("only one of them has a time zone")


def _same_values(first: pa.Array, second: pa.Array) -> bool:
    """As `equals`, by which a NaN differs from itself."""
    return bool(first.equals(second) or repr(first.to_pylist()) == repr(second.to_pylist()))
