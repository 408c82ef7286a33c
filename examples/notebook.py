"""Explores a file as a notebook would: python notebook.py birdstrikes.csv

The file has the wildlife strikes that were reported to the US Federal Aviation Administration, and
comes with vega-datasets. A directory or a glob of such files, in CSV or Parquet, works the same.

Needs DuckDB and Polars: pip install ".[bench]" polars
"""

import sys

import polars as pl

import colstash

store = colstash.Store(memory_limit="256MiB")
strikes = store.cache(sys.argv[1])  # Reads no rows yet. Alone in a cell, it shows as a table.
print(f"{len(strikes)} strikes in {len(strikes.columns)} columns")

# From here on, the file is not read again.
damaging = strikes.scan(filter=[("Cost Total $", ">", 0)])
at_night = damaging.scan(["Cost Total $"], [("Time of day", "==", "Night")])
print(f"{len(at_night)} of the {len(damaging)} that cost anything were at night")
print(f"Those cost ${at_night.mean('Cost Total $'):,.0f} on average")

phases = damaging.to_duckdb().aggregate('"Phase of flight", count(*) as n').order("n desc")
print("Most often:", *phases.fetchall()[0])

# Keep a result for later cells. Polars streams it into the store.
year = pl.col("Flight Date").dt.year().alias("year")
years = store.persist("years", strikes.to_polars().group_by(year).len())
print(f"From {years.min('year')} to {years.max('year')}, at most {years.max('len')} a year")
