"""Whether two tables hold the same data. Floats are compared by their bits, so NaN equals NaN."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

_BITS = {16: pa.uint16(), 32: pa.uint32(), 64: pa.uint64()}


def first_difference(first: pa.Table, second: pa.Table) -> str | None:
    """What differs, in a few words; or None. How the rows are cut into batches does not count."""
    if not first.schema.equals(second.schema, check_metadata=True):
        return "the schema"
    if first.num_rows != second.num_rows:
        return "the number of rows"
    for name, ours, theirs in zip(first.column_names, first.columns, second.columns, strict=True):
        as_bits = _has_floats(ours.type)
        if not (all(map(_same, *_align(ours, theirs))) if as_bits else ours.equals(theirs)):
            return f"column {name!r}"
    return None


def _has_floats(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return _has_floats(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _has_floats(kind.value_type)
    children = (kind.field(index).type for index in range(kind.num_fields))
    return pa.types.is_floating(kind) or any(map(_has_floats, children))


def _align(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> tuple[list[pa.Array], ...]:
    """The same rows of both, in pieces that lie within one chunk of each."""
    batches = pa.table([ours, theirs], names=["ours", "theirs"]).to_batches()
    batches = [batch for batch in batches if batch.num_rows]
    return [batch.column(0) for batch in batches], [batch.column(1) for batch in batches]


def _same(first: pa.Array, second: pa.Array) -> bool:
    if not _has_floats(first.type):
        return bool(first.equals(second))
    return len(first) == len(second) and all(map(_same, _parts(first), _parts(second)))


def _parts(array: pa.Array) -> Iterator[pa.Array]:
    """Simpler arrays that between them hold all of its values, and nothing that nulls hide."""
    kind = array.type
    if pa.types.is_floating(kind):
        yield array.view(_BITS[kind.bit_width])
    elif isinstance(kind, pa.BaseExtensionType):
        yield array.storage
    elif pa.types.is_dictionary(kind):
        yield from (array.indices, array.dictionary)
    elif pa.types.is_run_end_encoded(kind):
        runs = pa.array(range(len(array.values)), pa.int64())
        numbered = pa.RunEndEncodedArray.from_arrays(array.run_ends, runs)
        yield array.values.take(pc.run_end_decode(numbered.slice(array.offset, len(array))))
    elif pa.types.is_struct(kind):
        yield array.is_null()
        valid = array.drop_null()
        yield from (valid.field(index) for index in range(kind.num_fields))
    elif pa.types.is_union(kind):
        yield from _alternatives(array)
    else:
        if pa.types.is_map(kind):
            entries = pa.list_(kind.field(0))
            array = pa.Array.from_buffers(
                entries, len(array), array.buffers()[:2], -1, array.offset, [array.values]
            )
        yield from (pc.list_value_length(array), array.flatten())


def _alternatives(array: pa.Array) -> Iterator[pa.Array]:
    def buffer(index: int, kind: pa.DataType) -> pa.Array:
        buffers = [None, array.buffers()[index]]
        return pa.Array.from_buffers(kind, len(array), buffers, offset=array.offset)

    if not len(array):
        return
    codes = buffer(1, pa.int8())
    yield codes
    for index, code in enumerate(array.type.type_codes):
        chosen = pc.equal(codes, code)
        if array.type.mode == "dense":
            yield array.field(index).take(buffer(2, pa.int32()).filter(chosen))
        else:
            yield array.field(index).filter(chosen)
