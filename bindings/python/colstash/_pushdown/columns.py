"""The tests of a column on which the core agrees with every library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from colstash._conversion import is_text
from colstash._pushdown.logic import Condition

Path: TypeAlias = tuple[str, ...]

MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ORDERINGS = ("<", "<=", ">", ">=")


@dataclass(frozen=True)
class Column:
    """A column, or a field of a record, by its path in the dataset."""

    path: Path
    field: pa.Field

    @property
    def is_dictionary(self) -> bool:
        return bool(pa.types.is_dictionary(self.field.type))

    @property
    def kind(self) -> pa.DataType:
        """The type of its values."""
        return self.field.type.value_type if self.is_dictionary else self.field.type

    def test(self, op: str, operands: pa.Array) -> Condition | None:
        """In the core's order, where NaN is the greatest float. Only `in` has several operands."""
        own = family(self.kind)
        if own is None or own != family(operands.type) or operands.null_count:
            return None
        # Categories may have an order of their own. Polars notes that in the metadata.
        has_order = self.is_dictionary and (self.field.type.ordered or self.field.metadata)
        if has_order and op in _ORDERINGS:
            return None
        values = list(operands) if pa.types.is_temporal(operands.type) else operands.to_pylist()
        return self.path, op, values if op == "in" else values[0]

    def null_test(self, op: str) -> Condition | None:
        """Libraries disagree on when a union, or a run, is null."""
        kind = self.kind
        is_plain = family(kind) or pa.types.is_struct(kind) or pa.types.is_list(kind)
        return (self.path, op) if is_plain or pa.types.is_large_list(kind) else None


class Columns:
    """The columns that a library sees."""

    def __init__(self, schema: pa.Schema, paths: Mapping[str, Path] | None = None) -> None:
        """`paths` has those that the core may test, by name. By default they are a dataset's."""
        self.schema = schema
        self._paths = {name: (name,) for name in schema.names} if paths is None else paths

    def find(self, names: Sequence[str]) -> Column | None:
        parent, field = self.schema, None
        for name in names:
            is_record = field is None or pa.types.is_struct(parent)
            if not is_record or (index := parent.get_field_index(name)) < 0:  # Or it repeats.
                return None
            field = parent.field(index)
            if b"ARROW:extension:name" in (field.metadata or {}):
                return None
            parent = field.type
        if field is None or names[0] not in self._paths:
            return None
        return Column((*self._paths[names[0]], *names[1:]), field)


def family(kind: pa.DataType) -> str | None:
    """Values of one family compare exactly, whatever their widths, scales and units."""
    types = pa.types
    if types.is_integer(kind) or types.is_decimal(kind):
        return "exact number"
    if types.is_float32(kind) or types.is_float64(kind):
        return "float"
    if is_text(kind):
        return "text"
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return "bytes"
    if types.is_timestamp(kind):
        return "wall time" if kind.tz is None else "instant"
    if types.is_time(kind):
        return "time of day"
    if types.is_duration(kind):
        return "duration"
    return str(kind) if types.is_boolean(kind) or types.is_date(kind) else None
