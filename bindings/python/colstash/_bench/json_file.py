"""Reading JSON Lines.

pyarrow's own reader turns a long integer into a double and some strings into timestamps, and does
not say which line is bad. So the standard parser makes rows, which get types as any others do.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from colstash._bench.reading import Reading, TextOptions, UnreadableFileError
from colstash._bench.text_encoding import find_encoding
from colstash._sources import gather


def read_json_lines(path: Path, options: TextOptions) -> Reading:
    """Reads a value from each line, or the elements of one array."""
    with path.open(encoding=find_encoding(path, options.encoding)) as file:
        table = gather(_values(file))
    if not table.num_rows:
        raise UnreadableFileError("it has no rows")
    return Reading("JSON Lines", table)


def _values(file: TextIO) -> Iterator[object]:
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    is_array = file.read(4096).lstrip().startswith("[")
    file.seek(0)
    if is_array:
        try:
            yield from decoder.decode(file.read())
        except ValueError:
            file.seek(0)  # Each line may be an array of its own.
        else:
            return
    for number, line in enumerate(file, start=1):
        if line.isspace():
            continue
        try:
            yield decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise UnreadableFileError(f"line {number} is not one JSON value: {cause}") from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")
    return members
