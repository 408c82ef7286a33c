"""Timing calls that take turns, so that a busy moment does not count against one alone."""

import time
from collections.abc import Callable, Mapping
from typing import Any

# Makes one call, and gives the seconds that count.
Timed = Callable[[], float]

# A store may need two calls to gather the memory for its result, so a turn waits for a third.
LEAST_CALLS = 3
LONGEST_WAIT = 6  # In turns.


def result_and_seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def seconds(work: Callable[[], Any]) -> float:
    """Freeing the result is not timed."""
    return result_and_seconds(work)[1]


def best_in_turn(timed: Timed, turn_seconds: float) -> float:
    """A quick call is repeated until the turn is over."""
    start = time.perf_counter()
    times = [timed()]
    while True:
        turns = LONGEST_WAIT if len(times) < LEAST_CALLS else 1
        if time.perf_counter() - start >= turns * turn_seconds:
            return min(times)
        times.append(timed())


def best_of_turns(calls: Mapping[str, Timed], rounds: int, turn_seconds: float) -> dict[str, float]:
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, timed in calls.items():
            best[name] = min(best[name], best_in_turn(timed, turn_seconds))
    return best
