"""Each engine, over each way of holding the tables."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet
from bench.engines import queries

import colstash

Answer = list[tuple[Any, ...]]
Contender = Callable[[int], Answer]  # Runs the query that has this number.

PEER = "parquet"
# Polars' own frames are Arrow's, so it has no third.
BY_ENGINE = {"duckdb": ("colstash", PEER, "own", "arrow"), "polars": ("colstash", PEER, "arrow")}


class Tables:
    """Each form is made when it is first wanted."""

    def __init__(self, files: Mapping[str, Path], threads: int) -> None:
        self.files = files
        self.threads = threads

    @cached_property
    def arrow(self) -> dict[str, pa.Table]:
        return {name: pyarrow.parquet.read_table(path) for name, path in self.files.items()}

    @cached_property
    def datasets(self) -> dict[str, colstash.Dataset]:
        store = colstash.Store("4GiB", threads=self.threads, progress=False)
        return {name: store.persist(name, table) for name, table in self.arrow.items()}


def in_duckdb(form: str, tables: Tables) -> Contender:
    connection = duckdb.connect(config={"threads": tables.threads})
    connection.execute("set enable_progress_bar = false")
    if form == "own":  # Compressed, as its tables are once they have been written.
        connection.execute("attach ':memory:' as own (compress); use own")
    for name, path in tables.files.items():
        if form == "colstash":
            connection.register(name, tables.datasets[name].to_duckdb(connection))
        elif form == "arrow":
            connection.register(name, tables.arrow[name])
        elif form == "own":
            connection.read_parquet(str(path)).create(name)
        else:
            connection.read_parquet(str(path)).create_view(name)
    if form == "own":
        connection.execute("checkpoint")
    return lambda number: connection.execute(queries.SQL[number]).fetchall()


def in_polars(form: str, tables: Tables) -> Contender:
    if form == "colstash":
        frames = {name: dataset.to_polars() for name, dataset in tables.datasets.items()}
    elif form == "arrow":
        frames = {name: pl.DataFrame(table).lazy() for name, table in tables.arrow.items()}
    else:
        frames = {name: pl.scan_parquet(path) for name, path in tables.files.items()}
    return lambda number: queries.POLARS[number](frames).collect().rows()
