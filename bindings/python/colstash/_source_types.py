"""What a source may be, for type checkers."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias


class ArrowStream(Protocol):
    """A table, frame, relation or reader of any library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    """An array or record batch of any library that speaks Arrow."""

    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    """One of Polars."""

    def collect_schema(self) -> Any: ...


class ArrowFiles(Protocol):
    """A dataset or a scanner of `pyarrow.dataset`."""

    def to_batches(self) -> Any: ...


class ParquetFile(Protocol):
    """One of `pyarrow.parquet`."""

    def iter_batches(self) -> Any: ...


Source: TypeAlias = ArrowStream | ArrowArray | LazyFrame | ArrowFiles | ParquetFile | Iterable[Any]
