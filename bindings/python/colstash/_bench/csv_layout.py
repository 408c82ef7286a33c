"""Finding where the table is in a CSV file: its delimiter, its header and its width."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from colstash._bench.csv_types import MISSING_MARKS
from colstash._bench.reading import TextOptions, UnreadableFileError, excerpt

SAMPLE_LINES = 2000
_MOST_TITLE_ROWS = 50
# In order of preference. Commas are last because they are also found inside numbers and prose.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_NUMBER_OR_TIME = re.compile(r"[-+]?[.,]?\d[-+\d.,:/\sTZeE]*|true|false", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(\.\d{3})*,\d+([eE][-+]?\d+)?\W*")
_YEAR = re.compile(r"(19|20)\d\d")


class Record(NamedTuple):
    """One row as it is in the file, where quotes may spread it over several lines."""

    line: int
    text: str
    cells: list[str]

    def is_empty(self) -> bool:
        # Old DOS programs end a file with Ctrl-Z.
        return not "".join(self.cells).strip().strip("\x1a")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first_line: int
    """The line of the header or, with none, of the first row."""
    has_header: bool
    names: list[str]
    """One for each field of a row. Empty where the file gives none."""
    spaced: bool
    """Whether a space follows each delimiter."""


def split_records(
    lines: Iterable[str], delimiter: str, quote: str, skip: int = 0
) -> Iterator[Record]:
    """The records that follow the first `skip` lines."""
    taken: list[str] = []

    def noting_lines() -> Iterator[str]:
        for line in islice(lines, skip, None):
            taken.append(line)
            # Before Python 3.11, the csv module refuses NUL.
            yield line.replace("\0", "?")

    reader = csv.reader(
        noting_lines(),
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
    )
    number = skip + 1
    for cells in reader:
        yield Record(number, "".join(taken).rstrip("\r\n"), cells)
        number += len(taken)
        taken.clear()


def find_layout(lines: Sequence[str], options: TextOptions) -> Layout:
    """Judges from the first lines of a file."""
    skip = options.skip or 0
    delimiter = options.delimiter
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        delimiter = delimiter or hint.group(1)
        skip = max(skip, 1)

    def sample(candidate: str) -> list[Record]:
        records = split_records(lines, candidate, options.quote, skip)
        return [record for record in records if not record.is_empty()]

    delimiter = delimiter or _best_delimiter({each: sample(each) for each in _DELIMITERS})
    records = sample(delimiter)
    if not records:
        raise UnreadableFileError("it has no header and no rows")
    titles = _count_titles(records) if options.skip is None else 0
    for record in records[: titles + 1]:
        _check_quotes_close(record, delimiter, options.quote)
    first, body = records[titles], records[titles + 1 :]

    has_header = _is_header(first, body) if options.header is None else options.header
    if not has_header:
        return Layout(delimiter, first.line, False, [""] * len(first.cells), spaced=False)
    if options.skip is None and options.header is None:
        _check_names_enough(first, body)
    spaced = 0 < first.text.count(delimiter + " ") == len(first.cells) - 1
    return Layout(delimiter, first.line, True, _names(first, body), spaced)


def _check_quotes_close(record: Record, delimiter: str, quote: str) -> None:
    """DuckDB checks only the rows. A quote left open above them would swallow some, or all."""
    if not re.search("[\r\n]", record.text):
        return
    text = [record.text.replace("\0", "?")]
    spaces = delimiter != " "
    try:
        next(
            csv.reader(
                text, delimiter=delimiter, quotechar=quote, skipinitialspace=spaces, strict=True
            )
        )
    except csv.Error:
        raise UnreadableFileError(stray_quote(record.line)) from None


def stray_quote(line: int) -> str:
    """The message for a quote that is misplaced or left open."""
    return (
        f"line {line} has a quote that is misplaced or left open; "
        "if quotes mean nothing in this file, give --quote ''"
    )


def _usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(record.cells) for record in records)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _best_delimiter(samples: dict[str, list[Record]]) -> str:
    def evenness(delimiter: str) -> float:
        records = samples[delimiter]
        split = [record for record in records if len(record.cells) > 1]
        # One that splits the first row and little else still counts, so that the rest are
        # reported as ragged and not taken for a single column.
        if not split or (split[0] is not records[0] and len(split) * 2 < len(records)):
            return 0
        width = _usual_width(split)
        return sum(len(record.cells) == width for record in split) / len(records)

    # Decimal commas split rows evenly too, so a title or a ragged row could tip the balance.
    others = [each for each in samples if each != ","]
    is_decimal = any(_has_decimal_commas(samples[each]) for each in others)
    best = max(others if is_decimal else samples, key=evenness)
    return best if evenness(best) > 0 else ","


def _has_decimal_commas(records: Sequence[Record]) -> bool:
    """Whether most of them are split, and have commas within numbers and nowhere else."""

    def has_them(record: Record) -> bool:
        cells = [cell.strip() for cell in record.cells if "," in cell]
        return len(record.cells) > 1 and bool(cells) and all(map(_DECIMAL_COMMA.fullmatch, cells))

    # Unlike a title, a header such as "id,items" has no space after its commas.
    def is_header(record: Record) -> bool:
        return len(record.cells) == 1 and re.search(r",\S", record.text) is not None

    above = list(takewhile(lambda record: not has_them(record), records))
    if not records or any(map(is_header, above[:1] + above[-1:])):
        return False
    return sum(map(has_them, records)) * 2 >= len(records)


def _is_value(cell: str) -> bool:
    return _NUMBER_OR_TIME.fullmatch(cell.strip()) is not None


def _is_blank(cell: str) -> bool:
    return not cell.strip() or cell.strip() in MISSING_MARKS


def _filled(record: Record) -> int:
    return sum(1 for cell in record.cells if cell.strip())


def _only_names(record: Record) -> bool:
    """Whether it holds no number or date, other than years that head columns."""
    values = [cell.strip() for cell in record.cells if _is_value(cell)]
    years = {value for value in values if _YEAR.fullmatch(value)}
    return not values or len(years) == len(values) > 1


def _heads_values(record: Record, body: Sequence[Record]) -> bool:
    """Whether it has a word above a column of numbers or dates, which only a header has."""
    rows = [row.cells for row in body[:100] if len(row.cells) == len(record.cells)]
    for name, *column in zip(record.cells, *rows, strict=True):
        cells = [cell for cell in column if not _is_blank(cell)]
        if cells and not _is_blank(name) and not _is_value(name) and all(map(_is_value, cells)):
            return True
    return False


def _is_header(first: Record, body: Sequence[Record]) -> bool:
    if not any(map(_is_value, first.cells)) or _heads_values(first, body):
        return True
    # A row of data is like those below it, where years head columns of other numbers.
    if _only_names(first):
        return not body or not all(map(_only_names, body[:100]))
    return bool(body) and not any(_is_value(cell) for row in body[:100] for cell in row.cells)


def _count_titles(records: Sequence[Record]) -> int:
    """How many records come before the header. When in doubt, none: a title is then reported."""
    width = _usual_width(records[-max(len(records) // 2, 2) :])
    titles = 0
    for index, record in enumerate(records[:_MOST_TITLE_ROWS]):
        if index == 0 or not _only_names(record):
            continue
        if len(record.cells) < width and not _fits_but_for_empty_cells(record, records[index:]):
            continue
        certain = _heads_values(record, records[index + 1 :])
        set_apart = record.line > records[index - 1].line + 1
        if all(_is_title(above, record, certain, set_apart) for above in records[:index]):
            titles = index
    return titles


def _is_title(record: Record, header: Record, certain: bool, set_apart: bool) -> bool:
    starts_empty = not record.cells[0].strip()
    padded = len(record.cells) == len(header.cells)
    is_comment = record.cells[0].startswith("#")
    if is_comment and not padded:
        return True
    if len(header.cells) == 1:
        return certain and (is_comment or set_apart)
    if certain:
        # The column of a data frame's index has no name.
        names = _filled(record) + starts_empty
        return names < _filled(header) or (set_apart and not _only_names(record))
    return _filled(record) == 1 < _filled(header) and not starts_empty and (padded or set_apart)


def _fits_but_for_empty_cells(header: Record, body: Sequence[Record]) -> bool:
    shortest = min(len(header.cells), _usual_width(body))
    return not any(cell.strip() for row in (header, *body) for cell in row.cells[shortest:])


def _check_names_enough(header: Record, body: Sequence[Record]) -> None:
    widest = max(map(_filled, body), default=0)
    if len(header.cells) >= widest > 2 * _filled(header):
        raise UnreadableFileError(
            f"line {header.line} ({excerpt(header.text)}) names too few columns to be the header; "
            "give the number of lines above the table with --skip"
        )


def _names(header: Record, body: Sequence[Record]) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    # Some programs end every row with a delimiter, but not the header; or the reverse.
    widths = {len(row.cells) for row in body}
    if len(widths) == 1 and _fits_but_for_empty_cells(header, body):
        width = widths.pop()
        return (names + [""] * width)[:width]
    return names
