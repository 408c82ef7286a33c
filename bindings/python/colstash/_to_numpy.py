"""Arrow batches as NumPy arrays that belong to the caller."""

from collections import Counter
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from colstash._conversion import is_list, is_text
from colstash._errors import InvalidArgumentError

Array: TypeAlias = "np.ndarray[Any, Any]"

_EXACT_IN_DOUBLE = 2**53


def batch_to_numpy(batch: pa.RecordBatch) -> dict[str, Array]:
    names = batch.schema.names
    arrays = dict(zip(names, map(_to_numpy, batch.columns), strict=True))
    if len(arrays) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        raise InvalidArgumentError(f"a dict cannot hold the column {name!r}, which is repeated")
    return arrays


def _to_numpy(column: pa.Array) -> Array:
    """A copy, since Arrow's buffers may be those of a cached block."""
    array = _convert(column)
    return array if array.flags.writeable and array.flags.c_contiguous else array.copy()


def _convert(column: pa.Array) -> Array:
    kind = column.type
    if pa.types.is_fixed_size_list(kind):
        return _matrix(column)
    if isinstance(kind, pa.FixedShapeTensorType):
        return _tensors(column)
    if pa.types.is_dictionary(kind):
        return _convert(_pick(column.dictionary, column.indices))
    if pa.types.is_run_end_encoded(kind):
        runs = np.searchsorted(column.run_ends, column.offset + np.arange(len(column)), "right")
        return _convert(_pick(column.values, pa.array(runs)))
    return _lists(column) if is_list(kind) else _scalars(column)


def _scalars(column: pa.Array) -> Array:
    kind = column.type
    if pa.types.is_time(kind):  # Python's own times have no nanoseconds.
        ticks = column.view(pa.int32() if pa.types.is_time32(kind) else pa.int64())
        column = ticks.cast(pa.int64()).view(pa.duration(kind.unit))
    elif not _pyarrow_converts(column):
        return _objects(column.to_pylist())
    array: Array = column.to_numpy(zero_copy_only=False)
    return array


def _pyarrow_converts(column: pa.Array) -> bool:
    """Whether it does so with no loss. It makes doubles of integers that have nulls."""
    kind = column.type
    if pa.types.is_integer(kind) and 0 < column.null_count < len(column):
        values = column.drop_null().to_numpy()
        return max(-int(values.min()), int(values.max())) <= _EXACT_IN_DOUBLE
    if pa.types.is_null(kind) or pa.types.is_interval(kind):
        return False
    return pa.types.is_primitive(kind) or is_text(kind)


def _matrix(column: pa.Array) -> Array:
    rows, width = len(column), column.type.list_size
    items = column.values.slice(column.offset * width, rows * width)
    if column.null_count:
        is_null = np.repeat(column.is_null().to_numpy(zero_copy_only=False), width)
        items = _pick(items, pa.array(np.arange(len(items)), mask=is_null))
    flat = _convert(items)
    return flat.reshape(rows, width, *flat.shape[1:])


def _tensors(column: pa.Array) -> Array:
    kind = column.type
    stored = _matrix(column.storage).reshape(len(column), *kind.shape)
    if not kind.permutation:
        return stored
    return stored.transpose(0, *(axis + 1 for axis in kind.permutation))


def _lists(column: pa.Array) -> Array:
    offsets = column.offsets.to_numpy()
    items = _to_numpy(column.values[offsets[0] : offsets[-1]])
    lists = _objects([items[start:end] for start, end in pairwise((offsets - offsets[0]).tolist())])
    lists[column.is_null().to_numpy(zero_copy_only=False)] = None
    return lists


def _pick(values: pa.Array, indices: pa.Array) -> pa.Array:
    """As `take`, which pyarrow lacks for some types."""
    try:
        return values.take(indices)
    except pa.ArrowNotImplementedError:
        null = pa.nulls(1, values.type)
        picked = [null if at is None else values.slice(at, 1) for at in indices.to_pylist()]
        return pa.concat_arrays([values[:0], *picked])


def _objects(values: list[Any]) -> Array:
    return np.fromiter(values, object, len(values))
