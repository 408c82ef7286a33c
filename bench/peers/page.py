"""Rewrites the generated parts of the benchmark page, and its chart, from a full run."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bench.peers.chart import chart
from bench.peers.measure import FIGURES, Figures
from bench.peers.results import PEER_TITLES, SMALLEST_TITLES, Results, mean_ratio
from bench.peers.targets import bytes_over_the_smaller_peer, targets

FIGURE_TITLES = ("Bytes", "Persist", "Full decode", "Sum", "Keep 0.1%", "Keep 10%", "Keep 90%")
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


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.2f}x" if ratio >= 1 else f"**{ratio:.2f}x**"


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


def _means(tables: Results) -> str:
    rows = (
        [title, *(_ratio(mean_ratio(tables, [figure], [peer])) for figure in FIGURES)]
        for peer, title in (PEER_TITLES | SMALLEST_TITLES).items()
    )
    return _table(["Peer", *FIGURE_TITLES], rows)


def _against_the_best(found: Figures, figure: str) -> str:
    if figure not in found:
        return ""
    costs = found[figure]
    best = min(COMPRESSING_PEERS, key=costs.__getitem__)
    ours = _time(costs["colstash"])
    ratio = costs[best] / costs["colstash"]
    return f"{ours}, {_ratio(ratio)}" + (f" {PEER_TITLES[best]}" if ratio < 1 else "")


def _sizes(run: dict[str, Any]) -> str:
    rows = []
    for name, found in run["tables"].items():
        sizes = [_size(found["bytes"][store]) for store in ("colstash", *SMALLEST_TITLES)]
        share = bytes_over_the_smaller_peer(found)
        cell = f"{share:.2f}x" if share <= 1 else f"**{share:.2f}x**"
        rows.append([name, run["kinds"][name], f"{run['rows'][name]:,}", *sizes, cell])
    header = ["Table", "Kind", "Rows", "colstash", *SMALLEST_TITLES.values(), "Over the smaller"]
    return _table(header, rows)


def _times(tables: Results) -> str:
    titles = dict(zip(FIGURES, FIGURE_TITLES, strict=True))
    del titles["bytes"]
    rows = (
        [name, *(_against_the_best(found, figure) for figure in titles)]
        for name, found in tables.items()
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


def write(run: dict[str, Any], page: Path) -> None:
    """Replaces what lies between each `<!-- NAME -->` and the next `<!-- end -->`."""
    parts = {
        "machine": _machine(run),
        "targets": _targets(run),
        "means": _means(run["tables"]),
        "sizes": _sizes(run),
        "tables": _times(run["tables"]),
        "records": _records(run),
        "kmeans": _kmeans(run),
    }
    text = page.read_text()
    for name, part in parts.items():
        place = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if place is None:
            raise ValueError(f"{page} has no part marked <!-- {name} -->")
        text = f"{text[: place.start(1)]}\n{part}\n\n{text[place.end(1) :]}"
    page.write_text(text)
    page.with_suffix(".svg").write_text(chart(run["tables"]))
