"""What adding rows to a dataset costs."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.disk.timing import Work, best_seconds

import colstash

OLD_ROWS, NEW_ROWS = 30_000_000, 16_000
PIECE_ROWS = 1_000_000


def _events(first: int, rows: int) -> pa.Table:
    random = np.random.default_rng(first)
    kinds = pa.array(["view", "click", "basket", "purchase"])
    return pa.table(
        {
            "time": pa.array(np.arange(first, first + rows) * 40, pa.timestamp("ms")),
            "user": random.integers(1_000_000, size=rows),
            "price": random.integers(100_000, size=rows) / 100,
            "kind": kinds.take(random.integers(len(kinds), size=rows)),
        }
    )


def _append_often(rows: pa.Table, times: int) -> None:
    with colstash.Store(progress=False) as store:
        dataset = store.persist("events", rows)
        for _ in range(times):
            dataset.append(rows)


def measure(directory: Path) -> dict[str, float]:
    new = _events(OLD_ROWS, NEW_ROWS)
    with colstash.Store("2GiB", spill_dir=directory, progress=False) as store:
        pieces = (_events(first, PIECE_ROWS) for first in range(0, OLD_ROWS, PIECE_ROWS))
        events = store.persist("events", pieces)
        names = map(str, range(OLD_ROWS))
        works: dict[str, Work] = {
            "append": partial(events.append, new),
            "persist": lambda: store.persist(next(names), new),
        }
        one = best_seconds(works, 50)
    small = _events(0, 10)
    often = best_seconds({str(n): partial(_append_often, small, n) for n in (1000, 10_000)}, 3)
    return {
        "Appending 16,000 rows to 30 million: time over persisting them alone": (
            one["append"] / one["persist"]
        ),
        "10,000 small appends: time over 1,000": often["10000"] / often["1000"],
    }
