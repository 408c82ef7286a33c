"""The bytes and the time that reads from disk take."""

import statistics
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from bench.disk.files import ParquetFile, SavedDataset, VortexFile
from bench.disk.timing import Work, best_seconds, bytes_read, drop_from_page_cache
from bench.peers.measure import UnfairError
from bench.peers.queries import column_to_sum, filters_keeping

import colstash

ROUNDS = 7
LIKE_COLUMNS = 16


def on_disk(store: colstash.Store, table: pa.Table, directory: Path) -> dict[str, colstash.Dataset]:
    """The store's spill directory must be under `directory`."""
    spilled = store.persist("spilled", table, level="disk_only")
    spilled.save(directory / "saved")
    return {"spilled": spilled, "saved": store.load(directory / "saved", level="disk_only")}


def bytes_for_one_column(directory: Path, rows: int = 4_000_000) -> dict[str, float]:
    """Over the column's share of the dataset's bytes."""
    random = np.random.default_rng(1)
    table = pa.table({f"c{i}": random.integers(1000, size=rows) for i in range(LIKE_COLUMNS)})
    found = {}
    with colstash.Store(spill_dir=directory, threads=1, progress=False) as store:
        for name, dataset in on_disk(store, table, directory).items():
            share = dataset.nbytes / LIKE_COLUMNS
            work = partial(dataset.sum, "c7")
            work()
            found[f"{name}, cached"] = bytes_read(work, from_device=False) / share
            drop_from_page_cache(directory)
            found[f"{name}, dropped"] = bytes_read(work, from_device=True) / share
    return found


def speed_over_peers(table: pa.Table, directory: Path) -> dict[str, float]:
    """Over the quicker of a Parquet file and a Vortex file."""
    files = {
        kind.__name__: kind(table, directory) for kind in (SavedDataset, ParquetFile, VortexFile)
    }
    column = column_to_sum(table) or table.column_names[0]
    questions: dict[str, list[tuple[Callable[[Any], pa.Table], pa.Table]]] = {
        "column": [(methodcaller("column", column), table.select([column]))],
        "filter": [
            (methodcaller("filter", query), query.apply(table))
            for query in filters_keeping(table, 0.001)
        ],
    }
    states: dict[str, Work] = {
        "cached": lambda: None,
        "dropped": partial(drop_from_page_cache, directory),
    }
    ratios: dict[str, list[float]] = {}
    for figure, each in questions.items():
        for ask, answer in each:
            for name, file in files.items():
                if not ask(file).cast(answer.schema).equals(answer):
                    raise UnfairError(f"{name} is wrong at {figure}")
            works = {name: partial(ask, file) for name, file in files.items()}
            for state, before in states.items():
                seconds = best_seconds(works, ROUNDS, before)
                own = seconds.pop(SavedDataset.__name__)
                ratios.setdefault(f"{figure}, {state}", []).append(min(seconds.values()) / own)
    return {figure: statistics.geometric_mean(each) for figure, each in ratios.items()}


def decode_over_memory(table: pa.Table, directory: Path) -> dict[str, float]:
    """The time to decode everything from the page cache, over that from memory."""
    with colstash.Store(spill_dir=directory, threads=1, progress=False) as store:
        datasets = on_disk(store, table, directory)
        datasets["memory"] = store.persist("memory", table, level="memory_only")
        seconds = best_seconds({name: each.to_arrow for name, each in datasets.items()}, 3 * ROUNDS)
    return {name: seconds[name] / seconds["memory"] for name in ("spilled", "saved")}
