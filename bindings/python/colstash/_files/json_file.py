"""Reading JSON Lines, a JSON array, or objects that span lines.

The readers of pyarrow and DuckDB both round long integers and turn some strings into dates. So the
standard parser makes rows, which get types as any others do.
"""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from colstash._errors import TypeMismatchError
from colstash._files.csv_values import fits_a_double
from colstash._files.lines import line_blocks
from colstash._files.reading import (
    EmptyFileError,
    Reading,
    TextOptions,
    UnreadableFileError,
    excerpt,
)
from colstash._sources import to_batches
from colstash._widening import settle

# Its first line leaves it open, and the next does not begin another.
_INDENTED_OBJECT = re.compile(r"\s*\{(?:[^\r\n]*[^}\s])?[ \t]*[\r\n]\s*[^{\s]")
_NOT_SPACE = re.compile(r"\S")


def read_json(file: IO[bytes], options: TextOptions) -> Reading:
    reader = JsonFile(file, options)
    rows = [row for block in reader.rows() for row in block]
    return Reading("json", pa.Table.from_batches(_typed(rows, [])), notes=reader.notes)


class JsonFile:
    """Reads a value from each line, the elements of one array, or indented objects."""

    def __init__(self, file: IO[bytes], options: TextOptions) -> None:
        self.notes: list[str] = []
        self._blocks = line_blocks(file, options.encoding)
        self._decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=self._to_double)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Later ones may have other types."""
        for rows in self.rows():
            yield from _typed(rows, [])

    def rows(self) -> Iterator[list[tuple[str, object]]]:
        """Some at a time, each with its place. Only JSON Lines does not come all at once."""
        done, is_empty = 0, True
        for lines in self._blocks:
            if is_empty and _starts_an_array("".join(lines)):
                text = "".join(chain(lines, *self._blocks))
                elements = enumerate(self._parse(text, "its array", done + 1), start=1)
                rows = [(f"element {n}", element) for n, element in elements]
            elif is_empty and _INDENTED_OBJECT.match("".join(lines)):
                rows = list(self._objects("".join(chain(lines, *self._blocks)), done + 1))
            else:
                filled = ((n, line) for n, line in enumerate(lines, done + 1) if line.strip())
                rows = [(f"line {n}", self._parse(line, f"line {n}", n)) for n, line in filled]
            done += len(lines)
            if rows:
                is_empty = False
                yield rows
        if is_empty:
            raise EmptyFileError("it has no rows")

    def _to_double(self, text: str) -> float:
        if math.isinf(double := float(text)):
            raise ValueError(f"{excerpt(text)} is too large for a double")
        if not self.notes and not fits_a_double(text):
            self.notes.append(f"numbers such as {excerpt(text)} are rounded to doubles")
        return double

    def _objects(self, text: str, first_line: int) -> Iterator[tuple[str, object]]:
        end, number = 0, 1
        while found := _NOT_SPACE.search(text, end):
            try:
                value, end = self._decoder.raw_decode(text, found.start())
            except (ValueError, RecursionError) as error:
                raise _refusal(error, f"object {number}", first_line) from None
            yield f"object {number}", value
            number += 1

    def _parse(self, text: str, place: str, line: int) -> Any:
        try:
            return self._decoder.decode(text.rstrip())
        except (ValueError, RecursionError) as error:
            raise _refusal(error, place, line) from None


def _refusal(error: Exception, place: str, first_line: int) -> UnreadableFileError:
    if isinstance(error, json.JSONDecodeError):
        line = first_line + error.lineno - 1
        return UnreadableFileError(f"line {line} is not valid JSON: {error.msg}")
    return UnreadableFileError(f"{place} is not one JSON value: {error}")


def _starts_an_array(text: str) -> bool:
    """As against an array on each line: within one array, a comma would come between two others."""
    return bool(re.match(r"\s*\[", text)) and not re.search(r"\][ \t]*[\r\n]\s*\[", text)


def _typed(rows: list[tuple[str, object]], before: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """`before` and the rows, in one schema. Halving finds the first row that does not fit."""
    try:
        return settle([*before, *to_batches([row for _, row in rows], None)])
    except TypeMismatchError as error:
        if len(rows) == 1:
            raise UnreadableFileError(f"{rows[0][0]}: {error}") from None
    half = len(rows) // 2
    return _typed(rows[half:], _typed(rows[:half], before))


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")
    return members
