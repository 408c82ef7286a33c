"""Reading a column of text as dates, times or timestamps."""

import pyarrow as pa
import pyarrow.compute as pc

from colstash._bench.csv_numbers import matches

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NAMES = _MONTHS + tuple(month[:3] for month in _MONTHS)
_MONTH_NUMBERS = tuple(str(index % 12 + 1) for index in range(len(_MONTH_NAMES)))

_YEAR = r"(?P<year>[12]\d{3})"
_DAY = r"(?P<day>\d\d?)"
_MONTH = r"(?P<month>\d\d?)"
_NAMED_MONTH = f"(?P<month>(?i:{'|'.join(_MONTH_NAMES)}))"
_CLOCK = r"(?:[T ](?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z| UTC| ?[-+]\d\d(?::?\d\d)?)?))?"

_UNMISTAKABLE = (
    rf"(?P<year>\d{{4}})-{_MONTH}-{_DAY}",
    f"{_YEAR}/{_MONTH}/{_DAY}",
    rf"{_DAY}\.{_MONTH}\.{_YEAR}",
    f"{_DAY}[- ]{_NAMED_MONTH}[- ]{_YEAR}",
    f"{_NAMED_MONTH} {_DAY},? {_YEAR}",
)
_BY_DAY_FIRST = {
    True: f"{_DAY}[-/]{_MONTH}[-/]{_YEAR}",
    False: f"{_MONTH}[-/]{_DAY}[-/]{_YEAR}",
}


def is_date(values: pa.Array) -> pa.Array:
    """Which of the values have the look of a date."""
    return matches(values, r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ].*)?")


def to_times(values: pa.Array) -> pa.Array | None:
    """The values, if they are all times in a form that has only one reading."""
    if pc.all(matches(values, r"\d\d:\d\d:\d\d(?:\.\d{1,6})?")).as_py():
        instants = _cast(_join(" ", "1970-01-01", values), pa.timestamp("us"))
        return None if instants is None else instants.cast(pa.time64("us"))
    readings = (_read(values, form) for form in _UNMISTAKABLE)
    return next((reading for reading in readings if reading is not None), None)


def readings_by_order(values: pa.Array) -> dict[bool, pa.Array]:
    """The valid readings of dates such as 01/02/2024, by whether the day comes first."""
    readings = {first: _read(values, form) for first, form in _BY_DAY_FIRST.items()}
    return {first: reading for first, reading in readings.items() if reading is not None}


def _read(values: pa.Array, form: str) -> pa.Array | None:
    # The first value rules out most forms cheaply.
    for tried in (values[:1], values):
        parts = pc.extract_regex(tried, f"^{form}{_CLOCK}$")
        if parts.null_count:
            return None
    month = parts.field("month")
    if _NAMED_MONTH in form:
        position = pc.index_in(pc.utf8_lower(month), pa.array(_MONTH_NAMES))
        month = pa.array(_MONTH_NUMBERS).take(position)
    day = parts.field("day")
    date = _join("-", parts.field("year"), pc.utf8_lpad(month, 2, "0"), pc.utf8_lpad(day, 2, "0"))

    clock = parts.field("clock")
    if pc.all(pc.equal(clock, "")).as_py():
        return _cast(date, pa.date32())
    for pattern, replacement in (("^$", "00:00"), (r"^(\d:)", r"0\1"), ("UTC", "Z"), (" ", "")):
        clock = pc.replace_substring_regex(clock, pattern, replacement, max_replacements=1)
    unit = "ns" if pc.any(pc.match_substring_regex(clock, r"\.\d{7}")).as_py() else "us"
    zone = "UTC" if pc.any(pc.match_substring_regex(clock, "[-+Z]")).as_py() else None
    return _cast(_join(" ", date, clock), pa.timestamp(unit, zone))


def _join(separator: str, *parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def _cast(text: pa.Array, target: pa.DataType) -> pa.Array | None:
    try:
        return text.cast(target)
    except pa.ArrowInvalid:
        return None
