"""Measure colstash beside its peers. Ratios are a peer's cost over colstash's."""

import argparse
import json
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from bench.peers import machine, page, programs, tables
from bench.peers.contenders import CONTENDERS, SMALLEST, use_one_thread
from bench.peers.measure import FIGURES, UnfairError, measure, smallest_bytes
from bench.peers.one_core import check_one_core
from bench.peers.results import Results, as_text


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name for name in text.split(",") if name]
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not among {', '.join(choices)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    add = parser.add_argument
    peers = [name for name in (*CONTENDERS, *SMALLEST) if name != "colstash"]
    add("files", nargs="*", type=Path, help="Parquet files, in place of the standard tables")
    add("--data", type=some_of(tables.standard()), help="some of the standard tables: a,b")
    add("--peers", type=some_of(peers), default=peers, help=f"some of {','.join(peers)}, or ''")
    add("--figures", type=some_of(FIGURES), default=FIGURES, help=f"some of {','.join(FIGURES)}")
    add("--columns", action="store_true", help="measure each column as a table of its own")
    add("--rounds", type=int, default=3, help="the best of how many (default: 3)")
    add("--json", type=Path, metavar="FILE", help="write the results here")
    add("--beside", type=Path, metavar="FILE", help="also show the results of an earlier --json")
    add("--programs", type=Path, metavar="DIR", help="also run the C++ benchmarks that are here")
    add("--page", type=Path, metavar="FILE", help="rewrite this page's figures, and its chart")
    arguments = parser.parse_args()
    choices = ("data", "peers", "figures", "columns")
    is_full = not arguments.files and all(
        getattr(arguments, name) == parser.get_default(name) for name in choices
    )
    if arguments.page and not (is_full and arguments.programs):
        parser.error("--page needs --programs, and all the standard tables, peers and figures")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for path in [*arguments.files, *filter(None, [arguments.beside, arguments.page])]:
        if not path.exists():
            parser.error(f"{path}: no such file")
    return arguments


def chosen_tables(arguments: argparse.Namespace) -> Iterator[tuple[str, pa.Table]]:
    standard = tables.standard()
    loaders = {name: standard[name] for name in arguments.data or []}
    loaders |= tables.files(arguments.files)
    if not loaders and not tables.data_directory().is_dir():
        print(f"no {tables.data_directory()}, so its tables are left out", file=sys.stderr)
    for name, load in (loaders or standard).items():
        table = tables.plain(load())
        if arguments.columns:
            yield from ((f"{name}.{each}", table.select([each])) for each in table.column_names)
        else:
            yield name, table


def add_earlier(results: Results, earlier: Results) -> None:
    for table, found in results.items():
        for figure, costs in found.items():
            for name, cost in earlier.get(table, {}).get(figure, {}).items():
                costs.setdefault("earlier" if name == "colstash" else name, cost)


def run_all(arguments: argparse.Namespace) -> dict[str, Any]:
    use_one_thread()
    chosen = ("colstash", *arguments.peers)
    contenders = {name: CONTENDERS[name] for name in chosen if name in CONTENDERS}
    smallest = {name: SMALLEST[name] for name in chosen if name in SMALLEST}
    results: Results = {}
    rows, kinds = {}, {}
    for name, table in chosen_tables(arguments):
        if sys.stderr.isatty():
            print(f"measuring {name}", file=sys.stderr)
        rows[name], kinds[name] = table.num_rows, tables.kind_of(table)
        try:
            results[name] = measure(table, contenders, arguments.figures, arguments.rounds)
            if "bytes" in arguments.figures:
                results[name]["bytes"] |= smallest_bytes(table, smallest)
            check_one_core()
        except UnfairError as error:
            sys.exit(f"{name}: {error}")
    run = {"machine": machine.describe(), "rounds": arguments.rounds, "rows": rows, "kinds": kinds}
    records = programs.run(arguments.programs, arguments.rounds) if arguments.programs else {}
    return {**run, "tables": results, **records}


def main() -> None:
    arguments = parse_arguments()
    run = run_all(arguments)
    if arguments.json:
        arguments.json.write_text(json.dumps(run, indent=1) + "\n")
    if arguments.page:
        page.write(run, arguments.page)
    if arguments.beside:
        add_earlier(run["tables"], json.loads(arguments.beside.read_text())["tables"])
    for figure in arguments.figures:
        print(as_text(run["tables"], figure))


if __name__ == "__main__":
    main()
