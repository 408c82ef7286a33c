"""Reading JSON Lines, or a JSON array.

pyarrow's own reader turns a long integer into a double and some strings into timestamps, and does
not say which line is bad. So the standard parser makes rows, which get types as any others do.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from colstash._bench.csv_numbers import fits_a_double
from colstash._bench.reading import Reading, TextOptions, UnreadableFileError, excerpt
from colstash._bench.text_encoding import find_encoding
from colstash._errors import TypeMismatchError
from colstash._sources import gather, to_batches
from colstash._widening import settle


def read_json(path: Path, options: TextOptions) -> Reading:
    """Reads a value from each line, or the elements of one array."""
    notes: list[str] = []

    def to_double(text: str) -> float:
        if math.isinf(double := float(text)):
            raise ValueError(f"{excerpt(text)} is too large for a double")
        if not notes and not fits_a_double(text):
            notes.append(f"numbers such as {excerpt(text)} are rounded to doubles")
        return double

    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=to_double)
    with path.open(encoding=find_encoding(path, options.encoding)) as file:
        try:
            table = gather(value for _, value in _values(file, decoder))
        except TypeMismatchError:
            _blame_first_misfit(list(_values(file, decoder)))
            raise
    if not table.num_rows:
        raise UnreadableFileError("it has no rows")
    return Reading("json", table, notes=notes)


def _blame_first_misfit(suspects: list[tuple[str, object]]) -> None:
    """Raises for the first value that shares no type with those before it, found by halving."""
    accepted: list[pa.RecordBatch] = []
    while suspects:
        half = suspects[: (len(suspects) + 1) // 2]
        try:
            accepted = settle([*accepted, *to_batches([value for _, value in half], None)])
        except TypeMismatchError as error:
            if len(half) == 1:
                raise UnreadableFileError(f"{half[0][0]}: {error}") from None
            suspects = half
        else:
            suspects = suspects[len(half) :]


def _values(file: TextIO, decoder: json.JSONDecoder) -> Iterator[tuple[str, object]]:
    """Each value, after its place in the file."""
    file.seek(0)
    is_array = file.read(4096).lstrip().startswith("[")
    file.seek(0)
    if is_array and (elements := _only_array(file.read(), decoder)) is not None:
        yield from ((f"element {n}", value) for n, value in enumerate(elements, start=1))
        return
    file.seek(0)
    for number, line in enumerate(file, start=1):
        if line.isspace():
            continue
        try:
            yield f"line {number}", decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise UnreadableFileError(f"line {number} is not one JSON value: {cause}") from None


def _only_array(text: str, decoder: json.JSONDecoder) -> list[object] | None:
    """The elements; or None if more follows the array, as when each line is an array."""
    try:
        elements, end = decoder.raw_decode(text, text.index("["))
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"its array is not valid JSON: {error}") from None
    return None if text[end:].strip() else elements


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")
    return members
