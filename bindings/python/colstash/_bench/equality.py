"""Whether two tables hold the same data. Floats are compared by their bits, so NaN equals NaN."""

from dataclasses import dataclass

import pyarrow as pa

_UNSIGNED = {16: pa.uint16(), 32: pa.uint32(), 64: pa.uint64()}
_LISTS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
    pa.MapType: pa.list_,
}


def first_difference(first: pa.Table, second: pa.Table) -> str | None:
    """What differs, in a few words; or None. How the rows are cut into batches does not count."""
    if not first.schema.equals(second.schema, check_metadata=True):
        return "the schema"
    if first.num_rows != second.num_rows:
        return "the number of rows"
    for name, ours, theirs in zip(first.column_names, first.columns, second.columns, strict=True):
        if not _as_bits(ours).equals(_as_bits(theirs)):
            return f"column {name!r}"
    return None


@dataclass(frozen=True)
class _Relabelled:
    """The buffers of an array, offered as another type with the same layout."""

    array: pa.Array
    kind: pa.DataType

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.kind.__arrow_c_schema__(), self.array.__arrow_c_array__()[1]


def _as_bits(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = _without_floats(column.type)
    if kind == column.type:
        return column
    return pa.chunked_array([pa.array(_Relabelled(chunk, kind)) for chunk in column.chunks], kind)


def _without_floats(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_floating(kind):
        return _UNSIGNED[kind.bit_width]
    if isinstance(kind, pa.BaseExtensionType):
        return _without_floats(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_floats(kind.value_type), kind.ordered)
    children = [kind.field(index) for index in range(kind.num_fields)]
    fields = [child.with_type(_without_floats(child.type)) for child in children]
    if fields == children:
        return kind
    if pa.types.is_struct(kind):
        return pa.struct(fields)
    if pa.types.is_union(kind):
        return pa.union(fields, kind.mode, kind.type_codes)
    if pa.types.is_run_end_encoded(kind):
        return pa.run_end_encoded(kind.run_end_type, fields[1].type)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(fields[0], kind.list_size)
    return _LISTS[type(kind)](fields[0])
