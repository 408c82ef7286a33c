"""What a run found, and the ratios that follow from it."""

import statistics
from collections.abc import Sequence

from bench.peers.measure import Figures
from bench.peers.plan import by_column

PEER_TITLES = {
    "vortex": "Vortex array",
    "vortex_file": "Vortex file",
    "duckdb": "DuckDB",
    "ipc": "Arrow IPC+LZ4",
    "ipc_coded": "Coded Arrow IPC+LZ4",
    "parquet": "Parquet+zstd",
    "arrow": "Plain Arrow",
}
SMALLEST_TITLES = {"vortex_compact": "Vortex compact", "parquet_best": "Parquet at its best"}

# For each table, its figures.
Results = dict[str, Figures]

VORTEX = ("vortex", "vortex_file")
VORTEX_AND_DUCKDB = (*VORTEX, "duckdb")


def headline(results: Results) -> Results:
    """The tables that means are taken over. colstash lends `vectors`, and so decodes nothing."""
    return {name: found for name, found in results.items() if name != "vectors"}


def ratio(figures: Figures, figure: str, peers: Sequence[str]) -> float | None:
    """The least cost among the peers, over colstash's. Above 1, colstash is ahead.

    Of several filters it is the geometric mean, in which each has its own quickest peer.
    """
    costs = figures.get(figure, {})
    if any(name not in costs for name in ("colstash", *peers)):
        return None
    filters = [each for name, each in figures.items() if name.startswith(by_column(figure, ""))]
    return statistics.geometric_mean(
        min(each[peer] for peer in peers) / each["colstash"] for each in filters or [costs]
    )


def mean_ratio(results: Results, figures: Sequence[str], peers: Sequence[str]) -> float | None:
    """The geometric mean of `ratio`, over the tables that count and have the figures."""
    tables = headline(results).values()
    ratios = [ratio(found, figure, peers) for found in tables for figure in figures]
    known = [value for value in ratios if value is not None]
    return statistics.geometric_mean(known) if known else None


def cost_text(figure: str, cost: float) -> str:
    return f"{cost:,.0f}" if figure == "bytes" else f"{cost * 1e3:.3f} ms"


def as_text(results: Results, figure: str, title: str) -> str:
    """colstash's cost for each table, and each peer's as a multiple of it."""
    rows = {table: found for table, found in results.items() if figure in found}
    names = dict.fromkeys(name for found in rows.values() for name in found[figure])
    peers = [name for name in names if name != "colstash"]

    def line(label: str, ours: str, ratios: list[float | None]) -> str:
        cells = "".join(f"{'' if value is None else f'{value:.2f}x':>15}" for value in ratios)
        return f"{label:<28}{ours:>14}{cells}"

    lines = [f"{title:<28}{'colstash':>14}" + "".join(f"{peer:>15}" for peer in peers)]
    for table, found in rows.items():
        ours = cost_text(figure, found[figure]["colstash"])
        lines.append(line(f"  {table}", ours, [ratio(found, figure, [peer]) for peer in peers]))
    means = [mean_ratio(results, [figure], [peer]) for peer in peers]
    return "\n".join([*lines, line("  geometric mean", "", means), ""])
