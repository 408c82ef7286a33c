"""An off-heap columnar cache: persist Arrow data or Python rows, then count, filter and scan them.

>>> import colstash
>>> store = colstash.Store(memory_limit="256MiB")
>>> squares = store.persist("squares", ({"n": n, "square": n * n} for n in range(1000)))
>>> squares.count(), squares.sum("square", filter=[("n", "<", 4)])
(1000, 14)

Start from `Store`. `Level`, `Filter` and `Source` are the types of its arguments, for annotations.
"""

from colstash import _native
from colstash import (
    spark as spark,
)  # Not in __all__, where it would hide a user's session.
from colstash._arguments import Level
from colstash._dataset import Dataset
from colstash._errors import (
    AlreadyExistsError,
    CancelledError,
    ClosedError,
    CorruptError,
    DiskFullError,
    Error,
    InputOutputError,
    InvalidArgumentError,
    LimitExceededError,
    LostError,
    NotFoundError,
    OutOfMemoryError,
    OverBudgetError,
    ResultOverflowError,
    TypeMismatchError,
    UnsupportedError,
)
from colstash._filters import Filter
from colstash._job import Job
from colstash._scan import Scan
from colstash._source_types import Source
from colstash._store import Store

__version__ = _native.VERSION

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "ClosedError",
    "CorruptError",
    "Dataset",
    "DiskFullError",
    "Error",
    "Filter",
    "InputOutputError",
    "InvalidArgumentError",
    "Job",
    "Level",
    "LimitExceededError",
    "LostError",
    "NotFoundError",
    "OutOfMemoryError",
    "OverBudgetError",
    "ResultOverflowError",
    "Scan",
    "Source",
    "Store",
    "TypeMismatchError",
    "UnsupportedError",
]

# Tracebacks, reprs and pickles then show the names that users import.
for _name in __all__:
    if getattr(globals()[_name], "__module__", "").startswith("colstash._"):
        globals()[_name].__module__ = __name__
