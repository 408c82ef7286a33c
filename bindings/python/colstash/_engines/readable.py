"""What an engine needs of a scan."""

from collections.abc import Iterator
from typing import Any, Protocol

import pyarrow as pa

from colstash._pushdown.columns import Columns
from colstash._pushdown.logic import Condition


class Readable(Protocol):
    @property
    def schema(self) -> pa.Schema: ...

    def batches(self) -> Iterator[pa.RecordBatch]: ...

    def count(self) -> int: ...

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    def _is_stored(self) -> bool:
        """Whether it can be counted without computing a partition."""

    def _testable(self, schema: pa.Schema) -> Columns:
        """The columns of its schema, for further conditions to test."""

    def _narrowed(
        self,
        positions: list[int] | None = None,
        conditions: list[Condition] | None = None,
        limit: int | None = None,
    ) -> "Readable":
        """Some of its columns, of the first rows that pass conditions from `_testable`."""

    def _typed(self, types: dict[str, Any]) -> "Readable":
        """The same rows, with these columns decoded as other types that hold the same values."""

    def _with_dictionaries(self) -> "Readable": ...
