"""Giving types to the columns of a CSV file.

Every row is looked at. A column gets a type only if all of its values convert without loss;
otherwise it stays text, as typed. What has two readings is an error, unless the rest of the file
or an option settles it.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from colstash._bench import csv_numbers, csv_times
from colstash._bench.reading import TextOptions, UnreadableFileError, excerpt

MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N")
"""These mean null among numbers, times and booleans. Among text they are text."""


class _TextColumn:
    """A column as the file has it. Conversions work on its distinct values."""

    def __init__(self, name: str, text: pa.ChunkedArray, lines: Sequence[int]) -> None:
        self.name = name
        self.text = text
        self._lines = lines
        self._trimmed = pc.utf8_trim_whitespace(text)
        distinct = pc.unique(self._trimmed).drop_null()
        missing = pc.is_in(distinct, pa.array(("", *MISSING_MARKS)))
        self.missing_marks = [mark for mark in distinct.filter(missing).to_pylist() if mark]
        self.values = distinct.filter(pc.invert(missing))
        self.marks = csv_numbers.possible_marks(self.values)
        self.may_be_addresses = self.marks == {","} and csv_numbers.are_addresses(self.values)
        self.dates = csv_times.readings_by_order(self.values) if len(self.values) else {}

    def containing(self, pattern: str) -> pa.Array:
        return self.values.filter(pc.match_substring_regex(self.values, pattern))

    def expand(self, converted: pa.Array) -> pa.ChunkedArray:
        """The whole column, given a conversion of each of its distinct values."""
        return converted.take(pc.index_in(self._trimmed, self.values))

    def locate(self, value: pa.Scalar) -> str:
        line = self._lines[pc.index(self._trimmed, value).as_py()]
        return f"{excerpt(value.as_py())} on line {line}"

    def share_of_rows(self, chosen: pa.Array) -> float:
        """Of the rows that have a value, the share that have one of those chosen."""
        rows = self.expand(chosen)
        return float(pc.mean(rows).as_py())


def assign_types(
    text: pa.Table, lines: Sequence[int], delimiter: str, options: TextOptions
) -> tuple[pa.Table, list[str]]:
    """The typed table, and notes for the user. `lines` has the line number of each row."""
    columns = [
        _TextColumn(name, column, lines)
        for name, column in zip(text.column_names, text.columns, strict=True)
    ]
    marks = {options.decimal} if options.decimal else _marks_in_use(columns, delimiter)
    orders = {next(iter(column.dates)) for column in columns if len(column.dates) == 1}
    if options.day_first is not None:
        orders = {options.day_first}

    typed = []
    notes = []
    for column in columns:
        if not len(column.values) or (column.may_be_addresses and not options.decimal):
            converted = None
        elif column.marks:
            converted = _to_numbers(column, marks, delimiter)
        elif column.dates:
            converted = _to_dates(column, orders)
        elif pc.all(csv_numbers.matches(column.values, "(?i:true|false)")).as_py():
            converted = pc.equal(pc.utf8_lower(column.values), "true")
        else:
            converted = csv_times.to_times(column.values)

        typed.append(column.text if converted is None else column.expand(converted))
        if converted is None:
            if reason := _why_text(column, "," if marks == {","} else "."):
                notes.append(f"column {column.name!r} is kept as text because of {reason}")
        elif column.missing_marks:
            notes.append(f"in column {column.name!r}, {' and '.join(column.missing_marks)} is null")
    return pa.table(typed, names=text.column_names), notes


def _marks_in_use(columns: Sequence[_TextColumn], delimiter: str) -> set[str]:
    """The decimal marks that some column cannot be read without."""
    marks = set()
    for column in columns:
        if column.may_be_addresses:
            continue
        # Outside files with semicolons, 1.200.300 is no evidence of decimal commas.
        if column.marks == {"."} or (
            column.marks == {","} and (delimiter == ";" or len(column.containing(",")))
        ):
            marks |= column.marks
    if delimiter != ";":
        return {"."} if "." in marks else marks
    # Semicolons suggest decimal commas. A column such as 1.10 or 31.12 does not outweigh that.
    doubtful = any(len(column.marks) == 2 and len(column.containing(",")) for column in columns)
    return marks | {","} if marks and doubtful else marks


def _to_numbers(column: _TextColumn, in_use: set[str], delimiter: str) -> pa.Array | None:
    marked = column.containing("[.,]")
    if not len(marked) or column.marks == {"."}:
        return csv_numbers.to_numbers(column.values, ".")
    marks = column.marks & in_use
    if len(marks) == 1:
        return csv_numbers.to_numbers(column.values, marks.pop())
    if column.marks == {","}:
        return None
    if delimiter != ";" and not len(column.containing(",")):
        return csv_numbers.to_numbers(column.values, ".")
    raise UnreadableFileError(
        f"in column {column.name!r}, {column.locate(marked[0])} may have a decimal mark or a "
        "thousands separator; give the decimal mark with --decimal point or --decimal comma"
    )


def _to_dates(column: _TextColumn, orders: set[bool]) -> pa.Array:
    if len(column.dates) == 1:
        return next(iter(column.dates.values()))
    differing = column.values.filter(pc.not_equal(column.dates[True], column.dates[False]))
    if len(orders) == 1 or not len(differing):
        return column.dates[True in orders]
    raise UnreadableFileError(
        f"in column {column.name!r}, {column.locate(differing[0])} may start with the day or the "
        "month; say which with --dates day-first or --dates month-first"
    )


def _why_text(column: _TextColumn, mark: str) -> str | None:
    """What spoils a column that mostly holds numbers or dates."""
    if not len(column.values):
        return None
    if column.may_be_addresses or (column.marks == {","} and mark != ","):
        return f"{column.locate(column.values[0])}; if that is a number, give --decimal comma"
    if column.marks:
        return "numbers that no numeric type holds exactly"
    # If this is the only column with fractions, no other has shown which mark is in use.
    other_mark = "," if mark == "." else "."
    numbers = [csv_numbers.is_number(column.values, each) for each in (mark, other_mark)]
    for fitting in (max(numbers, key=column.share_of_rows), csv_times.is_date(column.values)):
        if pc.any(fitting).as_py() and column.share_of_rows(fitting) >= 0.5:
            odd = column.values.filter(pc.invert(fitting))
            return column.locate(odd[0]) if len(odd) else "invalid dates, or dates in mixed forms"
    return None
