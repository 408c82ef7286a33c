"""A shuffled epoch over embeddings, in memory and at four times the budget."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.disk.timing import best_seconds

import colstash

ROWS = 100_000
FLOATS = 384
BATCH_ROWS = 256
ROUNDS = 7


def _drain(batches: Iterable[pa.RecordBatch]) -> None:
    if sum(batch.num_rows for batch in batches) != ROWS:
        raise AssertionError("an epoch did not have every row")


def _take_from_arrow(table: pa.RecordBatch) -> None:
    order = np.random.default_rng(1).permutation(ROWS)
    _drain(table.take(order[at : at + BATCH_ROWS]) for at in range(0, ROWS, BATCH_ROWS))


def _shuffle(dataset: colstash.Dataset) -> None:
    _drain(dataset.batches(BATCH_ROWS, shuffle=True, seed=1))


def _in_memory(table: pa.RecordBatch, directory: Path) -> float:
    with colstash.Store("2GiB", spill_dir=directory, progress=False) as store:
        dataset = store.persist("embeddings", table)
        contenders = {"ours": lambda: _shuffle(dataset), "take": lambda: _take_from_arrow(table)}
        seconds = best_seconds(contenders, ROUNDS)
    return seconds["ours"] / seconds["take"]


def _past_the_budget(table: pa.RecordBatch, directory: Path) -> float:
    with colstash.Store(table.nbytes // 4, spill_dir=directory, progress=False) as store:
        dataset = store.persist("embeddings", table)
        contenders = {
            "shuffled": lambda: _shuffle(dataset),
            "in order": lambda: _drain(dataset.batches(BATCH_ROWS)),
        }
        seconds = best_seconds(contenders, ROUNDS)
    return seconds["shuffled"] / seconds["in order"]


def measure(directory: Path) -> dict[str, float]:
    """Arrow's table is one chunk, from which `take` is quickest."""
    floats = np.random.default_rng(0).standard_normal(ROWS * FLOATS, np.float32)
    embeddings = pa.FixedSizeListArray.from_arrays(pa.array(floats), FLOATS)
    table = pa.record_batch({"embedding": embeddings, "label": np.arange(ROWS) // 1000})
    return {
        "A shuffled epoch, over take on plain Arrow": _in_memory(table, directory),
        "The same at four times the budget, over a pass in order": _past_the_budget(
            table, directory
        ),
    }
