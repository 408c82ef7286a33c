"""What the readers of files take and give."""

from dataclasses import dataclass, field

import pyarrow as pa


class UnreadableFileError(Exception):
    """The file cannot be read, or only by guessing. The message is one line that says why."""


@dataclass(frozen=True)
class TextOptions:
    """What the user said about a text file. None means that it is found from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str = '"'
    skip: int | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class CsvChoices:
    """How a CSV file was taken."""

    encoding: str
    delimiter: str
    header_line: int | None
    skipped_lines: list[int]


@dataclass(frozen=True)
class Reading:
    """A file's table, and whatever was decided on the way to it."""

    format: str
    table: pa.Table
    csv: CsvChoices | None = None
    notes: list[str] = field(default_factory=list)


def excerpt(text: str) -> str:
    """The start of some text from a file, quoted and safe to print."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
