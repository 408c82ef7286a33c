"""Looking rows up by number, beside Vortex, and decoding on two threads."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import vortex
from bench.disk.timing import best_seconds
from bench.peers.tables import plain

import colstash

ROWS_TAKEN = 1000
MEMORY_LIMIT = "2GiB"


def take_over_vortex(table: pa.Table, threads: int, rounds: int) -> float:
    """How many times quicker than a compressed Vortex array random rows become an Arrow table."""
    array = vortex.compress(vortex.array(table))
    row_type = pa.struct(table.schema)
    random = np.random.default_rng(15)
    picks = [pa.array(random.integers(len(table), size=ROWS_TAKEN)) for _ in range(rounds)]

    def from_vortex(rows: pa.Array) -> pa.Table:
        taken = array.take(vortex.array(rows))
        return pa.Table.from_struct_array(taken.to_arrow_array(arrow_type=row_type))

    with colstash.Store(MEMORY_LIMIT, threads=threads, progress=False) as store:
        dataset = store.persist("rows", table)
        if not dataset.take(picks[0]).equals(from_vortex(picks[0])):
            raise AssertionError("colstash and Vortex give different rows")
        ours, theirs = itertools.cycle(picks), itertools.cycle(picks)
        seconds = best_seconds(
            {
                "colstash": lambda: dataset.take(next(ours)),
                "vortex": lambda: from_vortex(next(theirs)),
            },
            rounds,
        )
    return seconds["vortex"] / seconds["colstash"]


def two_threads_over_one(table: pa.Table, rounds: int) -> float:
    """How many times quicker `to_arrow` is in a store of two threads."""
    open_store = partial(colstash.Store, MEMORY_LIMIT, progress=False)
    with open_store(threads=1) as one, open_store(threads=2) as two:
        seconds = best_seconds(
            {
                "one": one.persist("rows", table).to_arrow,
                "two": two.persist("rows", table).to_arrow,
            },
            rounds,
        )
    return seconds["one"] / seconds["two"]


def figures(lineitem: Path, rounds: int = 7) -> dict[str, float]:
    """The ratios, by their titles, for a Parquet file of TPC-H's `lineitem`."""
    table = plain(pyarrow.parquet.read_table(lineitem))
    take = f"take of {ROWS_TAKEN:,} random rows: speed over Vortex"
    return {
        f"{take}, one thread": take_over_vortex(table, 1, rounds),
        f"{take}, two threads": take_over_vortex(table, 2, rounds),
        "to_arrow: two threads over one": two_threads_over_one(table, rounds),
    }
