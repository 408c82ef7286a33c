"""A user's function as the source of partitions."""

import threading
import weakref
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeAlias

import pyarrow as pa

from colstash._arguments import check_function
from colstash._conversion import convert_batch, index_advice
from colstash._errors import LostError, TypeMismatchError
from colstash._sources import Source, to_batches
from colstash._widening import blank_columns, borrow_types, widen_schema

NativeSource: TypeAlias = tuple[object, Callable[[], object | None]]
"""A schema capsule, and a function that gives an array capsule each time and then None."""


class Computation:
    """Calls the function, and gives every batch that it ever returns the same schema."""

    def __init__(self, function: Callable[[int], Source], schema: pa.Schema | None) -> None:
        check_function(function, "compute")
        self._function = function
        self._declared = schema
        self._schema = schema
        self._lock = threading.Lock()

    def schema_capsule(self) -> object | None:
        return None if self._declared is None else self._declared.__arrow_c_schema__()

    def weakly(self) -> Callable[[int], NativeSource | None]:
        """For the extension to keep.

        The function often refers to its own store. The garbage collector could not see that cycle
        if it led through C++, and the store would never be freed.
        """
        reference = weakref.ref(self)

        def compute(partition: int) -> NativeSource | None:
            if (computation := reference()) is None:
                raise LostError(f"partition {partition} is lost, and so is its function")
            return computation.compute(partition)

        return compute

    def compute(self, partition: int) -> NativeSource | None:
        """None if there are no rows, and nothing to tell their schema."""
        batches = to_batches(self._function(partition), self._declared)
        first = next((batch for batch in batches if batch.num_rows or batch.num_columns), None)
        if first is None:
            return None
        with self._lock:
            if self._schema is None:
                self._schema = first.schema
        capsules = self._capsules(chain([first], batches), self._schema, partition)
        return self._schema.__arrow_c_schema__(), lambda: next(capsules, None)

    @staticmethod
    def _capsules(
        batches: Iterator[pa.RecordBatch], schema: pa.Schema, partition: int
    ) -> Iterator[object]:
        for batch in batches:
            if not batch.schema.equals(schema):
                _check_fits(
                    borrow_types(batch.schema, blank_columns(batch), schema), schema, partition
                )
            yield convert_batch(batch, schema).__arrow_c_array__()[1]


def _check_fits(found: pa.Schema, schema: pa.Schema, partition: int) -> None:
    """Blocks may be published with the schema already, so it cannot be widened any more."""
    types = dict(zip(schema.names, schema.types, strict=True))
    for field in widen_schema(schema, found):
        before = types.get(field.name)
        if before != field.type:
            was = "had no such column" if before is None else f"made it {before}"
            advice = index_advice(field.name) or "; declare the columns with schema="
            raise TypeMismatchError(
                f"column {field.name!r} needs {field.type} in partition {partition}, but the rows "
                f"that were computed first {was}{advice}"
            )
