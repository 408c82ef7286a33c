"""A line on the terminal that shows how far a long call has got."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from colstash._native import format_size

Reporter = Callable[[int, int, int, int], None]
"""Takes the rows and bytes so far, the partitions done, and the partitions in all or 0."""

_QUIET_SECONDS = 0.5
_CLEAR_LINE = "\r\x1b[K"
# Calls nest, and run on several threads, but a terminal has one last line.
_line = threading.Lock()


@contextmanager
def progress_line(label: str, wanted: bool) -> Iterator[Reporter | None]:
    """Gives a reporter if standard error is a terminal, and clears its line afterwards."""
    stream = sys.stderr
    if not (wanted and _is_terminal(stream) and _line.acquire(blocking=False)):
        yield None
        return
    quiet_until = time.monotonic() + _QUIET_SECONDS
    shown = False

    def report(rows: int, size: int, done: int, partitions: int) -> None:
        nonlocal shown
        if time.monotonic() < quiet_until:
            return
        shown = True
        parts = [f"{rows:,} rows"]
        parts += [format_size(size)] if size else []
        parts += [f"{done} of {partitions} partitions"] if partitions else []
        stream.write(f"{_CLEAR_LINE}{label[:30]!r}: {', '.join(parts)}")
        stream.flush()

    try:
        yield report
    finally:
        _line.release()
        if shown:
            stream.write(_CLEAR_LINE)
            stream.flush()


def _is_terminal(stream: object) -> bool:
    # Standard error may be None, closed, or a stand-in with nothing but write().
    try:
        return bool(stream.isatty())  # type: ignore[attr-defined]
    except (AttributeError, ValueError):
        return False
