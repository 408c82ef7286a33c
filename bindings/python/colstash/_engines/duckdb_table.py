"""A scan as a relation of DuckDB."""

import functools
import importlib
import inspect
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from colstash._conversion import is_text
from colstash._engines import duckdb_joins as joins
from colstash._engines.readable import Readable
from colstash._errors import InvalidArgumentError
from colstash._pushdown import from_duckdb
from colstash._pushdown.expressions import ExpressionFilter

if TYPE_CHECKING:
    import duckdb

_DIGITS_IN_64_BITS = 18


def relation(
    scan: Readable, connection: "duckdb.DuckDBPyConnection | None"
) -> "duckdb.DuckDBPyRelation":
    import duckdb  # noqa: PLC0415 - an optional dependency

    if connection is not None and not hasattr(connection, "from_arrow"):
        raise InvalidArgumentError(f"connection must be one of DuckDB, not {connection!r}")
    table = (_source_class() or _dataset_class())(scan)
    return (duckdb.default_connection() if connection is None else connection).from_arrow(table)


class _Source:
    """What `duckdb._sources.arrow.ArrowScanSource` asks of a subclass."""

    schema_is_stable = True

    def __init__(self, scan: Readable) -> None:
        self.obj = scan
        self._columns = scan._testable()
        self._scan = scan._retyped(_quickest, coded=True)
        self._schema = self._scan.schema
        self._rows: int | None = None

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan.__arrow_c_stream__()

    def rows(self) -> int | None:
        if self._rows is None:
            self._rows = self.obj._count_if_stored()
        if self._rows is not None:
            joins.note_table(joins.current_query(), self._rows)
        return self._rows

    def accepts(self, predicate: Any) -> bool:
        if self._rows is not None and joins.should_decline(joins.current_query(), self._rows):
            return False
        return from_duckdb.translate(predicate, self._columns) is not None

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Any]) -> tuple[object, bool]:
        joins.forget_tables()
        conditions = []
        for predicate in filters:
            translated = from_duckdb.translate(predicate, self._columns)
            if translated is None:
                raise RuntimeError("DuckDB handed over a filter that was declined")
            conditions += translated
        names = self._schema.names
        wanted = None
        if columns is not None and len(set(names)) == len(names):
            wanted = [names[position] for position in columns]
        return self._scan._narrowed(wanted, conditions).__arrow_c_stream__(), wanted is not None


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
        self._columns = scan._testable()

    @property
    def schema(self) -> pa.Schema:
        return self._columns.schema

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> SimpleNamespace:
        return SimpleNamespace(to_reader=lambda: self._read(columns, filter))

    def _read(self, names: list[str] | None, expression: Any) -> pa.RecordBatchReader:
        conditions, rest = (
            ([], None) if expression is None else ExpressionFilter(expression).split(self._columns)
        )
        wanted = self._scan._narrowed(names, conditions)
        if rest is None:
            return pa.RecordBatchReader.from_stream(wanted)
        batches = self._scan._narrowed(rest.columns_to_read(names), conditions).batches()
        return pa.RecordBatchReader.from_batches(wanted.schema, rest.filter(batches, names))


@functools.cache
def _dataset_class() -> Any:
    base = importlib.import_module("pyarrow.dataset").Dataset
    return type("ColstashDataset", (_Dataset, base), {})
