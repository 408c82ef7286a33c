"""What an engine needs of a scan."""

from collections.abc import Callable, Iterator
from typing import Protocol

import pyarrow as pa

from colstash._pushdown.columns import Columns
from colstash._pushdown.logic import Condition


class Readable(Protocol):
    """`Scan` says what each of these does."""

    @property
    def schema(self) -> pa.Schema: ...

    def batches(self) -> Iterator[pa.RecordBatch]: ...

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    def _count_if_stored(self) -> int | None: ...

    def _testable(self) -> Columns: ...

    def _narrowed(
        self, names: list[str] | None, conditions: list[Condition], limit: int | None = None
    ) -> "Readable": ...

    def _retyped(
        self, choose: Callable[[pa.DataType], pa.DataType], *, coded: bool
    ) -> "Readable": ...
