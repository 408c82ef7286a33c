"""Polars' predicates as conditions. It orders floats and strings as the core does.

They are read from Polars' JSON, which is not stable. Whatever is not known here is left out.
"""

import json
import math
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa

from colstash._pushdown.columns import MIRRORED, Column, Columns, family
from colstash._pushdown.logic import Condition, Logic, push

_LOGIC = {"And": "and", "LogicalAnd": "and", "Or": "or", "LogicalOr": "or"}
_COMPARISONS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_NULL_TESTS = {"IsNull": "is_null", "IsNotNull": "is_not_null"}
_BETWEEN = {
    "Both": ("GtEq", "LtEq"),
    "Left": ("GtEq", "Lt"),
    "Right": ("Gt", "LtEq"),
    "None": ("Gt", "Lt"),
}
_UNITS = {"Milliseconds": "ms", "Microseconds": "us", "Nanoseconds": "ns"}
_PLAIN_LITERALS = {
    "Boolean": pa.bool_(),
    **{f"Int{bits}": pa.int64() for bits in (8, 16, 32, 64)},
    **{f"UInt{bits}": pa.uint64() for bits in (8, 16, 32, 64)},
    "String": pa.string(),
    "Date": pa.date32(),
    "Time": pa.time64("ns"),
}
_REGEX_SYNTAX = frozenset(r"\.+*?()|[]{}^$#&-~")
_ROUNDING = 1e-12  # Far more than a number changes by, in proportion, as it becomes a double.


def translate(predicate: Any, columns: Columns) -> list[Condition]:
    """Conditions that hold for every row that passes, and perhaps for others."""
    try:
        # Floats stay text, so that those of 32 bits are rounded only once.
        root = json.loads(predicate.meta.serialize(format="json"), parse_float=str)
    except Exception:  # Polars has several errors for what it cannot write.
        return []
    return push(root, partial(_read, columns)).conditions


def _read(columns: Columns, node: Any) -> Logic | Condition | None:
    match node:
        case None | tuple():  # From `_as_double`.
            return node
        case {"BinaryExpr": {"left": left, "op": str(op), "right": right}} if op in _LOGIC:
            return Logic(_LOGIC[op], [left, right])
        case {"BinaryExpr": {"left": left, "op": str(op), "right": right}} if op in _COMPARISONS:
            if _literal(left) is None:
                return _comparison(columns, left, _COMPARISONS[op], _literal(right))
            return _comparison(columns, right, MIRRORED[_COMPARISONS[op]], _literal(left))
        case {"Function": {"input": [operand], "function": {"Boolean": "Not"}}}:
            return Logic("not", [operand])
        case {
            "Function": {
                "input": [tested, *ends],
                "function": {"Boolean": {"IsBetween": {"closed": str(closed)}}},
            }
        } if closed in _BETWEEN:
            sides = zip(_BETWEEN[closed], ends, strict=True)
            tests = [{"BinaryExpr": {"left": tested, "op": op, "right": end}} for op, end in sides]
            # With a null for an end, Polars' answer is null, where that of `and` may be false.
            return Logic("and", tests) if all(_literal(end) is not None for end in ends) else None
        case {"Function": {"input": [tested, *operands], "function": function}} if (
            column := _column(columns, tested)
        ):
            return _call(column, function, [_literal(operand) for operand in operands])
    column = _column(columns, node)
    return column.test("==", pa.array([True])) if column else None


def _comparison(
    columns: Columns, tested: Any, op: str, operand: pa.Array | None
) -> Logic | Condition | None:
    if operand is None or len(operand) != 1:
        return None
    match tested:
        case {"Cast": {"expr": source, "dtype": {"Literal": "Float64"}}} if (
            column := _column(columns, source)
        ) and operand.type == pa.float64():
            if family(column.kind) == "exact number":
                return _as_double(column, op, operand[0].as_py())
            return column.test(op, operand)
    column = _column(columns, tested)
    return column.test(op, operand) if column else None


def _as_double(column: Column, op: str, operand: float) -> Logic | None:
    """Polars rounds the column, so the core can only rule out the rows that are clearly out."""
    margin = abs(operand) * _ROUNDING
    if not math.isfinite(abs(operand) + margin):
        return None
    lower = [(column.path, ">=", operand - margin)] if op in (">", ">=", "==") else []
    upper = [(column.path, "<=", operand + margin)] if op in ("<", "<=", "==") else []
    return Logic("and", [*lower, *upper, None])


def _call(column: Column, function: Any, operands: list[pa.Array | None]) -> Condition | None:
    match function, operands:
        case {"Boolean": str(name)}, [] if name in _NULL_TESTS:
            return column.null_test(_NULL_TESTS[name])
        case {"Boolean": "IsNan"}, [] if family(column.kind) == "float":
            return column.path, "==", math.nan
        case {"Boolean": {"IsIn": {"nulls_equal": False}}}, [pa.ListArray() as members]:
            return column.test("in", members.values)
        case {"StringExpr": "StartsWith"}, [pa.StringArray() as text]:
            return column.test("starts_with", text)
        case {"StringExpr": "EndsWith"}, [pa.StringArray() as text]:
            return column.test("ends_with", text)
        case {"StringExpr": {"Contains": {"literal": is_literal}}}, [pa.StringArray() as text] if (
            is_literal or _REGEX_SYNTAX.isdisjoint(text[0].as_py())
        ):
            return column.test("contains", text)
    return None


def _column(columns: Columns, node: Any) -> Column | None:
    """The column that a node reads, through a cast that changes no value."""
    match node:
        case {"Cast": {"expr": source, "dtype": {"Literal": target}}}:
            column = _column(columns, source)
            return column if column and _holds(target, column.kind) else None
    names: list[str] = []
    while True:
        match node:
            case {"Column": str(name)}:
                return columns.find([name, *names])
            case {"Function": {"input": [node], "function": {"StructExpr": {"FieldByName": name}}}}:
                names.insert(0, name)
            case _:
                return None


def _holds(target: Any, kind: pa.DataType) -> bool:
    match target:
        case {"Decimal": [int(precision), int(scale)]} if pa.types.is_decimal(kind):
            return bool(scale >= kind.scale and precision - scale >= kind.precision - kind.scale)
    return bool(target == "Int64" and pa.types.is_integer(kind) and kind != pa.uint64())


def _literal(node: Any) -> pa.Array | None:
    """As an array of one. None for a null, and for NaN and the infinities, which look the same."""
    match node:
        case {"Literal": {"Scalar": dict(scalar)}} if len(scalar) == 1:
            try:
                return _scalar(*next(iter(scalar.items())))
            except (pa.ArrowException, LookupError, TypeError, ValueError, OverflowError):
                return None
    return None


def _scalar(name: str, value: Any) -> pa.Array | None:
    match name, value:
        case _, int() | str() if name in _PLAIN_LITERALS:
            return pa.array([value], _PLAIN_LITERALS[name])
        case "Float32" | "Float64", str():
            return pa.array([value]).cast(name.lower())
        case "Binary", list():
            return pa.array([bytes(value)])
        case "Decimal", [int(unscaled), int(), int(scale)]:
            return pa.array([Decimal(f"{unscaled}e{-scale}")])
        case "Datetime", [int(count), str(unit), zone]:
            return pa.array([count], pa.timestamp(_UNITS[unit], None if zone is None else "UTC"))
        case "Duration", [int(count), str(unit)]:
            return pa.array([count], pa.duration(_UNITS[unit]))
        case "List", list():
            members = pa.ipc.open_stream(bytes(value)).read_all().column(0).combine_chunks()
            return pa.ListArray.from_arrays([0, len(members)], members)
    return None
