"""Measure colstash beside its peers. Ratios are a peer's cost over colstash's."""

import argparse
import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from bench.peers import machine, page, programs, tables
from bench.peers.answers import UnfairError
from bench.peers.contenders import CONTENDERS, ON_ALL_CORES, SMALLEST, use_all_cores, use_one_thread
from bench.peers.measure import measure, smallest_bytes
from bench.peers.memory import keep_freed_memory
from bench.peers.one_core import ALL_CORES, check_one_core
from bench.peers.plan import FIGURES, MAIN_FIGURES, parts_of, rehearse
from bench.peers.results import Results, as_text

PAGE_JSON = tables.ROOT / "build" / "peers.json"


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
    add("--all-cores", action="store_true", help="also measure on all cores, as --page does")
    add("--json", type=Path, metavar="FILE", help="write the results here")
    add("--beside", type=Path, metavar="FILE", help="also show the results of an earlier --json")
    add("--programs", type=Path, metavar="DIR", help="also run the C++ benchmarks that are here")
    add("--page", type=Path, metavar="FILE", help="rewrite this page's figures, and its chart")
    add("--saved", type=Path, metavar="FILE", help="measure nothing, and use an earlier --json")
    arguments = parser.parse_args()
    choices = ("data", "peers", "figures", "columns", "rounds")
    is_full = not arguments.files and all(
        getattr(arguments, name) == parser.get_default(name) for name in choices
    )
    if arguments.page and not arguments.saved and not (is_full and arguments.programs):
        parser.error(
            "--page needs --programs, and all the standard tables, peers, figures and rounds"
        )
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for path in [
        *arguments.files,
        *filter(None, [arguments.beside, arguments.page, arguments.saved]),
    ]:
        if not path.exists():
            parser.error(f"{path}: no such file")
    if arguments.page and (missing := page.missing_parts(arguments.page)):
        parser.error(f"{arguments.page} has no part marked <!-- {missing[0]} -->")
    if arguments.page:
        arguments.all_cores = True
        arguments.json = arguments.json or PAGE_JSON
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


def measure_table(table: pa.Table, arguments: argparse.Namespace) -> dict[str, Any]:
    """The table's entry in each part of the run."""
    chosen = ("colstash", *arguments.peers)
    figures, rounds = arguments.figures, arguments.rounds
    smallest = {name: SMALLEST[name] for name in chosen if name in SMALLEST}
    if tables.is_large(table):
        figures = [figure for figure in figures if figure in ("bytes", *MAIN_FIGURES)]
        rounds, smallest = 1, {}
        print(f"{table.num_rows:,} rows get one round, of the main figures", file=sys.stderr)

    use_one_thread()
    contenders = {name: CONTENDERS[name] for name in chosen if name in CONTENDERS}
    plan = rehearse(table, contenders, figures)
    first, best = measure(plan, contenders, figures, rounds, check_one_core)
    if "bytes" in figures:
        best["bytes"] |= smallest_bytes(table, smallest)
    found = {
        "rows": table.num_rows,
        "kinds": tables.kind_of(table),
        "layouts": {" ".join(key): layout.name for key, layout in sorted(plan.quickest.items())},
        "tables": best,
        "first": first,
    }
    if arguments.all_cores and len(ALL_CORES) > 1:
        use_all_cores()
        threaded = {name: ON_ALL_CORES[name] for name in contenders}
        main_figures = [figure for figure in figures if figure in MAIN_FIGURES]
        found["all_cores"] = measure(plan, threaded, main_figures, min(rounds, 2)).best
    return found


def run_all(arguments: argparse.Namespace) -> dict[str, Any]:
    """The JSON is written after each table, so that a failure loses only what comes after it."""
    run: dict[str, Any] = {"machine": machine.describe()}
    run |= {"tables": {}, "first": {}, "all_cores": {}}
    use_one_thread()
    if arguments.programs:
        run |= programs.run(arguments.programs, arguments.rounds)
    keep_freed_memory()
    for name, table in chosen_tables(arguments):
        if sys.stderr.isatty():
            print(f"measuring {name}", file=sys.stderr)
        try:
            for part, found in measure_table(table, arguments).items():
                run.setdefault(part, {})[name] = found
        except UnfairError as error:
            sys.exit(f"{name}: {error}")
        if arguments.json:
            arguments.json.parent.mkdir(parents=True, exist_ok=True)
            arguments.json.write_text(json.dumps(run, indent=1) + "\n")
    return run


def show(results: Results, figures: Iterable[str], condition: str = "") -> None:
    for figure in figures:
        if any(figure in found for found in results.values()):
            print(as_text(results, figure, figure + condition))


def main() -> None:
    arguments = parse_arguments()
    run = json.loads(arguments.saved.read_text()) if arguments.saved else run_all(arguments)
    if arguments.page:
        page.write(run, arguments.page)
    if arguments.beside:
        add_earlier(run["tables"], json.loads(arguments.beside.read_text())["tables"])
    show(run["first"], [each for each in arguments.figures if each in MAIN_FIGURES], ", first pass")
    show(run["all_cores"], arguments.figures, ", all cores")
    for figure in arguments.figures:
        show(run["tables"], [*parts_of(figure), figure])


if __name__ == "__main__":
    main()
