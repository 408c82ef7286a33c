"""Reading a CSV file as people save it.

The standard `csv` module says how fields are split. DuckDB's reader skips rows that do not fit its
guess, pyarrow's accepts misplaced quotes, and neither tells which line a row came from. So pyarrow
gets only blocks of lines that leave no doubt.
"""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from colstash._files import csv_layout
from colstash._files.csv_blocks import split_regular
from colstash._files.csv_layout import Row
from colstash._files.csv_types import CsvTypes
from colstash._files.lines import Lines, line_blocks
from colstash._files.reading import (
    CsvChoices,
    EmptyFileError,
    Reading,
    TextOptions,
    UnreadableFileError,
    excerpt,
)

_SAMPLE_LINES = 200
_BATCH_CELLS = 1 << 16
_LONGEST_FIELD = 2**31 - 1
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def read_csv(file: IO[bytes], options: TextOptions) -> Reading:
    """All of it, so that every row counts towards the types."""
    reader = CsvFile(file, options)
    [table] = reader.tables(at_once=True)
    return Reading("csv", table, reader.choices(), [*reader.types.notes, *reader.doubts()])


class CsvFile:
    """Finds the table among the first lines, and then reads it.

    `is_strict` is for a caller that does not show the `choices`. Then rows of nulls are kept, and
    there is no guess that a file lacks a header.
    """

    def __init__(
        self,
        file: IO[bytes],
        options: TextOptions,
        declared: pa.Schema | None = None,
        *,
        is_strict: bool = False,
    ) -> None:
        self._options = options
        self._lines = lines = Lines(line_blocks(file, options.encoding))
        skip, delimiter = options.skip or 0, options.delimiter
        if lines.has(0) and (hint := _EXCEL_HINT.fullmatch(lines[0])):
            skip, delimiter = max(skip, 1), delimiter or hint.group(1)
        top = list(islice(lines.starting_at(skip), _SAMPLE_LINES))
        self._delimiter = delimiter = delimiter or csv_layout.find_delimiter(top)

        sample = self._sample(skip, is_strict)
        has_no_titles = options.skip is not None or (is_strict and options.header is False)
        titles = 0 if has_no_titles else csv_layout.count_titles(sample)
        self._title = sample[0] if titles and is_strict else None
        del sample[:titles]
        self._first = first = sample[0]
        header = options.header
        if header is None:
            header = csv_layout.starts_with_header(sample, may_guess=not is_strict)
        self._start = skip if is_strict and not header else first.line - 1
        names = csv_layout.given_names(sample) if header else [""] * len(first.cells)
        self._has_header = header
        self._is_spaced = header and 0 < first.text.count(delimiter + " ") == len(first.cells) - 1
        self._body = _Body(first, names, delimiter, keeps_nulls=is_strict)
        self._top_doubts: list[str] | None = None
        self.types = CsvTypes(delimiter, options, declared)

    def tables(self, *, at_once: bool = False) -> Iterator[pa.Table]:
        """At least one. A later one may have wider types."""
        done = self._start
        if self._has_header:
            done = next(self._split(done, is_spaced=self._is_spaced)).last_line
        while self._lines.has(done):
            done = self._read_block(done)
            if not at_once and self._body.lines:
                yield self._take()
        if self._top_doubts is None:
            yield self._take()

    def choices(self) -> CsvChoices:
        top = self._first.line
        header_line = top if self._has_header else None
        skipped = [*range(1, top), *self._body.skipped]
        return CsvChoices(self._options.encoding, self._delimiter, header_line, skipped)

    def doubts(self) -> list[str]:
        """Notes on lines that may not be what they were taken for."""
        doubts = [*(self._top_doubts or ()), *self._body.doubts()]
        if self._title is not None:
            lines = (
                f"lines above line {self._first.line}, such as {excerpt(self._title.text.rstrip())}"
            )
            doubts.append(f"the {lines}, are left out as titles; to say so, give --skip")
        return doubts

    def _sample(self, skip: int, is_strict: bool) -> list[Row]:
        """The first rows that have values, or else those that must be rows of nulls."""
        rows = self._split(skip, is_spaced=True)
        # The header of one column that has no name is two quotes. Alone, they are an empty frame.
        unnamed = (skip + 1, [""], [0]) if is_strict and self._lines.has(skip + 1) else None
        filled = (
            r for r in rows if not r.is_empty() or (r.line, r.cells, r.empty_texts) == unnamed
        )
        sample = list(islice(filled, _SAMPLE_LINES))
        if not sample and is_strict:
            rows = self._split(skip, is_spaced=True)
            nulls = (row for row in rows if len(row.cells) > 1 or self._options.header is False)
            sample = list(islice(nulls, _SAMPLE_LINES))
        if not sample:
            raise EmptyFileError("it has no header and no rows")
        return sample

    def _read_block(self, done: int) -> int:
        """Takes and returns the number of lines that have been read."""
        block = self._lines.release(done)
        end = done + len(block)
        del block[-1]  # It may be a footer, or the start of a longer row.
        if self._body.width > 1 and not self._is_spaced:
            header = self._first.text if self._has_header else None
            quote = self._options.quote
            fields = split_regular(block, self._body.width, self._delimiter, quote, header)
            if fields is not None:
                self._body.add_all(fields, done + 1)
                done = end - 1
        for row in self._split(done, is_spaced=self._is_spaced):
            self._body.add(row)
            if row.last_line >= end:
                return row.last_line
        return end

    def _take(self) -> pa.Table:
        text, lines = self._body.take()
        table = self.types.assign(text, lines)
        if self._top_doubts is None:
            self._top_doubts = list(self._body.doubts_of_header(table, lines))
        return table

    def _split(self, skip: int, *, is_spaced: bool) -> Iterator[Row]:
        csv.field_size_limit(_LONGEST_FIELD)
        skips_spaces = is_spaced and self._delimiter != " "
        reader = csv.reader(
            self._lines.starting_at(skip),
            delimiter=self._delimiter,
            quotechar=self._options.quote or None,
            quoting=csv.QUOTE_MINIMAL if self._options.quote else csv.QUOTE_NONE,
            skipinitialspace=skips_spaces,
            strict=True,
        )
        start = skip
        try:
            for cells in reader:
                end = skip + reader.line_num
                empty_texts = (
                    self._empty_texts(cells, start, end, skips_spaces) if "" in cells else ()
                )
                yield Row(start + 1, self._lines[start], cells or [""], end, empty_texts)
                start = end
        except csv.Error as error:
            raise UnreadableFileError(
                f"line {start + 1} may have a quote that is misplaced or left open ({error}); "
                "if quotes mean nothing in this file, give --quote ''"
            ) from None

    def _empty_texts(self, cells: list[str], start: int, end: int, skips_spaces: bool) -> list[int]:
        """Which cells of those lines are just two quotes. The `csv` module does not tell."""
        quote = self._options.quote
        text = "".join(self._lines[number] for number in range(start, end))
        if not quote or quote * 2 not in text:
            return []
        found, at = [], 0
        for position, cell in enumerate(cells):
            while skips_spaces and text.startswith(" ", at):
                at += 1
            if text.startswith(quote, at):
                at += 2 + cell.count(quote)
                if not cell:
                    found.append(position)
            at += len(cell) + 1
        return found


class _Body:
    """Collects the rows below the header."""

    def __init__(self, first: Row, names: list[str], delimiter: str, *, keeps_nulls: bool) -> None:
        self._keeps_nulls = keeps_nulls
        self.lines = array("q")
        self.skipped: list[int] = []
        self.width = len(names)
        self._first = first
        self._names = names
        self._delimiter = delimiter
        self._cells: list[str | None] = []
        self._batches: list[pa.Table] = []
        self._last: Row | None = None
        self._doubts: dict[str, int] = {}  # With the first line of each.

    def add(self, row: Row) -> None:
        width = self.width
        if self._is_no_row(row):
            self.skipped.append(row.line)
            return
        if (found := len(row.cells)) != width:
            advice = "if the table starts lower down, give --skip, or else --delimiter"
            if "\n" in "".join(row.cells):
                advice = "a quote on it may be left open"
            raise UnreadableFileError(
                f"line {row.line} ({excerpt(row.text.rstrip())}) has {found} "
                f"field{'s' * (found != 1)} separated by {self._delimiter!r}, but line "
                f"{self._first.line} has {width}; {advice}"
            )
        if width == 1 and (self.skipped or (row.is_blank() and not row.cells[0])):
            # In a single column, an empty line is how a null is written.
            doubt = "is empty, and is kept as a null; if it ends a title, give --skip"
            self._doubts.setdefault(doubt, [*self.skipped, row.line][0])
            self._cells += [None] * len(self.skipped)
            self.lines.extend(self.skipped)
            self.skipped.clear()
        if any(self._names) and row.text.lstrip("\ufeff").rstrip() == self._first.text.rstrip():
            self._doubts.setdefault("repeats the header, and is kept as data", row.line)
        self._cells += [cell or None for cell in row.cells]
        for position in row.empty_texts:
            self._cells[position - width] = ""
        self.lines.append(row.line)
        self._last = self._last if row.is_empty() else row
        if len(self._cells) >= _BATCH_CELLS:
            self._flush()

    def _is_no_row(self, row: Row) -> bool:
        if self._keeps_nulls:
            return row.is_blank() and (self.width > 1 or "\x1a" in row.text)
        return row.is_empty() and (self.width > 1 or not row.text.startswith('"'))

    def add_all(self, fields: pa.Table, first_line: int) -> None:
        """Rows of a line each, that need no check."""
        self._flush()
        self._batches.append(fields.rename_columns(self._names))
        self.lines.extend(range(first_line, first_line + fields.num_rows))

    def _flush(self) -> None:
        width = self.width
        cells = pa.array(self._cells, pa.string())
        columns = [cells[index::width] for index in range(width)]
        self._batches.append(pa.table(columns, names=self._names))
        self._cells.clear()

    def take(self) -> tuple[pa.Table, Sequence[int]]:
        """The new rows and their lines, without empty columns that delimiters at the ends make."""
        self._flush()
        columns = pa.concat_tables(self._batches).columns
        names = list(self._names)
        while len(names) > 1 and not names[-1] and not pc.max(columns[-1]).as_py():
            names.pop()
            columns.pop()
        lines, self.lines, self._batches = self.lines, array("q"), []
        return pa.table(columns, names=csv_layout.unique_names(names)), lines

    def doubts_of_header(self, table: pa.Table, lines: Sequence[int]) -> Iterator[str]:
        top = self._first.line
        # The first column needs no name: it may be the index of a data frame.
        if any(self._names) and not all(self._names[1 : table.num_columns]):
            yield f"line {top} leaves a column without a name; if it is a title, give --skip"
        is_gap_above = len(lines) > 1 and lines[0] - 1 in self.skipped
        is_all_text = set(table.schema.types) == {pa.string()}
        if is_gap_above and is_all_text and lines[0] + 1 == lines[1]:
            yield f"line {top} is set apart from the rows; if it is a title, give --skip"

    def doubts(self) -> Iterator[str]:
        yield from (f"line {line} {doubt}" for doubt, line in self._doubts.items())
        if self._last is not None and self._last.looks_like_footer():
            yield f"line {self._last.line} looks like totals or a footer, and is kept as data"
