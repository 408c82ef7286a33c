"""Prints the figures of docs/benchmarks.md for data on disk."""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from bench.disk import reads, wide, workers
from bench.peers import tables
from bench.peers.contenders import use_one_thread
from bench.peers.memory import keep_freed_memory

Figures = dict[str, float]
PARTS = ("workers", "bytes", "tables", "wide")
LEFT_OUT = (
    "vectors",
    tables.LARGE,
)  # Nothing of the first is decoded, and the other takes too long.


def _in_scratch(parent: Path, measure: Callable[[Path], Figures]) -> Figures:
    with tempfile.TemporaryDirectory(dir=parent) as directory:
        return measure(Path(directory))


def _print(title: str, figures: Figures) -> None:
    print(f"{title}: " + "; ".join(f"{name} {value:.2f}" for name, value in figures.items()))


def _print_tables(title: str, by_table: Mapping[str, Figures]) -> None:
    names = list(dict.fromkeys(name for figures in by_table.values() for name in figures))
    means = {
        name: statistics.geometric_mean(each[name] for each in by_table.values() if name in each)
        for name in names
    }
    print(f"\n{title}\n\n| Table | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for table, figures in {**by_table, "geometric mean": means}.items():
        cells = (f"{figures[name]:.2f}" if name in figures else "" for name in names)
        print(f"| {table} | {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.disk", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="Parquet files, for the usual tables")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--directory", type=Path, default=tables.ROOT / "build", help="on a disk")
    options = parser.parse_args()
    run = partial(_in_scratch, options.directory)

    if "workers" in options.only:
        _print("MiB of private memory that a worker adds", run(workers.added_mib))
    use_one_thread()
    keep_freed_memory()
    if "bytes" in options.only:
        _print("Bytes read to sum one column, over its size", run(reads.bytes_for_one_column))
    if "tables" in options.only:
        speeds, decodes = {}, {}
        usual = {name: load for name, load in tables.standard().items() if name not in LEFT_OUT}
        for name, load in (tables.files(options.files) or usual).items():
            table = tables.plain(load())
            speeds[name] = run(partial(reads.speed_over_peers, table))
            decodes[name] = run(partial(reads.decode_over_memory, table))
        _print_tables("Speed over the quicker of a Parquet file and a Vortex file", speeds)
        _print_tables("Time to decode from the page cache, over that from memory", decodes)
    if "wide" in options.only:
        _print("Time for each column at 20,000 columns, over 200", run(wide.cost_of_a_column))


if __name__ == "__main__":
    main()
