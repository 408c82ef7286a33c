"""Finding the files that a path, a directory or a glob stands for."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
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
    base: str  # Directories below this one may stand for columns.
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
    _check_has_no_log(filesystem, paths)
    if steps:  # A glob gives the same columns, whichever of its keys have wildcards.
        base = re.sub(r"(/[^/=]+=[^/]*)+$", "", base)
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
        _check_is_not_saved(start.path, entries)
    step, *rest = steps or ["*"]
    if step == "**":
        yield from _matching(filesystem, start, rest)
        step, rest = "*", steps
    for entry in entries:
        is_wanted = fnmatchcase(entry.base_name, step) and not _is_hidden(entry.base_name, step)
        if is_wanted and not (
            entry.type == FileType.Directory and _is_loop(filesystem, entry.path)
        ):
            yield from _matching(filesystem, entry, rest)


def _is_loop(filesystem: pa.fs.FileSystem, directory: str) -> bool:
    """Whether it is a link back to one on its own path, whose files would come again and again."""
    if not isinstance(filesystem, pa.fs.LocalFileSystem) or not os.path.islink(directory):
        return False
    return any(os.path.samefile(directory, above) for above in PurePosixPath(directory).parents)


def _is_hidden(name: str, step: str) -> bool:
    """As `.part-0.crc` is from a shell, and `_SUCCESS` from Spark's and pyarrow's directories."""
    if name.startswith("."):
        return not step.startswith(".")
    return step == "*" and name.startswith("_") and "=" not in name


def _check_is_not_saved(directory: str, entries: list[pa.fs.FileInfo]) -> None:
    names = {entry.base_name for entry in entries}
    if "manifest" in names and any(name.endswith(".block") for name in names):
        raise ValueError(f"{directory!r} is a saved dataset; open it with store.load")


def _check_has_no_log(filesystem: pa.fs.FileSystem, paths: list[str]) -> None:
    """In any directory above the files, unless they are the log's own."""
    files = (PurePosixPath(posixpath.normpath(path)) for path in paths)
    inner = {file.parent for file in files if _LOGS.keys().isdisjoint(file.parts)}
    for directory in {each for last in inner for each in (last, *last.parents) if each.name}:
        for name, table in _LOGS.items():
            with suppress(OSError):  # Those above the user's own may be closed to them.
                if filesystem.get_file_info(str(directory / name)).type == FileType.Directory:
                    raise ValueError(
                        f"{str(directory)!r} is a table of {table}, and its files may hold deleted "
                        "rows; give the pyarrow dataset that its own library makes"
                    )
