"""pyarrow's expressions as conditions. There NaN is unordered, and `is_in` is never null."""

import math
from functools import partial

import pyarrow as pa

from colstash._pushdown.columns import MIRRORED, Column, Columns, family
from colstash._pushdown.expression_tree import Call, Node
from colstash._pushdown.logic import Condition, Logic, push

_LOGIC = {"and_kleene": "and", "or_kleene": "or", "invert": "not"}
_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_PATTERNS = {
    "starts_with": "starts_with",
    "ends_with": "ends_with",
    "match_substring": "contains",
    "match_like": "like",
}
_MATCH_NULLS, _SKIP_NULLS = range(2)
_EXACT_IN_ANY_FLOAT = 2**24


def split(root: Node, columns: Columns) -> tuple[list[Condition], Node | None]:
    """Conditions for the core, and what pyarrow must then test on the rows that pass those."""
    conditions: list[Condition] = []
    rest: Node | None = None
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, Call) and node.function == "and_kleene":
            pending += reversed(node.arguments)
            continue
        pushed = push(node, partial(_read, columns))
        conditions += pushed.conditions
        if not pushed.is_exact:
            rest = node if rest is None else Call("and_kleene", [rest, node])
    return conditions, rest


def _read(columns: Columns, node: Node) -> Logic | Condition | None:
    if not isinstance(node, Call):
        column = columns.find(node) if isinstance(node, tuple) else None
        return column.test("==", pa.array([True])) if column else None
    if node.function in _LOGIC:
        return Logic(_LOGIC[node.function], node.arguments)
    if node.function in _COMPARISONS:
        return _comparison(columns, _COMPARISONS[node.function], *node.arguments)
    if len(node.arguments) != 1 or not isinstance(path := node.arguments[0], tuple):
        return None
    column = columns.find(path)
    try:
        return _test(column, node) if column else None
    except (KeyError, UnicodeDecodeError):  # Options that are not as expected, or are not text.
        return None


def _comparison(columns: Columns, op: str, left: Node, right: Node) -> Condition | None:
    if isinstance(left, pa.Array):
        left, op, right = right, MIRRORED[op], left
    if not isinstance(left, tuple) or not isinstance(right, pa.Array) or right.null_count:
        return None
    if (column := columns.find(left)) is None:
        return None
    if family(column.kind) != "float":
        return column.test(op, right)
    if pa.types.is_integer(right.type) and abs(right[0].as_py()) <= _EXACT_IN_ANY_FLOAT:
        right = right.cast(pa.float64())
    test = column.test(op, right)
    if test is None or math.isnan(right[0].as_py()):
        return None
    return ("and", [test, (column.path, "!=", math.nan)]) if op in (">", ">=") else test


def _test(column: Column, call: Call) -> Condition | None:
    is_float = family(column.kind) == "float"
    if call.function == "is_in":
        return _membership(column, call)
    if call.function in _PATTERNS:
        return _pattern(column, call)
    if column.is_dictionary:  # Versions of pyarrow disagree on whether a null entry is null.
        return None
    if call.function == "is_valid":
        return column.null_test("is_not_null")
    if call.function == "is_nan" and is_float:
        return column.path, "==", math.nan
    if call.function != "is_null":
        return None
    test = column.null_test("is_null")
    if call.options is None or not call.option("nan_is_null")[0].as_py():
        return test
    return ("or", [test, (column.path, "==", math.nan)]) if is_float else None


def _membership(column: Column, call: Call) -> Condition | None:
    members = call.option("value_set")[0].values
    nulls = call.option("null_matching_behavior")[0].as_py()
    if nulls not in (_MATCH_NULLS, _SKIP_NULLS) or family(members.type) is None:
        return None
    values = (
        pa.array([m for m in members if m.is_valid], members.type)
        if members.null_count
        else members
    )
    # pyarrow rounds floats to the column's width, and then compares their bits.
    if family(members.type) == "float" and (
        members.type != column.kind or any(v == 0 or math.isnan(v) for v in values.to_pylist())
    ):
        return None
    if (test := column.test("in", values)) is None:
        return None
    if members.null_count and nulls == _MATCH_NULLS:
        return "or", [test, (column.path, "is_null")]
    return "and", [test, (column.path, "is_not_null")]


def _pattern(column: Column, call: Call) -> Condition | None:
    op, pattern = _PATTERNS[call.function], call.option("pattern")
    if call.option("ignore_case")[0].as_py() or (op == "like" and "\\" in pattern[0].as_py()):
        return None
    return column.test(op, pattern)
