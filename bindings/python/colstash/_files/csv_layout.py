"""Finding the table in a CSV file: its delimiter, its first row and the names of its columns."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from colstash._files.csv_types import MISSING
from colstash._files.reading import UnreadableFileError, excerpt

# In order of preference. Commas are last because they are also found inside numbers.
_DELIMITERS = "\t;|,"
_NUMBER_OR_TIME = re.compile(r"\s*([-+]?[.,]?\d[-+\d.,:/\sTZeE]*|true|false)\s*", re.IGNORECASE)
_TIME = re.compile(r"\d+([-/:]|\.\d+\.)\d[-+\d.:/\sTZ]*")
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_TOTALS = re.compile(r"\W*((grand |sub)?totals?|sum|summe|gesamt)\W*", re.IGNORECASE)


class Row(NamedTuple):
    """A row, with the number and text of its first line, and the number of its last."""

    line: int
    text: str
    cells: list[str]
    last_line: int
    empty_texts: Sequence[int] = ()  # The cells that are empty but quoted, and so not null.

    def is_empty(self) -> bool:
        # Old DOS programs end a file with Ctrl-Z.
        return not "".join(self.cells).strip().strip("\x1a")

    def is_blank(self) -> bool:
        """Empty, without even a delimiter or a quote."""
        return len(self.cells) == 1 and not self.text.strip().strip("\x1a")

    def looks_like_footer(self) -> bool:
        only_first = len(self.cells) > 2 and not "".join(self.cells[1:]).strip()
        return only_first or any(map(_TOTALS.fullmatch, self.cells[:2]))


def find_delimiter(lines: Sequence[str]) -> str:
    """The one that splits most lines, leaving out quoted text and the commas of prose."""
    bare = re.sub(r'"[^"]*"|, ', "", "".join(lines)).strip().splitlines() or [""]
    counts = {each: sum(each in line for line in bare) for each in _DELIMITERS}
    best = max(counts, key=counts.__getitem__)
    return best if best in bare[0] or counts[best] * 2 >= len(bare) else ","


def count_titles(rows: Sequence[Row]) -> int:
    """How many rows at the top are half as full as most, or less. A header must follow them."""
    # The first cell of a header may be empty, above the index of a data frame.
    filled = [1 + sum(1 for cell in row.cells[1:] if cell.strip()) for row in rows]
    usual = median_high(filled)
    titles = next(index for index, count in enumerate(filled) if count * 2 > usual)
    if titles and not _heads_values(rows[titles:]):
        raise UnreadableFileError(
            f"line {rows[0].line} ({excerpt(rows[0].text.rstrip())}) may be a title, since line "
            f"{rows[titles].line} has more values; give the number of lines above the table "
            "with --skip, or else --delimiter"
        )
    return titles


def starts_with_header(rows: Sequence[Row], *, may_guess: bool) -> bool:
    """Yes, unless the first has numbers or dates as those below it do. Those may still be names."""
    values = [cell.strip() for cell in rows[0].cells if _NUMBER_OR_TIME.fullmatch(cell)]
    if not values or _heads_values(rows) or _has_labels_of_a_frame(rows):
        return True
    doubt = f"on line {rows[0].line} may be names or values; give --header yes or no"
    if len(values) > 1 and all(re.fullmatch(r"(19|20)\d\d", value) for value in values):
        raise UnreadableFileError(f"the years {doubt}")
    below = [cell for row in rows[1:] for cell in row.cells]
    if below and not any(map(_NUMBER_OR_TIME.fullmatch, below)):
        return True
    has_time = any(_all(_TIME, [top, *cells]) for top, cells in _columns(rows) if cells)
    if may_guess or has_time or len(set(values)) < len(values):
        return False
    raise UnreadableFileError(f"the numbers {doubt}")


def _has_labels_of_a_frame(rows: Sequence[Row]) -> bool:
    """Whether the first has dates or booleans above numbers, or is as pandas numbers columns."""
    columns = _columns(rows)
    for top, cells in columns:
        if (_TIME.fullmatch(top) or top.lower() in ("true", "false")) and _all(_NUMBER, cells):
            return True
    (corner, index), *others = columns
    if not corner:
        return _counts_up([top for top, _ in others]) or (len(index) > 1 and _counts_up(index))
    has_fractions = all(any("." in cell for cell in cells) for _, cells in columns)
    return bool(others) and has_fractions and _counts_up([top for top, _ in columns])


def _counts_up(cells: Sequence[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells))


def _all(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(pattern.fullmatch, cells))


def _columns(rows: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of the first, with the values below it."""
    wide_enough = (map(str.strip, r.cells) for r in rows if len(r.cells) >= len(rows[0].cells))
    return [
        (top, [cell for cell in below if cell not in MISSING])
        for top, *below in zip(*wide_enough, strict=False)
    ]


def _heads_values(rows: Sequence[Row]) -> bool:
    """Whether the first has a word above a column of numbers or dates, as only a header has."""
    return any(
        top not in MISSING and not _NUMBER_OR_TIME.fullmatch(top) and _all(_NUMBER_OR_TIME, cells)
        for top, cells in _columns(rows)
    )


def given_names(rows: Sequence[Row]) -> list[str]:
    """One for each field. Some programs end the rows with a delimiter, but not the header."""
    names = [cell.strip() for cell in rows[0].cells]
    widths = {len(row.cells) for row in rows[1:]}
    shortest = min(len(row.cells) for row in rows)
    is_padding = not any(cell.strip() for row in rows for cell in row.cells[shortest:])
    width = widths.pop() if len(widths) == 1 and is_padding else len(names)
    return (names + [""] * width)[:width]


def unique_names(given: Sequence[str]) -> list[str]:
    taken = set(given)
    names: dict[str, None] = {}
    for index, name in enumerate(given):
        stem = name or f"column{index}"
        unique, repeat = stem, 0
        while unique in names or (unique != name and unique in taken):
            repeat += 1
            unique = f"{stem}_{repeat}"
        names[unique] = None
    return list(names)
