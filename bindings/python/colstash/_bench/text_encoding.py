"""Finding the encoding of a text file."""

import codecs
import re
from pathlib import Path

from colstash._bench.reading import UnreadableFileError, excerpt

# The mark of UTF-32 starts with that of UTF-16, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_HEAD_BYTES = 4096
_ADVICE = "name its encoding with --encoding"

_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_UTF8_SEQUENCE = re.compile("[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")
# What other code pages look like when they are taken for Windows-1252.
_NOT_WESTERN = re.compile(
    "[^\x00-\x7f\xa0]{4}"  # a word in another script
    "|[\xc0-\xff]{3}"
    "|[a-z][\xc0-\xde][a-z]"  # a capital within a word
    "|[a-z][\u0152\u0160\u0178\u017d]|[A-Z][\u0152\u0160\u0178\u017d][a-z]"
    # a symbol within a word
    "|[\u0192\u201a\u201e\u2020\u2021\u02c6\u02dc\xa1-\xa9\xb3\xb9\xbc-\xbf](?<=[A-Za-z].)[a-z]"
    "|[A-Za-z](?:[\u201a\u201e]|\u201d[a-z])"  # a quotation mark where DOS has a vowel
)


def find_encoding(path: Path, named: str | None) -> str:
    """The codec that decodes all of the file: UTF-8, -16 or -32, Windows-1252 or the one named."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = _marked_encoding(head) or named or _unmarked_utf16(head)
    if encoding is not None:
        if (line := _first_undecodable_line(path, encoding)) is not None:
            raise UnreadableFileError(f"line {line} is not valid {encoding}; {_ADVICE}")
        return encoding
    if len(_BINARY.findall(head)) * 16 > len(head):
        raise UnreadableFileError("it is not Parquet, Arrow or text")
    if _first_undecodable_line(path, "utf-8") is None:
        return "utf-8"
    _check_western(path)
    return "windows-1252"


def _marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS if head.startswith(mark)), None)


def _unmarked_utf16(head: bytes) -> str | None:
    even_zeros = head[0::2].count(0)
    odd_zeros = head[1::2].count(0)
    if max(even_zeros, odd_zeros) * 8 <= len(head):
        return None
    if odd_zeros > 8 * even_zeros:
        return "utf-16-le"
    return "utf-16-be" if even_zeros > 8 * odd_zeros else None


def _first_undecodable_line(path: Path, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with path.open("rb") as file:
        try:
            while piece := file.read(1 << 20):
                line += decoder.decode(piece).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
    return None


def _check_western(path: Path) -> None:
    """Nearly any bytes decode as Windows-1252, so the text itself has to be plausible."""
    with path.open(encoding="latin-1") as file:
        for number, raw in enumerate(file, start=1):
            if raw.isascii():
                continue
            text = raw.encode("latin-1").decode("windows-1252", errors="surrogateescape")
            if _UTF8_SEQUENCE.search(raw) and _is_utf8(raw):
                other = _first_undecodable_line(path, "utf-8")
                raise UnreadableFileError(
                    f"it mixes encodings: line {number} is UTF-8 and line {other} is not"
                )
            if found := _UNDECODED.search(text) or _NOT_WESTERN.search(text):
                raise UnreadableFileError(
                    f"line {number} is not UTF-8, and reads oddly as Windows-1252 "
                    f"({excerpt(found.group())}); {_ADVICE}"
                )


def _is_utf8(latin1: str) -> bool:
    return not _UNDECODED.search(latin1.encode("latin-1").decode(errors="surrogateescape"))
