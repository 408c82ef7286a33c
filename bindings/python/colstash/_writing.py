"""Persisting batches whose types may widen as they come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain

import pyarrow as pa

from colstash import _native
from colstash._capsules import Stream
from colstash._conversion import convert_batch
from colstash._errors import LostError, OverBudgetError
from colstash._widening import blank_columns, borrow_types, widen_schema


def write_batches(
    batches: Iterable[pa.RecordBatch],
    declared: pa.Schema | None,
    open_writer: Callable[[object], _native.Writer],
) -> _native.Dataset:
    """Writes them all, with a schema that holds them all. `open_writer` takes a schema capsule."""
    with _written(batches, declared, open_writer) as writer:
        return writer.commit()


def with_one_schema(
    batches: Iterable[pa.RecordBatch], open_writer: Callable[[object], _native.Writer]
) -> Iterator[pa.RecordBatch]:
    """Their rows, once all have been seen. Until then they wait in the store, unpublished."""
    with _written(batches, None, open_writer) as writer:
        stream = _take_back(writer)
    yield from stream


@contextmanager
def _written(
    batches: Iterable[pa.RecordBatch],
    declared: pa.Schema | None,
    open_writer: Callable[[object], _native.Writer],
) -> Iterator[_native.Writer]:
    """A writer that has taken them all.

    When a batch needs a wider schema, the rows so far are set aside, still encoded and within the
    store's budget. At the end they are converted, once, however often the schema has changed.
    """
    with ExitStack() as cleanup:

        def start(schema: pa.Schema) -> _native.Writer:
            writer = open_writer(schema.__arrow_c_schema__())
            cleanup.callback(writer.abandon)
            return writer

        def take_back(writer: _native.Writer) -> Stream:
            stream = _take_back(writer)
            cleanup.callback(stream.close)
            writer.abandon()
            return stream

        set_aside = []
        schema = pa.schema([]) if declared is None else declared
        blank: set[str] = set()  # The columns that have had no value yet.
        # Opened before the source is touched, so that a taken name or a bad level costs no rows.
        writer = start(schema)
        for index, batch in enumerate(batches):
            if index == 0 and declared is None:
                writer.abandon()
                schema = batch.schema
                blank = set(schema.names)
                writer = start(schema)
            elif not batch.schema.equals(schema):
                theirs = borrow_types(batch.schema, blank_columns(batch), schema)
                blank |= set(theirs.names) - set(schema.names)
                wider = widen_schema(borrow_types(schema, blank, theirs), theirs)
                if not wider.equals(schema):
                    set_aside.append(take_back(writer))
                    schema = wider
                    writer = start(schema)
            if blank:
                blank -= set(batch.schema.names) - blank_columns(batch)
            _append(writer, batch, schema)

        if set_aside:
            set_aside.append(take_back(writer))
            writer = start(schema)
            try:
                for batch in chain.from_iterable(set_aside):
                    _append(writer, batch, schema)
            except LostError as error:
                raise OverBudgetError(
                    "the rows did not fit while their types were widened; give schema="
                ) from error
        yield writer


def _take_back(writer: _native.Writer) -> Stream:
    failure = _native.Failure()
    return Stream(writer.take_back(failure), failure)


def _append(writer: _native.Writer, batch: pa.RecordBatch, schema: pa.Schema) -> None:
    writer.append(convert_batch(batch, schema).__arrow_c_array__()[1])
