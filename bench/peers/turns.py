"""Timing calls that take turns, so that a busy moment does not count against one alone."""

import time
from collections.abc import Callable, Mapping
from typing import Any

# Makes one call, and gives the seconds that count.
Timed = Callable[[], float]


def result_and_seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def seconds(work: Callable[[], Any]) -> float:
    """Freeing the result is not timed."""
    return result_and_seconds(work)[1]


def best_in_turn(timed: Timed, turn_seconds: float) -> float:
    """A quick call is repeated until the turn is over."""
    end = time.perf_counter() + turn_seconds
    best = timed()
    while time.perf_counter() < end:
        best = min(best, timed())
    return best


def best_of_turns(calls: Mapping[str, Timed], rounds: int, turn_seconds: float) -> dict[str, float]:
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, timed in calls.items():
            best[name] = min(best[name], best_in_turn(timed, turn_seconds))
    return best
