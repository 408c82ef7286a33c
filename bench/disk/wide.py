"""What a column costs in a very wide table, over what it costs in one of 200 columns."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.disk.timing import Work, best_seconds

import colstash

ROWS = 1000
NARROW, WIDE = 200, 20_000


def _drain(dataset: colstash.Dataset) -> None:
    for _ in dataset.batches():
        pass


def _works(store: colstash.Store, columns: int, directory: Path) -> dict[str, Work]:
    random = np.random.default_rng(columns)
    table = pa.table({f"c{i}": random.integers(1000, size=ROWS) for i in range(columns)})
    in_memory = store.persist(f"in memory {columns}", table)
    in_memory.save(directory / str(columns))
    saved = store.load(directory / str(columns), level="disk_only")
    return {
        "footer: sum one saved column": partial(saved.sum, "c100"),
        "decode all, saved": partial(_drain, saved),
        "decode all, in memory": partial(_drain, in_memory),
    }


def cost_of_a_column(directory: Path) -> dict[str, float]:
    with colstash.Store(threads=1, progress=False) as store:
        narrow, wide = _works(store, NARROW, directory), _works(store, WIDE, directory)
        found = {}
        for figure in narrow:
            # The narrow table is read as many times as make the same number of columns.
            repeated = partial(_repeat, narrow[figure], WIDE // NARROW)
            seconds = best_seconds({"narrow": repeated, "wide": wide[figure]}, 9)
            found[figure] = seconds["wide"] / seconds["narrow"]
    return found


def _repeat(work: Work, times: int) -> None:
    for _ in range(times):
        work()
