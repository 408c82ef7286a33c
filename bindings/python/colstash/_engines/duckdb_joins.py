"""Which filters are better left to DuckDB, so that it builds each join on the smaller side.

It expects a filter to keep a fifth of the rows if it applies the filter itself, and all of them if
it hands the filter over. A larger table with a filter of the first kind may then seem the smaller.
A wrong guess here costs only time, since DuckDB applies whatever is declined.
"""

import sys
import threading
from collections.abc import Hashable

_EXPECTED_SHRINKING = 5
# For a table this small, a good order of joins is worth more than anything the core could save.
_FEWEST_ROWS_TO_FILTER = 1000

_sizes_by_query: dict[Hashable, set[int]] = {}


def note_table(query: Hashable, rows: int) -> None:
    """DuckDB asks the size of each table in a query before it offers any filter."""
    _sizes_by_query.setdefault(query, set()).add(rows)


def forget_tables() -> None:
    _sizes_by_query.clear()


def should_decline(query: Hashable, rows: int) -> bool:
    others = tuple(_sizes_by_query.get(query, ()))
    may_seem_larger = any(rows < other < rows * _EXPECTED_SHRINKING for other in others)
    return rows < _FEWEST_ROWS_TO_FILTER or may_seem_larger


def current_query() -> Hashable:
    """For a method that DuckDB calls. It names no query, but plans one within a single call."""
    caller = sys._getframe(1).f_back
    return threading.get_ident(), caller and (caller.f_code, caller.f_lasti)
