"""How the time of a mapped stage grows with its partitions."""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import colstash

FEW, MANY = 800, 8_000
ROWS = 1_000  # In a partition.


class Seconds(NamedTuple):
    elapsed: float  # Most of it is spent waiting for the disk to sync each checkpoint.
    processor: float


def _read(day: int) -> pa.Table:
    return pa.table({"day": np.full(ROWS, day), "cents": np.arange(ROWS) * day})


def _total(day: colstash.Scan) -> pa.Table:
    return pa.table({"cents": [day.sum("cents")]})


def _run(checkpoints: Path, days: int) -> Seconds:
    """Maps over a dataset that is in memory, until the stage is saved."""
    with colstash.Store(progress=False) as store:
        rows = store.dataset("rows", days, _read)
        rows.count()
        start = Seconds(time.perf_counter(), time.process_time())
        with store.job(checkpoints, "job", keep=True) as job:
            totals = job.stage("totals", _total, over=rows)
        taken = Seconds(time.perf_counter() - start.elapsed, time.process_time() - start.processor)
        if totals.sum("cents") != sum(range(ROWS)) * sum(range(days)):
            raise RuntimeError(f"the total of {days} days is wrong")
    return taken


def measure(directory: Path) -> dict[str, float]:
    """The long run is made once, so it is set against a typical short one, and not the best."""
    short = [_run(directory / f"few-{attempt}", FEW) for attempt in range(3)]
    few = Seconds(*map(statistics.median, zip(*short, strict=True)))
    many = _run(directory / "many", MANY)
    next_day = _run(directory / "few-0", FEW + 1)
    return {
        "Mapping over 8,000 partitions: time over 800": many.elapsed / few.elapsed,
        "The same, in processor time": many.processor / few.processor,
        "Adding a partition to 800: time over the first run": next_day.elapsed / few.elapsed,
    }
