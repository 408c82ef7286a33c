"""What the readers of files take and give."""

import codecs
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from colstash._arguments import check_count, check_text
from colstash._errors import InvalidArgumentError


class UnreadableFileError(Exception):
    """The file cannot be read, or only by guessing. The message is one line that says why."""


class EmptyFileError(UnreadableFileError):
    """A text file has neither rows nor names of columns."""


@dataclass(frozen=True)
class TextOptions:
    """What the user said about a text file. None means that it is found from the file."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    quote: str = '"'
    skip: int | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def checked(
        cls,
        *,
        encoding: str,
        delimiter: str | None,
        quote: str,
        skip: int | None,
        header: bool | None,
        decimal: str | None,
        dates: str | None,
    ) -> "TextOptions":
        """From the keywords of `Store.cache`."""
        try:
            b"a".decode(check_text(encoding, "encoding"), errors="ignore")
        except LookupError:
            raise InvalidArgumentError(f"{encoding!r} is no known text encoding") from None
        if delimiter is not None and (
            len(check_text(delimiter, "delimiter")) != 1 or delimiter in ("\r", "\n", '"', quote)
        ):
            raise InvalidArgumentError(
                f"delimiter must be one character, and no quote or line end, not {delimiter!r}"
            )
        return cls(
            codecs.lookup(encoding).name,
            delimiter,
            _choice(quote, "quote", {'"': '"', "'": "'", "": ""}),
            None if skip is None else check_count(skip, "skip"),
            _choice(header, "header", {None: None, True: True, False: False}),
            _choice(decimal, "decimal", {None: None, "point": ".", "comma": ","}),
            _choice(dates, "dates", {None: None, "day-first": True, "month-first": False}),
        )


def _choice(given: object, keyword: str, meanings: dict[Any, Any]) -> Any:
    """By type too: to pandas, `header=0` means that there is one."""
    for choice, meaning in meanings.items():
        if type(given) is type(choice) and given == choice:
            return meaning
    raise InvalidArgumentError(f"{keyword} must be one of {list(meanings)}, not {given!r}")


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


def no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def excerpt(text: str) -> str:
    """The start of some text from a file, quoted and safe to print."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
