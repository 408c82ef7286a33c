"""Timing the contenders in turn on one table, and checking what they answer."""

import gc
import statistics
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from bench.peers.answers import check_answer
from bench.peers.layouts import STRINGS, layouts_of
from bench.peers.memory import give_back_freed_memory
from bench.peers.plan import MAIN_FIGURES, Contender, Contenders, Plan, Question, by_column
from bench.peers.turns import best_in_turn, best_of_turns, result_and_seconds, seconds

TURN_SECONDS = 0.01

# Each contender's bytes or seconds, and those for each figure.
Costs = dict[str, float]
Figures = dict[str, Costs]

# With the table, a peer gives the bytes of its file and what it reads back from that.
Shrinker = Callable[[pa.Table], tuple[int, pa.Table]]


class Passes(NamedTuple):
    first: Figures
    best: Figures


def least(*each: Costs) -> Costs:
    return {name: min(costs[name] for costs in each) for name in each[0]}


def smallest_bytes(table: pa.Table, peers: Mapping[str, Shrinker]) -> Costs:
    """Each peer's bytes, which count only if the table comes back."""
    found: Costs = {}
    for name, shrink in peers.items():
        found[name], back = shrink(table)
        check_answer(name, "decode", back, table, layouts_of(table)[STRINGS])
    return found


def _persist(
    table: pa.Table, contenders: Contenders, rounds: int
) -> tuple[dict[str, Contender], Costs, Costs]:
    """The stores, which nothing has read yet, and their first and best times."""
    stores: dict[str, Contender] = {}

    def persist(name: str) -> float:
        stores.pop(name, None)
        stores[name] = contenders[name]()
        return seconds(partial(stores[name].persist, table))

    gc.collect()
    first = {}
    for name in contenders:
        give_back_freed_memory()
        first[name] = persist(name)
    calls = {name: partial(persist, name) for name in contenders}
    later = best_of_turns(calls, rounds - 1, TURN_SECONDS)
    gc.collect()
    return stores, first, least(first, later)


def _ask(
    plan: Plan, question: Question, stores: Mapping[str, Contender], rounds: int
) -> tuple[Costs, Costs]:
    """The first and the best times. The first answer is the one that is checked."""
    wanted = question.answer()
    first, second, calls = {}, {}, {}
    for name, store in stores.items():
        layout = plan.layout(question.figure, name)
        work = partial(question.ask, store, layout)
        give_back_freed_memory()
        got, first[name] = result_and_seconds(work)
        check_answer(name, question.figure, got, wanted, layout)
        del got
        # Its first turn comes at once, while the memory of that answer is still at hand.
        calls[name] = partial(seconds, work)
        second[name] = best_in_turn(calls[name], TURN_SECONDS)
    return first, least(first, second, best_of_turns(calls, rounds - 1, TURN_SECONDS))


def _geometric_means(each: list[Costs]) -> Costs:
    return {name: statistics.geometric_mean(costs[name] for costs in each) for name in each[0]}


def measure(
    plan: Plan,
    contenders: Contenders,
    figures: Collection[str],
    rounds: int,
    check: Callable[[], None] = lambda: None,
) -> Passes:
    """A figure of several filters is their geometric mean. `check` sees the stores alive."""
    found = Passes({}, {})
    stores, first, best = _persist(plan.table, contenders, rounds if "persist" in figures else 1)
    if "bytes" in figures:
        found.best["bytes"] = {name: store.nbytes() for name, store in stores.items()}
    if "persist" in figures:
        found.first["persist"], found.best["persist"] = first, best

    times: dict[str, list[tuple[Costs, Costs]]] = {}
    for question in plan.questions:
        if question.figure in figures:
            own_rounds = rounds if question.figure in MAIN_FIGURES else max(1, rounds - 1)
            pair = _ask(plan, question, stores, own_rounds)
            for figure in filter(None, (question.figure, question.part)):
                times.setdefault(figure, []).append(pair)
                if question.column is not None:
                    times[by_column(figure, question.column)] = [pair]
        elif question.figure == "decode":
            _ask(plan, question, stores, 1)
    check()
    for figure, pairs in times.items():
        found.first[figure] = _geometric_means([first for first, _ in pairs])
        found.best[figure] = _geometric_means([best for _, best in pairs])
    return found
