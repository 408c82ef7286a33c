"""Making a stage depend on the files that are cached while its function runs."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from colstash._items import Description
from colstash._native import Job as NativeJob
from colstash._writing import Piece

_UNFOLLOWABLE = b""  # As the core takes it.


class Follower:
    """Hears of each call of `cache` in the process, since a function may use any thread."""

    def __init__(self, function: Callable[..., Iterator[Piece]], items: list[Description]) -> None:
        self._function = function
        self._items = items
        self._follow: Callable[[bytes], None] | None = None  # Until the function first runs.
        self._thread = threading.local()

    @contextmanager
    def listening(self) -> Iterator[None]:
        _listening.add(self)
        try:
            yield
        finally:
            _listening.discard(self)

    def run(self, *partition: int) -> Iterator[Piece]:
        """The stage's function."""
        self._follow = NativeJob.file_follower()
        outer = getattr(self._thread, "named", ())
        self._thread.named = self._items[partition[0]][1] if self._items else ()
        try:
            yield from self._function(*partition)
        finally:
            self._thread.named = outer

    def note(self, path: bytes) -> None:
        """What an item names counts for that item alone."""
        named = getattr(self._thread, "named", ())
        if self._follow is not None and not any(_is_within(path, each) for each in named):
            self._follow(path)


_listening: set[Follower] = set()
os.register_at_fork(after_in_child=_listening.clear)


def follow_files(source: Any) -> Any:
    """Call it before a source of `cache` is listed. Returns that source, or its paths as a list."""
    if not (followers := list(_listening)):
        return source
    is_list = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    if is_list and not hasattr(source, "__arrow_c_stream__"):
        source = list(source)
    for path in map(_base, source if isinstance(source, list) else [source]):
        for follower in followers:
            follower.note(path)
    return source


def _base(source: object) -> bytes:
    """The local file or directory that has all its files. pyarrow forgets where it looked."""
    if not isinstance(source, str | bytes | os.PathLike) or b"://" in os.fsencode(source):
        return _UNFOLLOWABLE
    path = os.path.join(os.getcwdb(), os.path.expanduser(os.fsencode(source)))
    while re.search(rb"[*?[]", path) and not os.path.exists(path):
        path = os.path.dirname(path)
    return path


def _is_within(path: bytes, base: bytes) -> bool:
    """Where `..` leads depends on symbolic links."""
    if path == _UNFOLLOWABLE or not base.strip(b"/"):
        return False
    steps, first = (
        [step for step in os.path.join(os.getcwdb(), each).split(b"/") if step not in (b"", b".")]
        for each in (path, base)
    )
    return steps[: len(first)] == first and b".." not in steps[len(first) :]
