"""Rewrites the generated parts of the benchmark page, and its chart, from a full run."""

import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bench.peers.chart import chart
from bench.peers.measure import Figures, least
from bench.peers.plan import parts_of
from bench.peers.results import (
    PEER_TITLES,
    SMALLEST_TITLES,
    VORTEX,
    VORTEX_AND_DUCKDB,
    Results,
    headline,
    mean_ratio,
    ratio,
)
from bench.peers.tables import LARGE
from bench.peers.targets import bytes_over_the_smaller_peer, targets, with_smallest_peers

FIGURE_TITLES = {
    "bytes": "Bytes",
    "persist": "Persist",
    "decode": "Full decode",
    "sum": "Sum",
    "filter_0.1": "Keep 0.1%",
    "filter_10": "Keep 10%",
    "filter_90": "Keep 90%",
}
RIVALS = {
    "Parquet": ("parquet",),
    "Vortex": VORTEX,
    "Vortex or DuckDB": VORTEX_AND_DUCKDB,
    "Plain Arrow": ("arrow",),
}
# The rows that are shown under each condition: a title, a figure and whom it is held against.
CONDITION_ROWS = [
    ("Persist", "persist", "Parquet"),
    ("Full decode", "decode", "Vortex"),
    ("The same, all giving plain strings", "decode_strings", "Vortex"),
    ("Sum", "sum", "Vortex or DuckDB"),
    ("Sum", "sum", "Plain Arrow"),
    *(
        (f"{FIGURE_TITLES[figure]}, by {column}", part, "Vortex or DuckDB")
        for figure in ("filter_0.1", "filter_10", "filter_90")
        for column, part in zip(("a number", "text"), parts_of(figure), strict=True)
    ),
]
COMPRESSING_PEERS = [peer for peer in PEER_TITLES if peer != "arrow"]
RECORD_TITLES = {
    "colstash": "colstash",
    "plain_columns": "Plain columns",
    "std_vector": "`std::vector<T>`",
    "cereal": "cereal",
    "named_rows": "Rows with a class name",
    "numbered_rows": "Rows with a class number",
}
PASSES = ("first_count_seconds", "later_count_seconds", "rebuild_seconds", "sum_seconds")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):g}"


def _time(seconds: float) -> str:
    return f"{_rounded(seconds * 1e3)} ms" if seconds >= 1e-3 else f"{_rounded(seconds * 1e6)} µs"


def _size(size: float) -> str:
    return f"{_rounded(size / 1e6)} MB" if size >= 1e6 else f"{_rounded(size / 1e3)} kB"


def _ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}x" if value >= 1 else f"**{value:.2f}x**"


def _machine(run: dict[str, Any]) -> str:
    machine = run["machine"]
    return f"{machine['hardware']}; {machine['system']}.\n{machine['versions']}."


def _targets(run: dict[str, Any]) -> str:
    rows = []
    for target in targets(run):
        marks = [target.required, target.aim]
        sign = "≥" if target.more_is_better else "≤"
        cells = ["" if mark is None else f"{sign} {mark:g}x" for mark in marks]
        rows.append([target.title, f"{target.value:#.3g}x", *cells, target.verdict()])
    return _table(["Figure", "Measured", "Required", "Aim", "Result"], rows)


def _means(run: dict[str, Any]) -> str:
    tables = run["tables"]
    rows = (
        [title, *(_ratio(mean_ratio(tables, [figure], [peer])) for figure in FIGURE_TITLES)]
        for peer, title in (PEER_TITLES | SMALLEST_TITLES).items()
    )
    return _table(["Peer", *FIGURE_TITLES.values()], rows)


def _with_any_cores(run: dict[str, Any]) -> Results:
    """Threads can slow a small table down, so each store has the better of its two times."""
    return {
        name: {figure: least(costs, run["tables"][name][figure]) for figure, costs in found.items()}
        for name, found in run["all_cores"].items()
    }


def _first_over_best(run: dict[str, Any], figure: str) -> str:
    shares = [
        found[figure]["colstash"] / run["tables"][name][figure]["colstash"]
        for name, found in headline(run["first"]).items()
        if figure in found
    ]
    return f"{statistics.geometric_mean(shares):.2f}x" if shares else ""


def _conditions(run: dict[str, Any]) -> str:
    def large(tables: Results) -> Results:
        return {name: found for name, found in tables.items() if name == LARGE}

    conditions = {
        "Best pass": run["tables"],
        "First pass": run["first"],
        "All cores": _with_any_cores(run),
        f"`{LARGE}`": large(run["tables"]),
        f"`{LARGE}`, all cores": large(_with_any_cores(run)),
    }
    rows = (
        [
            title,
            rival,
            *(_ratio(mean_ratio(each, [figure], RIVALS[rival])) for each in conditions.values()),
            _first_over_best(run, figure),
        ]
        for title, figure, rival in CONDITION_ROWS
    )
    return _table(
        ["Figure", "Speed over", *conditions, "colstash's first time over its best"], rows
    )


def _against_the_best(found: Figures, figure: str) -> str:
    if figure not in found:
        return ""
    costs = found[figure]
    best = min(COMPRESSING_PEERS, key=costs.__getitem__)
    ours = _time(costs["colstash"])
    speed = ratio(found, figure, COMPRESSING_PEERS)
    return f"{ours}, {_ratio(speed)}" + (f" {PEER_TITLES[best]}" if speed and speed < 1 else "")


def _sizes(run: dict[str, Any]) -> str:
    rows = []
    for name, found in with_smallest_peers(run["tables"]).items():
        sizes = [_size(found["bytes"][store]) for store in ("colstash", *SMALLEST_TITLES)]
        share = bytes_over_the_smaller_peer(found)
        cell = f"{share:.2f}x" if share <= 1 else f"**{share:.2f}x**"
        rows.append([name, run["kinds"][name], f"{run['rows'][name]:,}", *sizes, cell])
    header = ["Table", "Kind", "Rows", "colstash", *SMALLEST_TITLES.values(), "Over the smaller"]
    return _table(header, rows)


def _times(run: dict[str, Any]) -> str:
    on_numbers, on_text = parts_of("filter_0.1")
    titles = {figure: FIGURE_TITLES[figure] for figure in ("persist", "decode", "sum")}
    titles |= {on_numbers: "Keep 0.1%, by a number", on_text: "Keep 0.1%, by text"}
    titles |= {figure: FIGURE_TITLES[figure] for figure in ("filter_10", "filter_90")}
    rows = (
        [name, *(_against_the_best(found, figure) for figure in titles)]
        for name, found in run["tables"].items()
    )
    return _table(["Table", *titles.values()], rows)


def _records(run: dict[str, Any]) -> str:
    rows = []
    for workload, report in run["records"].items():
        for key, title in RECORD_TITLES.items():
            entry = report[key]
            cells = ["skipped", *[""] * (1 + len(PASSES))]
            if not entry["skipped"]:
                sizes = [_rounded(entry["bytes_per_row"]), _size(entry["peak_resident_bytes"])]
                cells = [*sizes, *(_time(entry[name]) for name in PASSES)]
            about = f"`{workload}`, {report['rows']:,} rows" if key == "colstash" else ""
            rows.append([about, title, *cells])
        rows.append(["", "The source alone", "", "", _time(report["source_seconds"]), "", "", ""])
    passes = ["First count", "Later count", "Rebuild", "Sum"]
    return _table(["Workload", "Store", "Bytes a row", "Peak resident", *passes], rows)


def _kmeans(run: dict[str, Any]) -> str:
    report = run["kmeans"]
    title = "{rows:,} vectors of {dimension}, {clusters} clusters".format(**report)
    rows = (
        [
            name,
            _rounded(found["bytes_per_row"]),
            _time(found["colstash_seconds"]),
            _time(found["plain_array_seconds"]),
        ]
        for name, found in (("Full precision", report), ("Two decimals", report["two_decimals"]))
    )
    return _table([title, "Bytes a row", "colstash", "Plain array"], rows)


PARTS: dict[str, Callable[[dict[str, Any]], str]] = {
    "machine": _machine,
    "targets": _targets,
    "means": _means,
    "conditions": _conditions,
    "sizes": _sizes,
    "tables": _times,
    "records": _records,
    "kmeans": _kmeans,
}


def _place(name: str, text: str) -> re.Match[str] | None:
    return re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)


def missing_parts(page: Path) -> list[str]:
    return [name for name in PARTS if _place(name, page.read_text()) is None]


def write(run: dict[str, Any], page: Path) -> None:
    """Replaces what lies between each `<!-- NAME -->` and the next `<!-- end -->`."""
    text = page.read_text()
    for name, part in PARTS.items():
        if (place := _place(name, text)) is None:
            raise ValueError(f"{page} has no part marked <!-- {name} -->")
        text = f"{text[: place.start(1)]}\n{part(run)}\n\n{text[place.end(1) :]}"
    page.write_text(text)
    page.with_suffix(".svg").write_text(chart(run["tables"]))
