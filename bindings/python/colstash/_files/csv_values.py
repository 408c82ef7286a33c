"""Converting text to numbers and times. Each conversion gives None rather than lose anything."""

import math
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

_GROUPING = {".": "[, \xa0\u202f'\u2019]", ",": "[. \xa0\u202f'\u2019]"}
NOT_FINITE = "(?i:[-+]?(?:nan|inf|infinity))"
# A leading zero makes a code, and a plus before many digits makes a telephone number.
_CODE = r"[-+]?0\d.*|\+[\d ]{7,}"
_MAY_NOT_FIT_A_DOUBLE = r"(?:\d\.?){16}|[eE][-+]?\d{3}"
_DECIMAL_DIGITS = 38

# Outside the ISO form, an unlikely year makes a version or a code.
_HAS_YEAR = r"\d{4}-.*|.*\b[12]\d{3}\b.*"
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:[T ](?P<clock>\d\d?:.*))?$"
_DAY_FORMATS = {
    None: ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    True: ("%d/%m/%Y", "%d-%m-%Y"),
    False: ("%m/%d/%Y", "%m-%d-%Y"),
}


def matches(values: pa.Array, pattern: str) -> pa.Array:
    """Which of the values are wholly matched by the pattern."""
    return pc.match_substring_regex(values, f"^(?:{pattern})$")


def all_match(values: pa.Array, pattern: str) -> bool:
    return not matches(values, pattern).false_count


def is_number(values: pa.Array, mark: str) -> pa.Array:
    """Which of the values are numbers, if `mark` is the decimal mark."""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{_GROUPING[mark]}\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)"
    number = matches(values, rf"[-+{chr(0x2212)}]?{digits}(?:[eE][-+]?\d{{1,4}})?|{NOT_FINITE}")
    return pc.and_not(number, matches(values, _CODE))


def to_numbers(values: pa.Array, mark: str) -> pa.Array | None:
    """The first of int64, uint64, double and decimal that holds all the values."""
    plain = pc.replace_substring_regex(values, rf"^\+|{_GROUPING[mark]}", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
    if all_match(plain, r"-?\d+"):
        integers = _cast(plain, pa.int64(), pa.uint64())
        return _to_decimals(plain) if integers is None else integers
    doubtful = plain.filter(pc.match_substring_regex(plain, _MAY_NOT_FIT_A_DOUBLE))
    if (doubles := _cast(doubtful, pa.float64())) is not None:  # Most print as they were typed.
        doubtful = doubtful.filter(pc.not_equal(doubles.cast(pa.string()), doubtful))
    if all(map(fits_a_double, doubtful.to_pylist())):
        return plain.cast(pa.float64())
    return _to_decimals(plain)


def _to_decimals(plain: pa.Array) -> pa.Array | None:
    """Counts the digits, because Arrow's cast wraps around at 39."""
    parts = pc.extract_regex(plain, r"^-?(?P<whole>\d*)\.?(?P<fraction>\d*)$")
    if parts.null_count:
        return None
    whole, scale = (pc.max(pc.utf8_length(part)).as_py() for part in parts.flatten())
    fits = whole + scale <= _DECIMAL_DIGITS
    return plain.cast(pa.decimal128(_DECIMAL_DIGITS, scale)) if fits else None


def fits_a_double(text: str) -> bool:
    """Whether the nearest double, printed to as many digits, is the same number."""
    double = float(text)
    if repr(double) == text:
        return True
    typed = Decimal(text)
    digits = len(typed.as_tuple().digits)
    printed = (Decimal(repr(double)), Decimal(f"{double:.{digits - 1}e}"))
    return math.isfinite(double) and typed in printed


def to_dates(values: pa.Array, day_first: bool | None) -> pa.Array | None:
    """Dates or timestamps in that order; or with None, in a form that has only one reading."""
    if not all_match(values, _HAS_YEAR):
        return None
    parts = pc.extract_regex(values, _DAY_AND_CLOCK)
    days = pc.replace_substring_regex(parts.field("day"), r"-([A-Za-z]+)-", r" \1 ")
    days = pc.replace_substring(days, ", ", " ").dictionary_encode()
    for form in _DAY_FORMATS[day_first]:
        try:  # Arrow's own strptime would make 30 February a day in March.
            dates = pa.array([datetime.strptime(day.as_py(), form) for day in days.dictionary])
        except ValueError:
            continue
        return _with_clocks(dates.cast(pa.date32()).take(days.indices), parts.field("clock"))
    return None


def to_times(values: pa.Array) -> pa.Array | None:
    if not all_match(values, r"\d\d:\d\d:\d\d(?:\.\d{1,6})?"):
        return None
    instants = _cast(pc.binary_join_element_wise("1970-01-01", values, " "), pa.timestamp("us"))
    return None if instants is None else instants.cast(pa.time64("us"))


def _with_clocks(dates: pa.Array, clocks: pa.Array) -> pa.Array | None:
    if all_match(clocks, ""):
        return dates
    for pattern, replacement in (("^$", "00:00"), (r"^(\d:)", r"0\1"), ("UTC", "Z"), (" ", "")):
        clocks = pc.replace_substring_regex(clocks, pattern, replacement, max_replacements=1)
    text = pc.binary_join_element_wise(dates.cast(pa.string()), clocks, " ")
    types = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    return _cast(text, *types)


def _cast(text: pa.Array, *types: pa.DataType) -> pa.Array | None:
    for target in types:
        try:
            return text.cast(target)
        except pa.ArrowInvalid:
            continue
    return None
