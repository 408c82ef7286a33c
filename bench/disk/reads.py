"""The bytes and the time that reads from disk take."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.disk.files import FILES, SavedDataset
from bench.disk.timing import Work, best_seconds, bytes_read, check_dropping, drop_from_page_cache
from bench.peers.answers import check_answer
from bench.peers.layouts import STRINGS, layouts_of
from bench.peers.plan import quickest_layout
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
            check_dropping(directory, work)
            drop_from_page_cache(directory)
            found[f"{name}, dropped"] = bytes_read(work, from_device=True) / share
    return found


def _checked_reads(table: pa.Table, directory: Path) -> Iterator[tuple[str, dict[str, Work]]]:
    """For each question, its figure and each file's read, in the quickest layout of text."""
    files = {kind.__name__: kind(table, directory) for kind in FILES}
    layouts = layouts_of(table)
    column = column_to_sum(table) or table.column_names[0]
    works: dict[str, Work] = {name: partial(file.column, column) for name, file in files.items()}
    for name, work in works.items():
        check_answer(name, "column", work(), table.select([column]), layouts[STRINGS])
    yield "column", works

    for query in (None, *filters_keeping(table, 0.001)):
        figure = "filter" if query else "decode"
        wanted = query.apply(table) if query else table
        works = {}
        for name, file in files.items():
            offered = [layout for layout in layouts.values() if layout.name in file.layouts]
            layout = quickest_layout(partial(file.rows, query), offered)
            works[name] = partial(file.rows, query, layout)
            check_answer(name, figure, works[name](), wanted, layout)
        yield figure, works


def speed_over_peers(table: pa.Table, directory: Path) -> dict[str, float]:
    """Over the quickest of a Parquet file, and a Vortex file that is read or mapped."""
    states: dict[str, Work] = {
        "cached": lambda: None,
        "dropped": partial(drop_from_page_cache, directory),
    }
    ratios: dict[str, list[float]] = {}
    for figure, works in _checked_reads(table, directory):
        check_dropping(directory, works[SavedDataset.__name__])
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
