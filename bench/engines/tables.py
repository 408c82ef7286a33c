"""The tables of TPC-H, as Parquet files compressed with zstd."""

import tempfile
from pathlib import Path

import duckdb
from bench.peers.tables import ROOT, tpch_directory

NAMES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def parquet_files(scale: float) -> dict[str, Path]:
    """Written once, by DuckDB with its defaults. Their directory appears only when it is whole."""
    directory = ROOT / "build" / f"tpch-{scale:g}-zstd"
    if not directory.exists():
        generated = tpch_directory(scale, NAMES)
        with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
            (output := Path(scratch) / "tables").mkdir()
            for name in NAMES:
                rows = duckdb.read_parquet(str(generated / f"{name}.parquet"))
                rows.write_parquet(str(output / f"{name}.parquet"), compression="zstd")
            output.rename(directory)
    return {name: directory / f"{name}.parquet" for name in NAMES}
