"""Giving lists the fixed shapes of the columns that they are appended to."""

from contextlib import suppress

import pyarrow as pa

from colstash._conversion import convert, is_sequence
from colstash._errors import TypeMismatchError


def has_shape(kind: pa.DataType) -> bool:
    """Whether it is a fixed-size list or a tensor, or has one within."""
    if pa.types.is_fixed_size_list(kind) or isinstance(kind, pa.FixedShapeTensorType):
        return True
    return any(has_shape(kind.field(index).type) for index in range(kind.num_fields))


def with_shapes(batch: pa.RecordBatch, models: dict[str, pa.DataType]) -> pa.RecordBatch:
    """Elements keep their types. A column with a row of another shape is left as it is."""
    for position, field in enumerate(batch.schema):
        if field.name in models:
            kind = _shaped(field.type, models[field.name])
            with suppress(TypeMismatchError):
                column = convert(batch.column(position), kind, field.name)
                batch = batch.set_column(position, field.with_type(kind), column)
    return batch


def _shaped(kind: pa.DataType, model: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind) and pa.types.is_struct(model):
        models = {field.name: field.type for field in model}
        return pa.struct(f.with_type(_shaped(f.type, models.get(f.name, f.type))) for f in kind)
    if isinstance(model, pa.FixedShapeTensorType):
        return _as_tensor(kind, model)
    if not (is_sequence(kind) and is_sequence(model) and has_shape(model)):
        return kind
    element = kind.value_field.with_type(_shaped(kind.value_type, model.value_type))
    return pa.list_(element, getattr(model, "list_size", -1))


def _as_tensor(kind: pa.DataType, model: pa.FixedShapeTensorType) -> pa.DataType:
    element = kind
    for _ in model.shape:
        if not is_sequence(element):
            return kind
        element = element.value_type
    if element.num_fields or model.permutation:
        return kind
    return pa.fixed_shape_tensor(element, model.shape, model.dim_names)
