"""The private memory that workers add by scanning a dataset."""

import multiprocessing
import re
from multiprocessing.queues import Queue
from pathlib import Path

import numpy as np
import pyarrow as pa

import colstash

WORKERS = 4
MOST_SECONDS = 300  # A worker that has died never answers.
PARTITIONS = 64
COLUMNS = 16
ROWS = 125_000  # In a partition, of 8 bytes of noise in each column: 1 GB in all.


def _partition(number: int) -> pa.Table:
    random = np.random.default_rng(number)
    return pa.table({f"c{i}": random.integers(2**63, size=ROWS) for i in range(COLUMNS)})


def _private_mib() -> float:
    memory = Path("/proc/self/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"Private_\w+: +(\d+) kB", memory))) / 1024


def _scan(dataset: colstash.Dataset, results: "Queue[tuple[int, float]]") -> None:
    before = most = _private_mib()
    rows = 0
    for batch in dataset.batches():
        rows += batch.num_rows
        most = max(most, _private_mib())
    results.put((rows, most - before))


def added_mib(directory: Path) -> dict[str, float]:
    """The most that any worker adds at any batch. Each reads every row."""
    found = {}
    with colstash.Store("2GiB", spill_dir=directory, progress=False) as store:
        dataset = store.dataset("noise", PARTITIONS, _partition)
        rows = dataset.count()
        for method in ("fork", "spawn"):
            context = multiprocessing.get_context(method)
            results = context.Queue()
            for _ in range(WORKERS):
                context.Process(target=_scan, args=(dataset, results)).start()  # type: ignore[attr-defined]
            counts, added = zip(
                *(results.get(timeout=MOST_SECONDS) for _ in range(WORKERS)), strict=True
            )
            if set(counts) != {rows}:
                raise RuntimeError(f"the workers read {counts} rows of {rows}")
            found[method] = max(added)
    return found
