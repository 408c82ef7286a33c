"""A scan as a relation of DuckDB."""

import functools
import importlib
import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from colstash._conversion import is_text
from colstash._engines.readable import Readable
from colstash._pushdown import from_duckdb

if TYPE_CHECKING:
    import duckdb

# DuckDB expects a filter to drop rows only if it applies the filter itself, and orders joins by
# what it expects. For a table this small, that is worth more than anything the core could save.
_FEWEST_ROWS_TO_FILTER = 1000
_DIGITS_IN_64_BITS = 18


def relation(
    scan: Readable, connection: "duckdb.DuckDBPyConnection | None"
) -> "duckdb.DuckDBPyRelation":
    import duckdb  # noqa: PLC0415 - an optional dependency

    source = _source_class()
    table = _dataset_class()(scan) if source is None else source(scan)
    return (duckdb.default_connection() if connection is None else connection).from_arrow(table)


class _Source:
    """What `duckdb._sources.arrow.ArrowScanSource` asks of a subclass."""

    schema_is_stable = True

    def __init__(self, scan: Readable) -> None:
        self.obj = scan
        self._columns = scan._testable(scan.schema)
        encoded = scan._with_dictionaries()
        self._scan = scan._typed({field.name: _quickest(field.type) for field in encoded.schema})
        self._schema = self._scan.schema
        self._rows: int | None = None

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan.__arrow_c_stream__()

    def rows(self) -> int | None:
        if self._rows is None and self._scan._is_stored():
            self._rows = self._scan.count()
        return self._rows

    def accepts(self, predicate: Any) -> bool:
        is_small = self._rows is not None and self._rows < _FEWEST_ROWS_TO_FILTER
        return not is_small and from_duckdb.translate(predicate, self._columns) is not None

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Any]) -> tuple[object, bool]:
        conditions = []
        for predicate in filters:
            translated = from_duckdb.translate(predicate, self._columns)
            if translated is None:
                raise RuntimeError("DuckDB handed over a filter that was declined")
            conditions += translated
        names = self._schema.names
        is_narrowed = columns is not None and len(set(names)) == len(names)
        positions = list(columns or ()) if is_narrowed else None
        return self._scan._narrowed(positions, conditions).__arrow_c_stream__(), is_narrowed


def _quickest(kind: pa.DataType) -> pa.DataType:
    """Of the types that DuckDB takes for the same one, that which costs least to hand over."""
    if pa.types.is_decimal128(kind) and 0 <= kind.scale <= kind.precision <= _DIGITS_IN_64_BITS:
        return pa.decimal64(kind.precision, kind.scale)
    return pa.string() if is_text(kind) else kind


@functools.cache
def _source_class() -> Any:
    """None unless DuckDB has the private protocol that its version 2 brought."""
    try:
        base = importlib.import_module("duckdb._sources.arrow").ArrowScanSource
        methods = (base.rows, base.accepts, base.stream)
    except (ImportError, AttributeError):
        return None
    parameters = [list(inspect.signature(method).parameters)[1:] for method in methods]
    is_known = parameters == [[], ["predicate"], ["columns", "filters"]]
    return type("ColstashSource", (_Source, base), {}) if is_known else None


class _Dataset:
    """What DuckDB asks of a pyarrow dataset. It sends filters in pyarrow's terms, and no count.

    Inherited members crash without a C++ object behind them, so only DuckDB may hold one.
    """

    def __init__(self, scan: Readable) -> None:
        self._scan = scan
        self._schema = scan.schema

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> "_Scanner":
        return _Scanner(self._scan._where(filter, columns))


class _Scanner:
    def __init__(self, scan: Readable) -> None:
        self._scan = scan

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_stream(self._scan)


@functools.cache
def _dataset_class() -> Any:
    base = importlib.import_module("pyarrow.dataset").Dataset
    return type("ColstashDataset", (_Dataset, base), {})
