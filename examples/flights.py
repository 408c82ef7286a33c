"""Caches a year of made-up flights, queries it, and keeps a report in a job that can resume.

Needs the package with DuckDB: pip install ".[bench]"
"""

import datetime as dt
import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import duckdb

import colstash


@dataclass
class Flight:
    day: dt.date
    origin: str
    delay: int | None  # None if it was cancelled


def read_month(month: int) -> Iterator[Flight]:
    """Stands in for a slow query. It gives the same rows each time, so a lost block can return."""
    generator = random.Random(month)
    for number in range(5_600):
        day = dt.date(2013, month + 1, number // 200 + 1)
        delay = None if number % 50 == 0 else int(generator.expovariate(1 / 20)) - 10
        yield Flight(day, generator.choice(["EWR", "JFK", "LGA"]), delay)


def main() -> None:
    with colstash.Store(memory_limit="256MiB") as store, tempfile.TemporaryDirectory() as directory:
        flights = store.dataset("flights", 12, read_month)
        print(f"{flights.count()} flights in {flights.nbytes} bytes")
        print(f"{flights.count([('delay', 'is_null')])} cancelled")

        # Bounds rule out the other months without decoding them.
        december = flights.scan(["origin", "delay"], [("day", ">=", dt.date(2013, 12, 1))])
        duckdb.register("december", december)
        query = "select origin, round(avg(delay), 1) as delay from december group by 1 order by 1"

        with store.job(directory, "report-2013") as job:
            report = job.stage("delays", lambda: duckdb.sql(query))
        print(report.to_arrow().to_pylist())
        print(f"{december.stats()['chunks_skipped']} chunks skipped")


if __name__ == "__main__":
    main()
