"""A source as the extension writes it: batches whose types may widen as they come."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TypeAlias

import pyarrow as pa

from colstash._batching import COPY_BYTES, convert_in_slices, null_bytes
from colstash._conversion import convert, is_partial
from colstash._source_types import Source
from colstash._sources import to_batches
from colstash._widening import CommonSchema, has_same_fields

Piece: TypeAlias = tuple[object | None, object]
"""The capsule of a schema, if that has changed, and the capsule of an array."""


def pieces_of(source: Source, declared: pa.Schema | None) -> Iterator[Piece]:
    """Its rows, in at least one piece. Each schema holds the rows of all the pieces before it."""
    batches = to_batches(source, declared)
    written = None
    if declared is None or is_partial(declared):
        typed = _widening(batch for batch in batches if batch.num_rows or batch.num_columns)
    else:
        typed = zip(repeat(declared), batches)
        yield _no_rows(written := declared)
    for schema, batch in typed:
        is_same = schema is written or (written is not None and has_same_fields(schema, written))
        yield None if is_same else schema.__arrow_c_schema__(), batch.__arrow_c_array__()[1]
        written = schema
    if written is None:
        yield _no_rows(pa.schema([]) if declared is None else declared.remove_metadata())


def _no_rows(schema: pa.Schema) -> Piece:
    columns = [pa.nulls(0, field.type) for field in schema]
    piece: Piece = pa.RecordBatch.from_arrays(columns, schema=schema).__arrow_c_array__()
    return piece


def _widening(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.Schema, pa.RecordBatch]]:
    """Their rows, each batch with the schema that all so far need."""
    common = CommonSchema()
    waiting = _Waiting()
    written = None
    for batch in batches:
        if waiting.batches and not waiting.has_room_for(batch):
            written = common.schema
            yield from zip(repeat(written), waiting.join(written))
        common.add(batch)
        is_settled = not waiting.batches and (written is None or batch.schema.equals(written))
        if not is_settled and waiting.has_room_for(batch):
            waiting.add(batch)
        else:
            written = common.schema
            yield from zip(repeat(written), convert_in_slices(batch, written))
    if waiting.batches:
        yield from zip(repeat(common.schema), waiting.join(common.schema))


class _Waiting:
    """Small batches of differing types, to be converted together.

    One by one, each would take time for every column of the others, and might begin a new block.
    """

    def __init__(self) -> None:
        self.batches: list[pa.RecordBatch] = []
        self._rows = 0
        self._bytes = 0
        self._row_bytes = 0  # Of a row of nulls, in every column so far.
        self._null_bytes: dict[str, int] = {}

    def has_room_for(self, batch: pa.RecordBatch) -> bool:
        for field in batch.schema:
            more = max(null_bytes(field.type), 1) - self._null_bytes.get(field.name, 0)
            if more > 0:
                self._null_bytes[field.name] = self._null_bytes.get(field.name, 0) + more
                self._row_bytes += more
        nulls = (self._rows + batch.num_rows) * self._row_bytes
        return bool(max(nulls, self._bytes + _held_bytes(batch)) <= COPY_BYTES)

    def add(self, batch: pa.RecordBatch) -> None:
        self.batches.append(pa.concat_batches([batch]))  # A source may fill its buffers again.
        self._rows += batch.num_rows
        self._bytes += _held_bytes(batch)

    def join(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Takes them all, as batches of `schema`."""
        batches, rows = self.batches, self._rows
        self.batches, self._rows, self._bytes = [], 0, 0
        if all(batch.schema.equals(schema) for batch in batches):
            yield from batches
            return
        found: defaultdict[str, list[tuple[int, pa.Array]]] = defaultdict(list)
        start = 0
        for batch in batches:
            for name, array in zip(batch.schema.names, batch.columns, strict=True):
                found[name].append((start, array))
            start += batch.num_rows
        columns = [_join_column(field, found[field.name], rows) for field in schema]
        joined = pa.Table.from_arrays(columns, schema=schema).to_batches()
        yield from joined or convert_in_slices(batches[-1], schema)


def _held_bytes(batch: pa.RecordBatch) -> int:
    """Even an empty batch takes memory, for each of its columns."""
    return int(batch.nbytes + 512 * (batch.num_columns + 1))


def _join_column(field: pa.Field, found: list[tuple[int, pa.Array]], rows: int) -> pa.ChunkedArray:
    """`found` has arrays, each with the row at which it starts. The other rows are null."""
    parts = []
    end = 0
    for start, array in [*found, (rows, pa.nulls(0))]:
        parts += [pa.nulls(start - end, field.type), convert(array, field.type, field.name)]
        end = start + len(array)
    column = pa.chunked_array([part for part in parts if len(part)], field.type)
    # Joining dictionaries could change the order of their entries, or overflow their indices.
    return column if _has_dictionary(field.type) else pa.chunked_array([column.combine_chunks()])


def _has_dictionary(kind: pa.DataType) -> bool:
    children = (kind.field(index).type for index in range(kind.num_fields))
    return pa.types.is_dictionary(kind) or any(map(_has_dictionary, children))
