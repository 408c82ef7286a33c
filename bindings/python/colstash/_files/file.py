"""A file on one of pyarrow's file systems, as it was at one moment."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.fs

from colstash._errors import (
    CorruptError,
    Error,
    InputOutputError,
    InvalidArgumentError,
    LostError,
)
from colstash._files import formats
from colstash._files.reading import UnreadableFileError

# A file that is written twice within one tick of the kernel's clock has the same times.
_TICK_SECONDS = 0.02
_TAIL_BYTES = 64 << 10


class File:
    def __init__(self, filesystem: pa.fs.FileSystem, path: str) -> None:
        self.filesystem = filesystem
        self.path = path
        self.is_local = isinstance(filesystem, pa.fs.LocalFileSystem)
        if self.is_local:
            self.path = os.path.join(os.getcwd(), path)
        with self._naming_it():
            if self.is_local and abs(time.time() - os.stat(self.path).st_ctime) < _TICK_SECONDS:
                time.sleep(_TICK_SECONDS)
            self.stamp = self._stamp()

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    @contextmanager
    def unpacked(self) -> Iterator[Any]:
        with self.open() as stream:
            unpacker = formats.unpacker_for(stream.read(formats.HEAD_BYTES))
            stream.seek(0)
            with stream if unpacker is None else unpacker(stream) as unpacked:
                yield unpacked

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raises `LostError` unless what is read meanwhile is the file as it was at first."""
        with self._naming_it():
            self.check()
            try:
                yield
            except Exception:
                self.check()  # That would be the cause.
                raise
            self.check()

    def check(self) -> None:
        try:
            change = None if self._stamp() == self.stamp else "changed"
        except FileNotFoundError:
            change = "been removed"
        if change:
            raise LostError(
                f"{self.path!r} has {change} since it was cached; "
                "call cache again for the files as they are now"
            ) from None

    def _stamp(self) -> tuple[object, ...]:
        if self.is_local:
            # A copy can keep the size and the time of modification, but not the others.
            found = os.stat(self.path)
            return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
        # Other systems have coarse times or none. A file's end has its footer or checksum, if any.
        with self.open() as file:
            size = file.size()
            file.seek(max(size - _TAIL_BYTES, 0))
            tail = hashlib.sha256(file.read()).digest()
        return size, self.filesystem.get_file_info(self.path).mtime_ns, tail

    @contextmanager
    def _naming_it(self) -> Iterator[None]:
        start = f"cannot read {self.path!r}"
        try:
            yield
        except (Error, MemoryError):
            raise
        except UnreadableFileError as error:
            raise InvalidArgumentError(f"{start}: {with_keywords(str(error))}") from None
        except (OSError, *formats.DAMAGE) as error:
            if number := getattr(error, "errno", None):
                raise InputOutputError(number, f"{start}: {os.strerror(number)}") from None
            # pyarrow reports both bad pages and a failed network as an OSError with no number.
            is_unsure = isinstance(error, OSError) and not self.is_local
            kind = InputOutputError if is_unsure else CorruptError
            raise kind(f"{start}: {formats.first_line(error)}") from None


def with_keywords(message: str) -> str:
    """A message of the readers, with the keywords of `cache` for the command's flags."""
    message = message.replace("--header yes or no", "header=True or False")
    message = re.sub(r"--(decimal|dates) ([a-z-]+)", r"\1='\2'", message)
    return re.sub(r"--(skip|delimiter|encoding)\b|--(quote) ", r"\1\2=", message)
