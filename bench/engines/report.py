"""The times as a table, and the figures that follow from them."""

import statistics
from collections.abc import Iterator

from bench.engines.contenders import PEER
from bench.engines.measure import Seconds
from bench.engines.queries import SCAN_HEAVY, SQL


def lines(title: str, seconds: Seconds) -> Iterator[str]:
    names = list(next(iter(seconds.values()), {}))
    if not names:
        return
    others = [name for name in names if name != PEER] if PEER in names else []
    heads = [f"{name}, ms" for name in names] + [f"{name}, speed over {PEER}" for name in others]
    yield f"\n{title}\n\n| Query | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}"

    def row(label: str, times: dict[str, float]) -> str:
        cells = [f"{times[name] * 1000:.0f}" for name in names]
        cells += [f"{times[PEER] / times[name]:.2f}" for name in others]
        return f"| {label} | {' | '.join(cells)} |"

    for number, times in seconds.items():
        yield row(str(number), times)
    for label, group in (("1, 6, 12, 14 and 19", SCAN_HEAVY), ("all 22", tuple(SQL))):
        if all(number in seconds for number in group):
            means = {
                name: statistics.geometric_mean(seconds[number][name] for number in group)
                for name in names
            }
            yield row(f"Geometric mean of {label}", means)
    if "colstash" in others:
        speeds = {number: times[PEER] / times["colstash"] for number, times in seconds.items()}
        worst = min(speeds, key=speeds.__getitem__)
        yield f"\ncolstash does worst on query {worst}, at {speeds[worst]:.2f} times the speed."
