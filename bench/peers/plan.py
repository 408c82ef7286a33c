"""What is asked of the stores on one table, and the layout of text in which each answers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc
from bench.peers.layouts import STRINGS, Layout, layouts_of
from bench.peers.queries import Between, column_to_sum, filters_by_share
from bench.peers.tables import sample
from bench.peers.turns import best_of_turns, seconds

FILTERS = {"filter_0.1": 0.001, "filter_10": 0.1, "filter_90": 0.9}
FIGURES = ("bytes", "persist", "decode", "decode_strings", "sum", *FILTERS)
# To save time, the others get a round less, and are left out for a large table and on all cores.
MAIN_FIGURES = ("persist", "decode", "sum", "filter_0.1")
TRIAL_ROUNDS = 3
TRIAL_TURN_SECONDS = 0.002


class Contender(Protocol):
    """A store for one table. Making it is not timed."""

    @property
    def layouts(self) -> Collection[str]: ...
    def persist(self, table: pa.Table) -> None: ...
    def nbytes(self) -> int: ...
    def decode(self, layout: Layout) -> pa.Table: ...
    def sum(self, column: str) -> Any: ...
    def filter(self, query: Between, layout: Layout) -> pa.Table: ...


Contenders = Mapping[str, Callable[[], Contender]]


@dataclass(frozen=True)
class Question:
    figure: str
    ask: Callable[[Contender, Layout], Any]
    answer: Callable[[], Any]
    part: str | None = None  # The part of the figure that it also counts towards.
    column: str | None = None  # That of a filter.


@dataclass(frozen=True)
class Plan:
    table: pa.Table
    questions: list[Question]
    strings: Layout
    quickest: dict[tuple[str, str], Layout]  # By figure and contender, where there is a choice.

    def layout(self, figure: str, contender: str) -> Layout:
        return self.quickest.get((figure, contender), self.strings)


def parts_of(figure: str) -> tuple[str, str]:
    """The names under which a figure's filters on numbers, and on text, are kept apart."""
    return f"{figure} on numbers", f"{figure} on text"


def by_column(figure: str, column: str) -> str:
    """The name under which one of a figure's filters is kept by itself."""
    return f"{figure}: {column}"


def _decoding(figure: str, table: pa.Table) -> Question:
    return Question(figure, lambda store, layout: store.decode(layout), lambda: table)


def _summing(column: str, table: pa.Table) -> Question:
    return Question("sum", lambda store, _: store.sum(column), pc.sum(table.column(column)).as_py)


def _filtering(figure: str, query: Between, table: pa.Table) -> Question:
    on_numbers, on_text = parts_of(figure)
    return Question(
        figure,
        lambda store, layout: store.filter(query, layout),
        partial(query.apply, table),
        on_text if query.is_on_text() else on_numbers,
        query.column,
    )


def _questions(table: pa.Table, some_rows: pa.Table, figures: Collection[str]) -> list[Question]:
    # The table is always decoded: bytes and persisting count only if it comes back.
    questions = [_decoding("decode", table)]
    if "decode_strings" in figures:
        questions.append(_decoding("decode_strings", table))
    if "sum" in figures and (column := column_to_sum(table)) is not None:
        questions.append(_summing(column, table))
    chosen = {share: figure for figure, share in FILTERS.items() if figure in figures}
    for share, queries in filters_by_share(some_rows, chosen).items():
        questions += [_filtering(chosen[share], query, table) for query in queries]
    return questions


def quickest_layout(ask: Callable[[Layout], Any], layouts: Collection[Layout]) -> Layout:
    by_name = {layout.name: layout for layout in layouts}
    if len(by_name) == 1:
        return next(iter(layouts))
    trials = {name: partial(seconds, partial(ask, layout)) for name, layout in by_name.items()}
    best = best_of_turns(trials, TRIAL_ROUNDS, TRIAL_TURN_SECONDS)
    return by_name[min(best, key=best.__getitem__)]


def rehearse(table: pa.Table, contenders: Contenders, figures: Collection[str]) -> Plan:
    """Tries each layout on one question of each figure, in stores that are then thrown away."""
    some_rows = sample(table)
    layouts = layouts_of(table)
    questions = _questions(table, some_rows, figures)
    tried = {each.figure: each for each in questions if each.figure in ("decode", *FILTERS)}
    quickest = {}
    for name, make in contenders.items():
        store = make()
        offered = [layout for layout in layouts.values() if layout.name in store.layouts]
        if len(offered) > 1:
            store.persist(some_rows)
            for figure in tried.keys() & figures:
                quickest[figure, name] = quickest_layout(partial(tried[figure].ask, store), offered)
    return Plan(table, questions, layouts[STRINGS], quickest)
