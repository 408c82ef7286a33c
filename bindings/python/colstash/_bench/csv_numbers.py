"""Reading a column of text as numbers, only where no digit is lost."""

import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

_GROUPING = {".": "[, \xa0\u202f'\u2019]", ",": "[. \xa0\u202f'\u2019]"}
_NOT_FINITE = "(?i:[-+]?(?:nan|inf|infinity))"
# A leading zero makes a code, and a plus before many digits makes a telephone number.
_CODE = r"^[-+]?0\d|^\+[\d ]{7,}$"
_MAY_NOT_FIT_A_DOUBLE = r"(?:\d\.?){16}|[eE][-+]?\d{3}"
_DECIMAL_DIGITS = 38
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"


def matches(values: pa.Array, pattern: str) -> pa.Array:
    """Which of the values are wholly matched by the pattern."""
    return pc.match_substring_regex(values, f"^(?:{pattern})$")


def is_number(values: pa.Array, mark: str) -> pa.Array:
    """Which of the values are numbers, if `mark` is the decimal mark."""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{_GROUPING[mark]}\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)"
    number = matches(values, rf"[-+{chr(0x2212)}]?{digits}(?:[eE][-+]?\d{{1,4}})?|{_NOT_FINITE}")
    return pc.and_not(number, pc.match_substring_regex(values, _CODE))


def are_addresses(values: pa.Array) -> bool:
    """Whether all of the values could be IPv4 addresses, which look like grouped thousands."""
    return bool(pc.all(matches(values, rf"{_OCTET}(?:\.{_OCTET}){{3}}")).as_py())


def possible_marks(values: pa.Array) -> set[str]:
    """The decimal marks with which every one of the values is a number."""
    if pc.all(matches(values, _NOT_FINITE), min_count=0).as_py():
        return set()
    return {mark for mark in _GROUPING if pc.all(is_number(values, mark)).as_py()}


def to_numbers(values: pa.Array, mark: str) -> pa.Array | None:
    """The first of int64, uint64, double and decimal that holds all the values, if one does."""
    plain = pc.replace_substring_regex(values, rf"^\+|{_GROUPING[mark]}", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
    if pc.all(matches(plain, r"-?\d+")).as_py():
        for integer in (pa.int64(), pa.uint64()):
            try:
                return plain.cast(integer)
            except pa.ArrowInvalid:
                continue
        return _to_decimals(plain)
    doubtful = plain.filter(pc.match_substring_regex(plain, _MAY_NOT_FIT_A_DOUBLE))
    if all(map(fits_a_double, doubtful.to_pylist())):
        return plain.cast(pa.float64())
    return _to_decimals(plain)


def fits_a_double(text: str) -> bool:
    """Whether the nearest double, printed to as many digits, is the same number."""
    double = float(text)
    if repr(double) == text:
        return True
    typed = Decimal(text)
    digits = len(typed.as_tuple().digits)
    printed = (Decimal(repr(double)), Decimal(f"{double:.{digits - 1}e}"))
    return math.isfinite(double) and typed in printed


def _to_decimals(plain: pa.Array) -> pa.Array | None:
    if not pc.all(matches(plain, r"-?\d*\.?\d*")).as_py():
        return None
    parts = pc.extract_regex(plain, r"(?P<whole>\d*)\.?(?P<fraction>\d*)$")
    whole, scale = (pc.max(pc.utf8_length(part)).as_py() for part in parts.flatten())
    if whole + scale > _DECIMAL_DIGITS:
        return None
    return plain.cast(pa.decimal128(_DECIMAL_DIGITS, scale))
