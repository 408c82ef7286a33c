"""The lines of a text file, a block at a time."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from colstash._files.reading import UnreadableFileError

BLOCK_BYTES = 4 << 20


def line_blocks(file: IO[bytes], encoding: str) -> Iterator[list[str]]:
    """Whole lines, each with its own end."""
    refusal = f"it is not Parquet, Arrow or text in {encoding}"
    advice = "name its encoding with --encoding, such as windows-1252 or utf-16"
    data = file.read(BLOCK_BYTES)
    decoder = _decoder(encoding, data)
    count, rest, is_first = 0, "", True
    while data:
        ahead = file.read(BLOCK_BYTES)
        try:
            text = rest + decoder.decode(data, not ahead)
        except UnicodeDecodeError as error:
            line = count + len((rest.encode() + error.object[: error.start + 1]).splitlines())
            raise UnreadableFileError(f"{refusal}: line {line} is not valid; {advice}") from None
        if is_first and "\0" in text[:16]:  # UTF-16 can be valid UTF-8.
            raise UnreadableFileError(f"{refusal}: it has null bytes; {advice}")
        lines = io.StringIO(text.removeprefix("\ufeff") if is_first else text, "").readlines()
        rest = lines.pop() if ahead and lines else ""
        count, data, is_first = count + len(lines), ahead, False
        if lines:
            yield lines


def _decoder(encoding: str, start: bytes) -> codecs.IncrementalDecoder:
    """Unlike `bytes.decode`, these would insist on a byte order mark."""
    if encoding in ("utf-16", "utf-32") and not start.startswith((b"\xff\xfe", b"\xfe\xff", b"\0")):
        encoding += "-le"
    return codecs.getincrementaldecoder(encoding)()


class Lines:
    """Lines by their number from 0, which are read as they are needed and held until released."""

    def __init__(self, blocks: Iterator[list[str]]) -> None:
        self._blocks = blocks
        self._held: list[str] = []
        self._first = 0

    def __getitem__(self, number: int) -> str:
        return self._held[number - self._first]

    def has(self, number: int) -> bool:
        while number >= self._first + len(self._held):
            if (block := next(self._blocks, None)) is None:
                return False
            self._held += block
        return True

    def starting_at(self, number: int) -> Iterator[str]:
        while self.has(number):
            yield self[number]
            number += 1

    def release(self, end: int) -> list[str]:
        """Forgets those before `end`, and returns the others that have been read."""
        self._held, self._first = self._held[end - self._first :], end
        return self._held.copy()
