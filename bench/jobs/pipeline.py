"""How the time of a job with mapped stages grows with their partitions."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.disk.timing import best_seconds

import colstash

FEW, MANY = 800, 8_000
ROWS = 1_000  # In a partition.


def _read(day: int) -> pa.Table:
    return pa.table({"day": np.full(ROWS, day), "cents": np.arange(ROWS) * day})


def _total(day: colstash.Scan) -> pa.Table:
    return pa.table({"cents": [day.sum("cents")]})


def _run(checkpoints: Path, days: int) -> None:
    """Maps over a list and then over its partitions, and waits until both stages are saved."""
    with colstash.Store(progress=False) as store, store.job(checkpoints, "job", keep=True) as job:
        rows = job.stage("rows", _read, over=range(days))
        totals = job.stage("totals", _total, over=rows)
        if totals.sum("cents") != sum(range(ROWS)) * sum(range(days)):
            raise RuntimeError(f"the total of {days} days is wrong")


def measure(directory: Path) -> dict[str, float]:
    def first_run(days: int) -> None:
        _run(Path(tempfile.mkdtemp(prefix=f"{days}-", dir=directory)), days)

    best = best_seconds({str(days): partial(first_run, days) for days in (FEW, MANY)}, rounds=2)
    kept = next(directory.glob(f"{FEW}-*"))
    next_day = best_seconds({"next": partial(_run, kept, FEW + 1)}, rounds=1)["next"]
    return {
        "Mapping over 8,000 partitions: time over 800": best[str(MANY)] / best[str(FEW)],
        "Adding a day to 800: time over the first run": next_day / best[str(FEW)],
    }
