"""DuckDB's predicates as conditions. It orders floats and strings as the core does.

The nodes are those of `duckdb._sources.nodes`. DuckDB itself applies whatever is not known here.
"""

from functools import partial
from typing import Any

import pyarrow as pa

from colstash._pushdown.columns import Column, Columns
from colstash._pushdown.logic import Condition, Logic, push

_COMPARISONS = {"=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NULL_TESTS = {"IS NULL": "is_null", "IS NOT NULL": "is_not_null"}
_CONSTANTS = {
    "BOOLEAN": pa.bool_(),
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "BIGINT"), pa.int64()),
    **dict.fromkeys(("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"), pa.uint64()),
    **dict.fromkeys(("FLOAT", "DOUBLE"), pa.float64()),
    "VARCHAR": pa.string(),
    "BLOB": pa.binary(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP"), pa.timestamp("us")),
    "TIMESTAMP WITH TIME ZONE": pa.timestamp("us", "UTC"),
}


def translate(predicate: Any, columns: Columns) -> list[Condition] | None:
    """Conditions that the same rows pass, or None if there are none."""
    try:
        pushed = push(predicate, partial(_read, columns))
    except (AttributeError, TypeError, ValueError, OverflowError):  # Nodes of another shape.
        return None
    return pushed.conditions if pushed.is_exact else None


def _read(columns: Columns, node: Any) -> Logic | Condition | None:
    shape = type(node).__name__
    if shape == "Binary" and node.op in ("AND", "OR"):
        return Logic(node.op.lower(), [node.left, node.right])
    if shape == "Unary" and node.op == "NOT":
        return Logic("not", [node.operand])
    if shape == "Binary" and node.op in _COMPARISONS:
        return _test(columns.find(node.left.parts), _COMPARISONS[node.op], [node.right])
    if shape == "In":
        return _test(columns.find(node.operand.parts), "in", node.values)
    if shape == "Postfix" and node.op in _NULL_TESTS:
        column = columns.find(node.operand.parts)
        return column.null_test(_NULL_TESTS[node.op]) if column else None
    return None


def _test(column: Column | None, op: str, constants: list[Any]) -> Condition | None:
    """The constants have the column's type. DuckDB may cut nanoseconds off a column, though."""
    if column is None or getattr(column.kind, "unit", None) == "ns":
        return None
    name = constants[0].type
    is_decimal = name.startswith("DECIMAL(") and pa.types.is_decimal(column.kind)
    kind = column.kind if is_decimal else _CONSTANTS.get(name)
    if kind is None:
        return None
    return column.test(op, pa.array([constant.value for constant in constants], kind))
