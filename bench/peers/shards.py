"""All cores for a store that has no threads of its own for some of the work."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import pyarrow as pa
from bench.peers.layouts import Layout
from bench.peers.plan import Contender
from bench.peers.queries import Between


def cut(table: pa.Table, parts: int) -> list[pa.Table]:
    """Equal shares of the rows. There are fewer if that would leave one empty."""
    parts = max(1, min(parts, table.num_rows))
    bounds = [table.num_rows * at // parts for at in range(parts + 1)]
    return [table[start:end] for start, end in pairwise(bounds)]


class Shards:
    """A store for each thread, with an equal share of the rows. The stores release the GIL."""

    def __init__(self, make: Callable[[], Contender], threads: int) -> None:
        self._stores = [make() for _ in range(threads)]
        self._helpers = ThreadPoolExecutor(threads - 1)
        self.layouts = self._stores[0].layouts

    def persist(self, table: pa.Table) -> None:
        shares = dict(zip(self._stores, cut(table, len(self._stores)), strict=False))
        self._stores = list(shares)
        self._each(lambda store: store.persist(shares[store]))

    def nbytes(self) -> int:
        return sum(store.nbytes() for store in self._stores)

    def decode(self, layout: Layout) -> pa.Table:
        return pa.concat_tables(self._each(lambda store: store.decode(layout)))

    def sum(self, column: str) -> Any:
        sums = [each for each in self._each(lambda store: store.sum(column)) if each is not None]
        return sum(sums) if sums else None

    def filter(self, query: Between, layout: Layout) -> pa.Table:
        return pa.concat_tables(self._each(lambda store: store.filter(query, layout)))

    def _each(self, work: Callable[[Contender], Any]) -> list[Any]:
        others = [self._helpers.submit(work, store) for store in self._stores[1:]]
        return [work(self._stores[0]), *(other.result() for other in others)]
