"""A filter that comes after a limit.

The core applies filters first. But the rows that pass such a filter are the first so many of those
that pass both it and the filters before it, so it is enough to count them.
"""

from collections.abc import Iterator
from typing import Protocol

import pyarrow as pa

from colstash._filters import Conditions, NativeFilter, native_name
from colstash._pushdown.aggregates import count_passing
from colstash._pushdown.expressions import ExpressionFilter


class Limited(Protocol):
    """`Selection` says what each of these does."""

    def _stored_schema(self) -> pa.Schema: ...

    def _batches_of(self, columns: list[str]) -> Iterator[pa.RecordBatch]: ...


class LaterFilter:
    def __init__(
        self, before: Limited, conditions: Conditions, expression: ExpressionFilter | None
    ) -> None:
        """The filter is one of the two, and names columns as the dataset does."""
        self.before = before
        self._conditions = conditions
        self._expression = expression
        self._counted: dict[int, int] = {}

    def rows(self, partitions: int) -> int:
        """How many pass. That changes only when the dataset comes to have more `partitions`."""
        if (rows := self._counted.get(partitions)) is None:
            rows = self._count() if self._expression is None else self._evaluate(self._expression)
            self._counted = {partitions: rows}
        return rows

    def _count(self) -> int:
        parts = self._conditions.native
        tested = list(dict.fromkeys(part[0] for part in parts if len(part) == 3))
        labels = {name: str(position) for position, name in enumerate(tested)}
        filter: NativeFilter = [
            (labels[part[0]], *part[1:]) if len(part) == 3 else part for part in parts
        ]
        batches = self.before._batches_of(tested)
        return count_passing(filter, (each.rename_columns([*labels.values()]) for each in batches))

    def _evaluate(self, filter: ExpressionFilter) -> int:
        whole = filter.whole(self.before._stored_schema())
        batches = self.before._batches_of([native_name((name,)) for name in whole.tested.names])
        return sum(whole.passes(batch).true_count for batch in batches)
