"""Telling a file's compression and format, from its contents before its name."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import IO, Any

import pyarrow as pa

from colstash._files.reading import UnreadableFileError

HEAD_BYTES = 64
DAMAGE = (pa.ArrowException, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What the readers of these formats raise for a bad file, besides `OSError`."""

_PARQUET_SUFFIXES = (".parquet", ".pq")
_ARROW_SUFFIXES = (".arrow", ".arrows", ".feather", ".ipc", ".stream")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(rb'[\xef\xbb\xbf\[\s]*\{\s*"|\s*\[\s*\]\s*$')
_ARCHIVE_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_WORKBOOK = "it is a workbook or document; save the sheet as CSV"


def suffix_of(name: PurePath) -> str:
    """Such as ".csv", whether or not that of an archive follows it."""
    inner = PurePath(name.stem) if name.suffix.lower() in _ARCHIVE_SUFFIXES else name
    return inner.suffix.lower()


def format_of(head: bytes, suffix: str) -> str:
    """Of a file that is not compressed, and starts with `head`."""
    if not head:
        raise UnreadableFileError("it is empty")
    if head.startswith(_OLD_OFFICE_MAGIC):
        raise UnreadableFileError(_WORKBOOK)
    if head.startswith(b"PAR1") or suffix in _PARQUET_SUFFIXES:
        return "parquet"
    if head.startswith(b"ARROW1"):
        return "arrow"
    if head.startswith(b"\xff\xff\xff\xff") or suffix in _ARROW_SUFFIXES:
        return "arrow_stream"
    return "json" if suffix in _JSON_SUFFIXES or _JSON_START.match(head) else "csv"


def is_empty_text(head: bytes, suffix: str) -> bool:
    """A file of the other formats is never empty, unless it is damaged."""
    is_binary = suffix in (*_PARQUET_SUFFIXES, *_ARROW_SUFFIXES, ".orc")
    return len(head) < HEAD_BYTES and not head.strip() and not is_binary


def unpacker_for(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    """What turns an open file that starts so into a stream of its contents, if it is compressed."""
    return next((each for magic, each in _UNPACKERS.items() if head.startswith(magic)), None)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _open_only_member(file: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        names = [name for name in names if not name.endswith("/")]
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise UnreadableFileError(_WORKBOOK)
        if len(names) != 1:
            raise UnreadableFileError(f"it is an archive of {len(names)} files; unpack one")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # It is encrypted, or packed by an unknown method.
            raise UnreadableFileError(str(error)) from None


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
    b"PK\x03\x04": _open_only_member,
}
