"""A dict of columns, as Arrow batches. Whatever must be copied is copied a piece at a time."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import pairwise
from typing import Any

import pyarrow as pa

from colstash._arguments import check_text
from colstash._batching import COPY_BYTES, LEAST_COLUMN_BYTES, OBJECT_BYTES, settle_first
from colstash._conversion import TIME_UNITS
from colstash._errors import InvalidArgumentError
from colstash._libraries import is_arrow, is_frame_of, is_of
from colstash._objects import without_matrix
from colstash._pandas import pandas_to_frame, pandas_to_tables
from colstash._polars import exportable_frame
from colstash._rows import VECTOR_TYPES, values_to_batches
from colstash._widening import settle

_NUMPY_TIMES = (
    "datetime64[D]",
    *(f"{kind}[{unit}]" for kind in ("datetime64", "timedelta64") for unit in TIME_UNITS),
)


def is_typed_array(item: Any) -> bool:
    """Whether it is an array of NumPy, of any shape, that Arrow has a type for."""
    if type(item).__name__ not in ("ndarray", "MaskedArray", "memmap"):
        return False
    has_type = item.dtype.char in VECTOR_TYPES + "e" or item.dtype.name in _NUMPY_TIMES
    return has_type and item.ndim >= 1 and 0 < math.prod(item.shape[1:]) < 2**31


def columns_to_batches(
    columns: Mapping[str, Any], schema: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    """At least one, unless there is no column. `schema` settles what objects could be read as."""
    columns = {name: without_matrix(values) for name, values in columns.items()}
    declared = {} if schema is None else {field.name: field for field in schema}
    share = max(COPY_BYTES // max(len(columns), 1), LEAST_COLUMN_BYTES)
    pieces = {
        check_text(name, "a column's name"): _pieces(values, name, declared.get(name), share)
        for name, values in columns.items()
    }
    _check_lengths({name: len(each) for name, each in columns.items() if isinstance(each, Sized)})
    _check_aligned({name: each.index for name, each in columns.items() if _is_series(each)})
    batches = _side_by_side([_Queue(name, each) for name, each in pieces.items()])
    is_typed = all(is_typed_array(each) or isinstance(each, pa.Array) for each in columns.values())
    return batches if is_typed or schema is not None else settle_first(batches)


class _Queue:
    """The next values of one column."""

    def __init__(self, name: str, pieces: Iterable[pa.ChunkedArray]) -> None:
        self.name = name
        self.held = pa.chunked_array([], pa.null())
        self._pieces = iter(pieces)
        self._low = 0

    def fill(self) -> None:
        """Tops up early: a few values left over would make a tiny batch of every column."""
        while len(self.held) <= self._low and (piece := next(self._pieces, None)) is not None:
            self.held = self._joined(piece) if len(self.held) else piece
            self._low = len(piece) // 2

    def take(self, rows: int) -> pa.ChunkedArray:
        taken, self.held = self.held[:rows], self.held[rows:]
        return taken

    def _joined(self, piece: pa.ChunkedArray) -> pa.ChunkedArray:
        chunks = [*self.held.chunks, *piece.chunks]
        batches = settle([pa.record_batch([chunk], names=[self.name]) for chunk in chunks])
        return pa.Table.from_batches(batches).combine_chunks()[0]


def _side_by_side(queues: list[_Queue]) -> Iterator[pa.RecordBatch]:
    done = 0
    while True:
        for queue in queues:
            queue.fill()
        if not (rows := min((len(queue.held) for queue in queues), default=0)):
            break
        yield from pa.table({queue.name: queue.take(rows) for queue in queues}).to_batches()
        done += rows
    _check_lengths({queue.name: done + len(queue.held) for queue in queues})
    if not done:
        yield pa.record_batch({queue.name: pa.nulls(0, queue.held.type) for queue in queues})


def _check_lengths(lengths: dict[str, int]) -> None:
    if len(set(lengths.values())) > 1:
        short, long = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
        raise InvalidArgumentError(
            f"the columns differ in length: {short!r} has {lengths[short]} values, "
            f"and {long!r} has more"
        )


def _is_series(values: object) -> bool:
    return is_of("pandas", ("Series",), values)


def _check_aligned(indexes: dict[str, Any]) -> None:
    """A frame of these series would pair their values by label, and so make other rows."""
    for (name, index), (other_name, other) in pairwise(indexes.items()):
        if index.nlevels == other.nlevels and not index.equals(other) and index.isin(other).all():
            raise InvalidArgumentError(
                f"the series {name!r} and {other_name!r} have the same labels in another order; "
                "to pair their values by label give a DataFrame, or by position give their .array"
            )


def _pieces(
    values: Any, name: str, declared: pa.Field | None, most_bytes: int
) -> Iterable[pa.ChunkedArray]:
    # A set has no order that would line its values up with those of other columns.
    no_sequence = isinstance(values, str | bytes | Mapping | set | frozenset)
    is_frame = hasattr(type(values), "columns") and is_arrow(values)
    if (
        no_sequence
        or is_frame
        or not hasattr(values, "__iter__")
        or getattr(values, "ndim", 1) == 0
    ):
        raise InvalidArgumentError(
            f"a dict as the source holds columns, but {name!r} is no sequence; "
            "for one row, give a list of one dict"
        )
    if is_typed_array(values):
        # Nested lists convert to whichever type was declared.
        arrays = _numpy_pieces(values, most_bytes, nested=declared is not None)
        return (pa.chunked_array([array]) for array in arrays)
    if is_of("pandas", ("Series", "Index", "ExtensionArray"), values):
        schema = None if declared is None else pa.schema([declared])
        return (
            each[0] for each in pandas_to_tables(pandas_to_frame(values, name), schema, most_bytes)
        )
    if is_frame_of("polars", values):
        return [pa.table(exportable_frame(values.to_frame(name)))[0]]
    if is_arrow(values):
        return [pa.chunked_array(values)]
    batches = values_to_batches(values, name, declared, min(most_bytes, OBJECT_BYTES))
    return (pa.chunked_array(batch.columns) for batch in batches)


def _numpy_pieces(values: Any, most_bytes: int, *, nested: bool) -> Iterator[pa.Array]:
    if not values.size or (
        values.ndim == 1 and values.flags.c_contiguous and values.dtype.isnative
    ):
        yield _numpy_to_arrow(values, nested)  # Arrow shares its memory.
        return
    step = max(most_bytes * len(values) // values.nbytes, 1)
    for start in range(0, len(values), step):
        yield _numpy_to_arrow(values[start : start + step], nested)


def _numpy_to_arrow(values: Any, nested: bool) -> pa.Array:
    """Rows of several dimensions are tensors; or if `nested`, lists of lists."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    array, shape = pa.array(values.ravel()), values.shape[1:]
    if len(shape) > 1 and not nested:
        rows = pa.FixedSizeListArray.from_arrays(array, math.prod(shape))
        return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(array.type, shape), rows)
    for size in reversed(shape):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array
