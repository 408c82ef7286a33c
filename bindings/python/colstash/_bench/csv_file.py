"""Reading a CSV file as people save it.

DuckDB splits the fields, but left to itself it takes a title for the header, and drops ragged rows
or gives up on the delimiter. So it gets a tidy copy, in UTF-8 and holding the table's rows alone,
and is told the dialect.
"""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

from colstash._bench.csv_layout import (
    SAMPLE_LINES,
    Layout,
    Record,
    find_layout,
    split_records,
    stray_quote,
)
from colstash._bench.csv_types import assign_types
from colstash._bench.reading import CsvChoices, Reading, TextOptions, UnreadableFileError, excerpt
from colstash._bench.text_encoding import find_encoding

_LONGEST_FIELD = 2**31 - 1
_TOTALS = re.compile(r"\W*((grand |sub)?totals?|sum|summe|gesamt)\W*", re.IGNORECASE)


@dataclass
class _Rows:
    """What was learnt while copying the rows."""

    lines: "array[int]" = field(default_factory=lambda: array("q"))
    skipped_lines: list[int] = field(default_factory=list)
    longest: int = 0
    last: Record | None = None
    repeated_header: int | None = None
    """The first line that is like the header, as when files have been joined."""
    first_null: int | None = None
    """The first empty line that is kept, in a file of one column."""


def read_csv(path: Path, options: TextOptions, scratch: Path) -> Reading:
    """Reads the file, using the directory `scratch` for a copy of it."""
    csv.field_size_limit(_LONGEST_FIELD)
    encoding = find_encoding(path, options.encoding)
    tidy_path = scratch / "tidy.csv"
    with (
        path.open(encoding=encoding, newline="") as file,
        tidy_path.open("w", encoding="utf-8", newline="") as tidy,
    ):
        layout = find_layout(list(islice(file, SAMPLE_LINES + (options.skip or 0))), options)
        file.seek(0)
        records = split_records(file, layout.delimiter, options.quote, layout.first_line - 1)
        rows = _copy_rows(islice(records, int(layout.has_header), None), layout, tidy)

    text = _name_columns(_split_fields(tidy_path, layout, options.quote, rows), layout)
    table, notes = assign_types(text, rows.lines, layout.delimiter, options)
    notes += _doubts(layout, rows, table)
    choices = CsvChoices(
        encoding=encoding.removesuffix("-sig"),
        delimiter=layout.delimiter,
        header_line=layout.first_line if layout.has_header else None,
        skipped_lines=[*range(1, layout.first_line), *rows.skipped_lines],
    )
    return Reading("csv", table, choices, notes)


def _doubts(layout: Layout, rows: _Rows, table: pa.Table) -> Iterator[str]:
    """Notes on rows that may not be what they were taken for."""
    # The first column needs no name: it may be the index of a data frame.
    if layout.has_header and not all(layout.names[1 : table.num_columns]):
        yield (
            f"line {layout.first_line} leaves a column without a name; "
            "if it is not the header, give --skip or --header no"
        )
    if rows.first_null is not None:
        yield (
            f"line {rows.first_null} is empty, and is kept as a null, like any between values; "
            "if it ends a title, give --skip"
        )
    elif _is_set_apart(layout, rows.lines) and set(table.schema.types) == {pa.string()}:
        yield f"line {layout.first_line} is set apart from the rows; if it is a title, give --skip"
    if rows.repeated_header is not None:
        yield f"line {rows.repeated_header} repeats the header, and is kept as data"
    if rows.last is not None and _looks_like_footer(rows.last.cells):
        yield f"line {rows.last.line} looks like totals or a footer, and is kept as data"


def _is_set_apart(layout: Layout, lines: Sequence[int]) -> bool:
    """Whether a gap follows the header, and none the first row."""
    last_line = layout.first_line + "".join(layout.names).count("\n")
    return len(lines) > 1 and last_line + 1 < lines[0] == lines[1] - 1


def _looks_like_footer(cells: list[str]) -> bool:
    only_first = len(cells) > 2 and not "".join(cells[1:]).strip()
    return only_first or any(map(_TOTALS.fullmatch, cells[:2]))


def _copy_rows(records: Iterable[Record], layout: Layout, tidy: TextIO) -> _Rows:
    rows = _Rows()
    width = len(layout.names)
    for record in records:
        if record.is_empty() and (width > 1 or not record.text.startswith('"')):
            rows.skipped_lines.append(record.line)
            continue
        if len(record.cells) != width:
            raise UnreadableFileError(_ragged(record, layout))
        if width == 1 and rows.skipped_lines:
            # Between the values of a single column, an empty line is how a null is written.
            rows.first_null = rows.first_null or rows.skipped_lines[0]
            tidy.write("\n" * len(rows.skipped_lines))
            rows.lines.extend(rows.skipped_lines)
            rows.skipped_lines.clear()
        if rows.repeated_header is None and _repeats_header(record.cells, layout.names):
            rows.repeated_header = record.line
        tidy.write(record.text + "\n")
        rows.lines.append(record.line)
        rows.longest = max(rows.longest, len(record.text))
        rows.last = record
    return rows


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    if cells[0].startswith("\ufeff"):  # Each of the joined files had one, which hides a quote.
        cells = [cells[0][1:].strip('"'), *cells[1:]]
    return cells == names


def _ragged(record: Record, layout: Layout) -> str:
    found = len(record.cells)
    message = (
        f"line {record.line} ({excerpt(record.text)}) has {found} field{'s' * (found != 1)} "
        f"separated by {layout.delimiter!r}, but line {layout.first_line} has {len(layout.names)}"
    )
    if "\n" in record.text:
        return message + "; a quote on it may be left open"
    if record.line <= layout.first_line + 2:
        return message + "; if the table starts lower down, give --skip, or else --delimiter"
    return message


def _split_fields(path: Path, layout: Layout, quote: str, rows: _Rows) -> pa.Table:
    try:
        import duckdb  # noqa: PLC0415 - an optional dependency
    except ImportError:
        raise UnreadableFileError("CSV needs DuckDB: pip install 'colstash[bench]'") from None

    columns = {f"column{index}": "VARCHAR" for index in range(len(layout.names))}
    if not rows.lines:
        return pa.table({name: pa.array([], pa.string()) for name in columns})
    query = """
        from read_csv($path, auto_detect = false, header = false, strict_mode = true,
                      columns = $columns, delim = $delimiter, quote = $quote, escape = $quote,
                      new_line = '\\n', max_line_size = $longest, parallel = false)
    """
    parameters = {
        "path": str(path),
        "columns": columns,
        "delimiter": layout.delimiter,
        "quote": quote,
        "longest": max(4 * rows.longest + 2, 1 << 21),  # a character takes up to four bytes
    }
    try:
        with duckdb.connect() as connection:
            table = pa.table(connection.sql(query, params=parameters))
    except duckdb.Error as error:
        raise UnreadableFileError(_explain(str(error), rows.lines)) from None
    if table.num_rows != len(rows.lines):
        raise UnreadableFileError(
            f"its quotes are unbalanced: it has {len(rows.lines)} rows or {table.num_rows}, "
            f"and the last starts on line {rows.lines[-1]}"
        )
    return table


def _explain(duckdb_error: str, lines: Sequence[int]) -> str:
    found = re.search(r"Error on Line: (\d+)", duckdb_error)
    if found is None:
        return duckdb_error.splitlines()[0]
    return stray_quote(lines[min(int(found.group(1)), len(lines)) - 1])


def _name_columns(text: pa.Table, layout: Layout) -> pa.Table:
    """Names each column, and drops the empty ones that delimiters at the ends of rows make."""
    columns = text.columns
    if layout.spaced:
        columns = [pc.replace_substring_regex(column, "^ ", "") for column in columns]
        columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
    given = list(layout.names)
    while len(given) > 1 and not given[-1] and columns[-1].null_count == len(columns[-1]):
        given.pop()
        columns.pop()

    taken = set(given)
    names: dict[str, None] = {}
    for index, name in enumerate(given):
        stem = name or f"column{index}"
        unique, repeat = stem, 0
        while unique in names or (unique != name and unique in taken):
            repeat += 1
            unique = f"{stem}_{repeat}"
        names[unique] = None
    return pa.table(columns, names=list(names))
