"""Times the queries on one number of threads, which Polars fixes when it is imported."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from bench.engines import contenders, queries
from bench.engines.contenders import Answer, Contender

Seconds = dict[int, dict[str, float]]  # By query, and then by contender.


@dataclass(frozen=True)
class Plan:
    files: Mapping[str, Path]
    engines: list[str]
    contenders: list[str]
    queries: list[int]
    rounds: int
    cpu_time: bool


def measure(plan: Plan, threads: int) -> dict[str, Seconds]:
    """The best time of each, by engine."""
    pa.set_cpu_count(threads)
    tables = contenders.Tables(plan.files, threads)
    clock = time.process_time if plan.cpu_time else time.perf_counter
    results = {}
    for engine in plan.engines:
        make = contenders.in_duckdb if engine == "duckdb" else contenders.in_polars
        known = queries.SQL if engine == "duckdb" else queries.POLARS
        forms = [form for form in contenders.BY_ENGINE[engine] if form in plan.contenders]
        entrants = {form: make(form, tables) for form in forms}
        numbers = [number for number in plan.queries if number in known]
        results[engine] = {n: best_seconds(entrants, n, plan.rounds, clock) for n in numbers}
    return results


def best_seconds(
    entrants: Mapping[str, Contender], number: int, rounds: int, clock: Callable[[], float]
) -> dict[str, float]:
    """They take turns, and must all give one answer."""
    best = dict.fromkeys(entrants, math.inf)
    first = None
    for _ in range(rounds):
        for name, run in entrants.items():
            start = clock()
            answer = run(number)
            best[name] = min(best[name], clock() - start)
            first = first or (name, answer)
            if not is_same(answer, first[1]):
                raise RuntimeError(f"{name} and {first[0]} disagree on query {number}")
    return best


def is_same(one: Answer, other: Answer) -> bool:
    """Sums of floats depend on the order of their terms."""
    return [len(row) for row in one] == [len(row) for row in other] and all(
        math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) else a == b
        for rows in zip(one, other, strict=True)
        for a, b in zip(*rows, strict=True)
    )
