"""What the first query through `Store.cache` costs, and what later ones save."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from bench.disk.timing import best_seconds
from bench.peers.tables import tpch_directory

import colstash

SCALE = 0.5
QUERIES = {
    "every column": "bit_xor(hash(columns(*)))",
    "3 columns of 16": "l_returnflag, sum(l_quantity), avg(l_extendedprice)",
}
FIRST = "First full query through cache"


def _first_time(path: Path, directory: Path, query: Callable[[colstash.Dataset], Any]) -> Any:
    """Returns the store too, so that freeing it is not timed."""
    store = colstash.Store("2GiB", spill_dir=directory, progress=False)
    return store, query(store.cache(path))


def _aggregate(query: str, rows: colstash.Dataset | Path) -> list[Any]:
    relation = duckdb.read_parquet(str(rows)) if isinstance(rows, Path) else rows.to_duckdb()
    return sorted(relation.aggregate(query).fetchall())


def measure(directory: Path) -> dict[str, float]:
    path = directory / "lineitem.parquet"  # As `bench.engines` writes it.
    generated = duckdb.read_parquet(str(tpch_directory(SCALE, ("lineitem",)) / path.name))
    generated.write_parquet(str(path), compression="zstd")
    first_time = partial(_first_time, path, directory)
    works = {
        "files": partial(pq.read_table, path),
        "first": partial(first_time, colstash.Dataset.to_arrow),
    }
    # A new store touches new pages, and so does pyarrow the first time.
    seconds = best_seconds(works, 3, pa.default_memory_pool().release_unused)
    title = f"{FIRST}, into Arrow: time over the same on the Parquet files"
    ratios = {title: seconds["first"] / seconds["files"]}

    with colstash.Store("2GiB", spill_dir=directory, progress=False) as store:
        cached = store.cache(path)
        for name, query in QUERIES.items():
            if _aggregate(query, cached) != _aggregate(query, path):
                raise AssertionError(f"the cache and the files differ in {query}")
            works = {
                "files": partial(_aggregate, query, path),
                "first": partial(first_time, partial(_aggregate, query)),
                "later": partial(_aggregate, query, cached),
            }
            seconds = best_seconds(works, 3)
            title = f"{FIRST}, {name} in DuckDB: time over the same on the Parquet files"
            ratios[title] = seconds["first"] / seconds["files"]
            ratios["  A later one, of " + name] = seconds["later"] / seconds["files"]
    return ratios
