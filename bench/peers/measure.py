"""Timing the contenders in turn on one table, and checking what they answer."""

import gc
import math
import statistics
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc
from bench.peers.queries import Between, column_to_sum, filters_keeping

from colstash._bench.equality import first_difference

FILTERS = {"filter_0.1": 0.001, "filter_10": 0.1, "filter_90": 0.9}
FIGURES = ("bytes", "persist", "decode", "sum", *FILTERS)

# Within its turn, a quick call is repeated until this many seconds have passed.
TURN_SECONDS = 0.02

# For each figure, each contender's bytes or seconds.
Figures = dict[str, dict[str, float]]

# With the table, a peer gives the bytes of its file and what it reads back from that.
Shrinker = Callable[[pa.Table], tuple[int, pa.Table]]


class Contender(Protocol):
    """A store for one table. Making it is not timed."""

    def persist(self, table: pa.Table) -> None: ...
    def nbytes(self) -> int: ...
    def decode(self) -> pa.Table: ...
    def sum(self, column: str) -> Any: ...
    def filter(self, query: Between) -> pa.Table: ...


class UnfairError(Exception):
    """A contender gave a wrong answer, or used more than one thread."""


@dataclass(frozen=True)
class _Question:
    figure: str
    ask: Callable[[Contender], Any]
    answer: Callable[[], Any]


def _seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result  # Freeing it is not timed.
    return seconds


def _best_in_turn(timed: Callable[[], float]) -> float:
    end = time.perf_counter() + TURN_SECONDS
    best = timed()
    while time.perf_counter() < end:
        best = min(best, timed())
    return best


def _questions(table: pa.Table, figures: Collection[str]) -> list[_Question]:
    questions = []
    if "decode" in figures:
        questions.append(_Question("decode", methodcaller("decode"), lambda: table))
    if "sum" in figures and (column := column_to_sum(table)) is not None:
        total = pc.sum(table.column(column))
        questions.append(_Question("sum", methodcaller("sum", column), total.as_py))
    for figure, share in FILTERS.items():
        for query in filters_keeping(table, share) if figure in figures else []:
            ask = methodcaller("filter", query)
            questions.append(_Question(figure, ask, partial(query.apply, table)))
    return questions


def _difference(got: Any, wanted: Any) -> str | None:
    if isinstance(wanted, pa.Table):
        # Types must be the same, so no dictionary or view passes as decoded. Names within may vary.
        if not isinstance(got, pa.Table) or got.schema.types != wanted.schema.types:
            return "the type of the result"
        got.validate(full=True)
        return first_difference(pa.Table.from_arrays(got.columns, schema=wanted.schema), wanted)
    if isinstance(wanted, float) and isinstance(got, float):
        # The order of additions is each contender's own.
        same = math.isclose(got, wanted, rel_tol=1e-9) or (math.isnan(got) and math.isnan(wanted))
    else:
        same = got == wanted
    return None if same else f"the value, {got} for {wanted},"


def _check(question: _Question, stores: Mapping[str, Contender]) -> None:
    wanted = question.answer()
    for name, store in stores.items():
        if difference := _difference(question.ask(store), wanted):
            raise UnfairError(f"{name} is wrong at {question.figure}: {difference} differs")


def smallest_bytes(table: pa.Table, peers: Mapping[str, Shrinker]) -> dict[str, float]:
    """Each peer's bytes, which count only if the table comes back."""
    found: dict[str, float] = {}
    for name, shrink in peers.items():
        found[name], back = shrink(table)
        if difference := _difference(back, table):
            raise UnfairError(f"{name} is wrong at decode: {difference} differs")
    return found


def measure(
    table: pa.Table,
    contenders: Mapping[str, Callable[[], Contender]],
    figures: Collection[str],
    rounds: int,
) -> Figures:
    """Each time is the best of all rounds. A figure of several filters is their geometric mean."""
    stores: dict[str, Contender] = {}

    def persist(name: str) -> float:
        stores.pop(name, None)
        stores[name] = contenders[name]()
        return _seconds(partial(stores[name].persist, table))

    def ask(question: _Question, name: str) -> float:
        return _seconds(partial(question.ask, stores[name]))

    def take_turns(timed: Callable[[str], float], rounds: int) -> dict[str, float]:
        gc.collect()
        turns = [
            {name: _best_in_turn(partial(timed, name)) for name in contenders}
            for _ in range(rounds)
        ]
        return {name: min(turn[name] for turn in turns) for name in contenders}

    found = {"persist": take_turns(persist, rounds if "persist" in figures else 1)}
    found["bytes"] = {name: store.nbytes() for name, store in stores.items()}
    if "decode" not in figures:  # Bytes and persisting count only if the table comes back.
        _check(_questions(table, ["decode"])[0], stores)

    times: dict[str, list[dict[str, float]]] = {}
    for question in _questions(table, figures):
        _check(question, stores)
        times.setdefault(question.figure, []).append(take_turns(partial(ask, question), rounds))
    for figure, each in times.items():
        found[figure] = {
            name: statistics.geometric_mean(seconds[name] for seconds in each) for name in stores
        }
    return {figure: found[figure] for figure in figures if figure in found}
