"""Finding the types that hold the values of several batches."""

from functools import reduce

import pyarrow as pa

from colstash._conversion import TIME_UNITS, by_name, child_path, convert_batch, is_list, is_text
from colstash._errors import TypeMismatchError


def settle(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """The batches, with one schema."""
    if not batches:
        return []
    schema = reduce(widen_schema, (batch.schema for batch in batches))
    return [convert_batch(batch, schema) for batch in batches]


def widen_schema(first: pa.Schema, second: pa.Schema) -> pa.Schema:
    """A schema for the rows of both: the columns of either, with types that hold the values."""
    return _with_fields(first, _widen_fields(list(first), list(second), ""))


def blank_columns(batch: pa.RecordBatch) -> set[str]:
    """The columns that hold no value. Their types are guesses: pandas makes them doubles."""
    # As chunked arrays, since older pyarrow has no class for the arrays of some intervals.
    columns = zip(batch.schema.names, pa.Table.from_batches([batch]).columns, strict=True)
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
    ours, theirs = by_name(first, path), by_name(second, path)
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
