"""Prints how fast DuckDB and Polars run TPC-H on colstash and its peers, and rows are read."""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from bench.engines import report, tables
from bench.engines.contenders import BY_ENGINE
from bench.engines.measure import Plan, measure
from bench.engines.queries import SQL

PARTS = (*BY_ENGINE, "rows")


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.engines", description=__doc__)
    forms = BY_ENGINE["duckdb"]
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--contenders", nargs="+", choices=forms, default=list(forms))
    parser.add_argument("--queries", nargs="+", type=int, choices=SQL, default=list(SQL))
    parser.add_argument("--threads", nargs="+", type=_positive, default=[1, 2])
    parser.add_argument("--rounds", type=_positive, default=3, help="of which the best counts")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    return parser.parse_args()


def _time_engines(options: argparse.Namespace, plan: Plan) -> None:
    for threads in options.threads:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results = process.submit(measure, plan, threads).result()
        for engine, seconds in results.items():
            title = f"{engine}, scale {options.scale:g}, {threads} thread{'s' * (threads > 1)}"
            print("\n".join(report.lines(title, seconds)), flush=True)


def main() -> None:
    options = _options()
    files = tables.parquet_files(options.scale)
    if engines := [part for part in options.only if part in BY_ENGINE]:
        choices = options.contenders, options.queries, options.rounds, options.cpu_time
        _time_engines(options, Plan(files, engines, *choices))
    if "rows" in options.only:
        from bench.engines import rows  # noqa: PLC0415 - it alone needs Vortex

        print()
        for title, ratio in rows.figures(files["lineitem"]).items():
            print(f"{title}: {ratio:.2f}")


if __name__ == "__main__":
    main()
