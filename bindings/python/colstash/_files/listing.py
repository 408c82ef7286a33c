"""Finding the files that a path, a directory or a glob stands for."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

import pyarrow as pa
import pyarrow.fs
from pyarrow.fs import FileType

from colstash._errors import InputOutputError, InvalidArgumentError, NotFoundError

_WILDCARD = re.compile(r"[*?[]")
# Tables that keep files whose rows they have deleted.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class Listing(NamedTuple):
    filesystem: pa.fs.FileSystem
    paths: list[str]
    base: str  # The directory that they were looked for in.
    is_directory: bool


def whole_name(path: str) -> str:
    """The same, whatever the current directory is."""
    if "://" in path:
        return path
    return os.path.join(os.getcwd(), os.path.expanduser(path).removeprefix("./")).rstrip("/") or "/"


def list_files(name: str) -> Listing:
    """At least one, sorted. `name` is a URI or an absolute path."""
    try:
        is_uri = "://" in name
        filesystem, path = (
            pa.fs.FileSystem.from_uri(name) if is_uri else (pa.fs.LocalFileSystem(), name)
        )
        listing = _list(filesystem, path)
    except OSError as error:
        raise InputOutputError(*error.args) from None
    except ValueError as error:
        raise InvalidArgumentError(f"cannot list files: {error}") from None
    if not listing.paths:
        what = "is in the directory" if listing.is_directory else "matches"
        raise NotFoundError(f"no file {what} {path!r}")
    return listing


def _list(filesystem: pa.fs.FileSystem, path: str) -> Listing:
    found = filesystem.get_file_info(path)
    base = path
    steps: list[str] = []
    while found.type == FileType.NotFound and _WILDCARD.search(base):  # A real name comes first.
        base, step = posixpath.split(base)
        steps.insert(0, step)
        found = filesystem.get_file_info(base)
    if found.type == FileType.Unknown:
        raise ValueError(f"{base!r} is a pipe or a device, which could not be read again")
    paths = sorted(set(_matching(filesystem, found, steps)))
    if found.type == FileType.File:
        return Listing(filesystem, paths, posixpath.dirname(base), False)
    return Listing(filesystem, paths, base, found.type == FileType.Directory and not steps)


def _matching(
    filesystem: pa.fs.FileSystem, start: pa.fs.FileInfo, steps: list[str]
) -> Iterator[str]:
    """A directory that matches stands for all that is in it."""
    if start.type == FileType.File and not steps:
        yield start.path
    if start.type != FileType.Directory:
        return
    entries = filesystem.get_file_info(pa.fs.FileSelector(start.path))
    if not steps:
        _check_is_plain(start.path, entries)
    step, *rest = steps or ["*"]
    if step == "**":
        yield from _matching(filesystem, start, rest)
        step, rest = "*", steps
    for entry in entries:
        is_wanted = not _is_hidden(entry.base_name) or step[0] == entry.base_name[0]
        if is_wanted and fnmatchcase(entry.base_name, step):
            yield from _matching(filesystem, entry, rest)


def _is_hidden(name: str) -> bool:
    """As `_SUCCESS` and `.part-0.crc` are, by the convention of Spark and pyarrow."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _check_is_plain(directory: str, entries: list[pa.fs.FileInfo]) -> None:
    names = {entry.base_name for entry in entries}
    if "manifest" in names and any(name.endswith(".block") for name in names):
        raise ValueError(f"{directory!r} is a saved dataset; open it with store.load")
    for name in names:
        if table := _LOGS.get(name):
            raise ValueError(
                f"{directory!r} is a table of {table}, and its files may hold deleted rows; "
                "give the pyarrow dataset that its own library makes"
            )
