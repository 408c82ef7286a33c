"""Giving types to the columns of a CSV file.

A column gets a type only if all of its values convert without loss; otherwise it stays text, as
typed. What has two readings is an error, unless other values or an option settle it.
"""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from colstash._conversion import is_text
from colstash._files import csv_values
from colstash._files.csv_values import all_match, is_number, matches
from colstash._files.reading import TextOptions, UnreadableFileError, excerpt

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N")
"""These mean null among numbers, times and booleans. Among text they are text."""
_ADDRESS = r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}"
_DATE = r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ].*)?"


class _Column:
    """A column as the file has it. Conversions work on its distinct values."""

    def __init__(self, name: str, text: pa.ChunkedArray, lines: Sequence[int]) -> None:
        self.name = name
        self.text = text
        self._lines = lines
        self._trimmed = pc.utf8_trim_whitespace(text)
        distinct = pc.unique(self._trimmed).drop_null()
        missing = pc.is_in(distinct, pa.array(MISSING))
        self.nulls = [null for null in distinct.filter(missing).to_pylist() if null]
        self.values = distinct.filter(pc.invert(missing))
        # NA and Nan are also names, so only other values can tell what these are.
        self.is_undecided = all_match(self.values, csv_values.NOT_FINITE)
        # The decimal marks with which every value is a number.
        self.marks = {mark for mark in ".," if not is_number(self.values, mark).false_count}
        self.has_comma = not all_match(self.values, "[^,]*")

    def expand(self, converted: pa.Array) -> pa.ChunkedArray:
        """The whole column, given a conversion of each of its distinct values."""
        return converted.take(pc.index_in(self._trimmed, self.values))

    def locate(self, chosen: pa.Array) -> str:
        """Names the first of the chosen values."""
        value = self.values.filter(chosen)[0]
        line = self._lines[pc.index(self._trimmed, value).as_py()]
        return f"{excerpt(value.as_py())} on line {line}"


class CsvTypes:
    """Types the rows of one file, all at once or some at a time.

    What earlier rows have settled holds for later ones: which columns are text, the decimal mark,
    and the order of day and month.
    """

    def __init__(self, delimiter: str, options: TextOptions, declared: pa.Schema | None) -> None:
        self.notes: list[str] = []
        self.doubts: list[str] = []  # Those of the notes that the user may want to act on.
        self._delimiter = delimiter
        self._options = options
        self._mark = options.decimal
        self._day_first: dict[str, bool] = {}
        self._declared = {field.name: field.type for field in declared or ()}
        self._text = {name for name, kind in self._declared.items() if _holds_text(kind)}
        self._typed: dict[str, pa.DataType] = {}
        # Given columns that are undecided so far, those that other rows show not to be text.
        self.typed_elsewhere: Callable[[set[str]], set[str]] = lambda _: set()

    def settled(self) -> dict[str, bool]:
        """The columns that have had real values, and whether those are other than text."""
        return dict.fromkeys(self._text, False) | dict.fromkeys(self._typed, True)

    def assign(self, text: pa.Table, lines: Sequence[int]) -> pa.Table:
        """`lines` has the line number of each row."""
        typed = dict(zip(text.column_names, text.columns, strict=True))
        columns = [_Column(name, typed[name], lines) for name in typed if name not in self._text]
        mark = self._mark or _decimal_mark(columns, self._delimiter)
        undecided = {column.name for column in columns if column.is_undecided}
        undecided -= {*self._typed, *self._declared}
        undecided -= self.typed_elsewhere(
            {name for name in undecided if typed[name].null_count < text.num_rows}
        )
        for column in columns:
            if column.name not in undecided:
                typed[column.name] = self._assign(column, mark)
        return pa.table(typed)

    def _assign(self, column: _Column, mark: str | None) -> pa.ChunkedArray:
        name = column.name
        if len(column.values) == 0:
            return pa.chunked_array([pa.nulls(len(column.text))])
        converted = self._convert(column, mark)
        if converted is None:
            self._keep_as_text(column)
            return column.text
        if column.nulls and name not in self._typed:
            self.notes.append(f"in column {name!r}, {' and '.join(column.nulls)} is null")
        self._typed[name] = converted.type
        return column.expand(converted)

    def _keep_as_text(self, column: _Column) -> None:
        name, reason = column.name, _why_text(column)
        if name in self._typed:
            reason = reason or column.locate(pc.is_valid(column.values))
            raise UnreadableFileError(
                f"column {name!r} begins as {self._typed[name]}, but must be text because of "
                f"{reason}; give schema={{{name!r}: pa.string(), ...: ...}}"
            )
        if reason:
            self.doubts.append(f"column {name!r} is kept as text because of {reason}")
            self.notes.append(self.doubts[-1])
        self._text.add(name)

    def _convert(self, column: _Column, mark: str | None) -> pa.Array | None:
        values = column.values
        # An IP address looks like grouped thousands.
        if column.marks == {","} and all_match(values, _ADDRESS) and not self._options.decimal:
            return None
        if column.marks:
            return self._to_numbers(column, mark)
        if all_match(values, "(?i:true|false)"):
            return pc.equal(pc.utf8_lower(values), "true")
        times = csv_values.to_times(values)
        return self._to_dates(column) if times is None else times

    def _to_numbers(self, column: _Column, mark: str | None) -> pa.Array | None:
        marked = matches(column.values, ".*[.,].*")
        if not marked.true_count:
            return csv_values.to_numbers(column.values, ".")
        if column.marks == {"."} and (column.name not in self._typed or self._mark != ","):
            self._mark = self._mark or mark
            return csv_values.to_numbers(column.values, ".")
        if mark is None:
            raise UnreadableFileError(
                f"in column {column.name!r}, {column.locate(marked)} may have a decimal mark or a "
                "thousands separator; give the decimal mark with --decimal point or --decimal comma"
            )
        if mark not in column.marks:
            return None
        self._mark = mark
        return csv_values.to_numbers(column.values, mark)

    def _to_dates(self, column: _Column) -> pa.Array | None:
        settled = self._day_first.get(column.name)
        orders = (None, True, False) if settled is None else (None, settled)
        readings = {order: csv_values.to_dates(column.values, order) for order in orders}
        valid = {order: dates for order, dates in readings.items() if dates is not None}
        if not valid or None in valid:
            return valid.get(None)
        if len(valid) == 2 and valid[True].equals(valid[False]):
            return valid[True]
        day_first = next(iter(valid)) if len(valid) == 1 else self._options.day_first
        if day_first is None:
            raise UnreadableFileError(
                f"in column {column.name!r}, {column.locate(pc.not_equal(*valid.values()))} may "
                "start with the day or the month; say which with --dates day-first or "
                "--dates month-first"
            )
        self._day_first[column.name] = day_first
        return valid[day_first]


def _holds_text(kind: pa.DataType) -> bool:
    return is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)


def _decimal_mark(columns: Sequence[_Column], delimiter: str) -> str | None:
    """The file's mark, if its numbers leave no doubt. Among semicolons, a point is not assumed."""
    needs_point = any(column.marks == {"."} for column in columns)
    with_comma = [column.marks for column in columns if column.marks and column.has_comma]
    if {","} in with_comma and not needs_point:
        return ","
    if delimiter == ";":
        return "." if needs_point and not with_comma else None
    return "." if needs_point or not with_comma else None


def _why_text(column: _Column) -> str | None:
    """What spoils a column that mostly holds numbers or dates."""
    values = column.values
    if column.marks == {","}:
        return f"{column.locate(is_number(values, ','))}; if that is a number, give --decimal comma"
    negatives = matches(values, r"\([\d.,]+\)|[\d.,]+-")
    if negatives.true_count and all_match(values.filter(pc.invert(negatives)), r"[\d.,]+"):
        return f"{column.locate(negatives)}; if that is negative, write a minus in front of it"
    kinds = (is_number(values, "."), is_number(values, ","), matches(values, _DATE))
    fitting = max(kinds, key=lambda kind: kind.true_count)
    if not fitting.false_count:
        return "values that are invalid, in mixed forms, or too long for any type"
    is_mostly = pc.mean(column.expand(fitting)).as_py() >= 0.5
    return column.locate(pc.invert(fitting)) if is_mostly else None
