"""Timing reads of files, with the page cache warm or cold, and counting their bytes."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Work = Callable[[], Any]


def drop_from_page_cache(directory: Path) -> None:
    for path in directory.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def check_dropping(directory: Path, work: Work) -> None:
    """On a file system in memory, a read that seems cold would be warm."""
    drop_from_page_cache(directory)
    if bytes_read(work, from_device=True) == 0:
        raise RuntimeError(f"reads in {directory} reach no device; give a --directory on a disk")


def best_seconds(
    contenders: Mapping[str, Work], rounds: int, before: Work = lambda: None
) -> dict[str, float]:
    """The contenders take turns. `before` is called before each, and is not timed."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            before()
            start = time.perf_counter()
            result = work()
            best[name] = min(best[name], time.perf_counter() - start)
            del result  # Freeing it is not timed.
    return best


def _io_counter(name: str) -> int:
    counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters[name])


def bytes_read(work: Work, *, from_device: bool) -> int:
    """By this process's system calls, or by the device for it, read-ahead included."""
    counter = "read_bytes" if from_device else "rchar"
    before = _io_counter(counter)
    work()
    return _io_counter(counter) - before
