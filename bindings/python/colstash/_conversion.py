"""Changing the types of Arrow data without changing its values.

pyarrow's own casts drop the fields that a type lacks, and the time of day from a timestamp. Here
either is an error.
"""

import pyarrow as pa
import pyarrow.compute as pc

from colstash._errors import TypeMismatchError

TIME_UNITS = ("s", "ms", "us", "ns")


def is_list(kind: pa.DataType) -> bool:
    """Whether it is a list with offsets, and no map."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def child_path(path: str, name: str) -> str:
    """Names a nested field for messages, such as "address.city"."""
    return f"{path}.{name}" if path else name


def widen_schema(first: pa.Schema, second: pa.Schema) -> pa.Schema:
    """A schema for the rows of both: the columns of either, with types that hold the values."""
    return _with_fields(first, _widen_fields(list(first), list(second), ""))


def blank_columns(batch: pa.RecordBatch) -> set[str]:
    """The columns that hold no value. Their types are guesses: pandas makes them doubles."""
    columns = zip(batch.schema.names, batch.columns, strict=True)
    return {name for name, column in columns if column.null_count == len(column)}


def borrow_types(schema: pa.Schema, names: set[str], other: pa.Schema) -> pa.Schema:
    """The schema, with the types that `other` has for the named columns."""
    types = {field.name: field.type for field in other if field.name in names}
    usable = {name: kind for name, kind in types.items() if not pa.types.is_null(kind)}
    fields = [field.with_type(usable.get(field.name, field.type)) for field in schema]
    return _with_fields(schema, fields)


def _with_fields(schema: pa.Schema, fields: list[pa.Field]) -> pa.Schema:
    if fields == list(schema):
        return schema
    # pandas notes each column's type there, and would convert the values back to the old ones.
    metadata = {key: value for key, value in (schema.metadata or {}).items() if key != b"pandas"}
    return pa.schema(fields, metadata or None)


def _widen_fields(first: list[pa.Field], second: list[pa.Field], path: str) -> list[pa.Field]:
    ours, theirs = _by_name(first, path), _by_name(second, path)
    widened = []
    for name, field in (ours | theirs).items():
        if name in ours and name in theirs:
            widened.append(_widen_field(ours[name], theirs[name], child_path(path, name)))
        else:
            widened.append(field.with_nullable(True))
    return widened


def _widen_field(first: pa.Field, second: pa.Field, path: str) -> pa.Field:
    kind = _widen(first.type, second.type, path)
    return first.with_type(kind).with_nullable(first.nullable or second.nullable)


def _widen(first: pa.DataType, second: pa.DataType, path: str) -> pa.DataType:
    if first == second or pa.types.is_null(second):
        return first
    if pa.types.is_null(first):
        return second
    if pa.types.is_struct(first) and pa.types.is_struct(second):
        return pa.struct(_widen_fields(list(first), list(second), path))
    if is_list(first) and is_list(second):
        make = pa.list_ if pa.types.is_list(first) else pa.large_list
        return make(_widen_field(first.value_field, second.value_field, path))
    if {first, second} == {pa.int64(), pa.uint64()}:
        return pa.uint64()
    pair = (first, second)
    if all(map(pa.types.is_timestamp, pair)) and first.tz and second.tz:
        return pa.timestamp(max(first.unit, second.unit, key=TIME_UNITS.index), first.tz)
    if all(pa.types.is_decimal(kind) or pa.types.is_integer(kind) for kind in pair):
        # pyarrow adds to the precision, but Python's numbers are given all that there is.
        precision = max(getattr(kind, "precision", 0) for kind in pair)
        if precision in (38, 76):
            scale = max(getattr(kind, "scale", 0) for kind in pair)
            return (pa.decimal128 if precision == 38 else pa.decimal256)(precision, scale)
    if is_text(first) and is_text(second):
        return first
    # pyarrow would turn text into bytes, and decimals into floats.
    inexact = any(map(pa.types.is_decimal, pair)) and any(map(pa.types.is_floating, pair))
    if not inexact and not any(map(is_text, pair)):
        schemas = [pa.schema([("", kind)]) for kind in pair]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        except pa.ArrowException:
            pass
    raise TypeMismatchError(f"column {path!r} holds both {first} and {second}")


def is_text(kind: pa.DataType) -> bool:
    """Whether it is a string of any layout."""
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _by_name(fields: list[pa.Field], path: str) -> dict[str, pa.Field]:
    named: dict[str, pa.Field] = {}
    for field in fields:
        if named.setdefault(field.name, field) is not field:
            name = child_path(path, field.name)
            raise TypeMismatchError(f"columns cannot be matched by name: {name!r} is repeated")
    return named


def convert_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with exactly the types of `schema`. Columns that it lacks are null."""
    if batch.schema.equals(schema):
        return batch
    columns = _convert_fields(list(batch.schema), batch.columns, list(schema), "", batch.num_rows)
    for field, column in zip(schema, columns, strict=True):
        _check_nulls(field, column.null_count, field.name)
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _convert_fields(
    fields: list[pa.Field], arrays: list[pa.Array], wanted: list[pa.Field], path: str, rows: int
) -> list[pa.Array]:
    given = dict(zip(_by_name(fields, path), arrays, strict=True))
    converted = [
        convert(given.pop(field.name, pa.nulls(rows)), field.type, child_path(path, field.name))
        for field in wanted
    ]
    if given:
        name = child_path(path, next(iter(given)))
        raise TypeMismatchError(f"column {name!r} is not in the schema")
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
        if is_list(array.type) and is_list(kind):
            return _convert_list(array, kind, path)
        if is_list(array.type) and pa.types.is_fixed_size_list(kind):
            return _convert_list(array, pa.list_(kind.value_field), path).cast(kind)
        if isinstance(kind, pa.BaseExtensionType):
            return pa.ExtensionArray.from_storage(kind, convert(array, kind.storage_type, path))
        if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(array.type):
            return convert(array, kind.value_type, path).dictionary_encode().cast(kind)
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
    lists = pa.ListArray if pa.types.is_list(kind) else pa.LargeListArray
    return lists.from_arrays(offsets, items, type=kind, mask=array.is_null())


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
    cast = array.cast(kind)
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if not _same_values(cast.cast(array.type), array):
        raise pa.ArrowInvalid("a value would change")
    return cast


def _same_values(first: pa.Array, second: pa.Array) -> bool:
    """As `equals`, by which a NaN differs from itself."""
    return bool(first.equals(second) or repr(first.to_pylist()) == repr(second.to_pylist()))
