"""Whether a store's answer is Arrow's."""

import math
from typing import Any

import pyarrow as pa
from bench.peers.layouts import Layout

from colstash._bench.equality import first_difference


class UnfairError(Exception):
    """A contender gave a wrong answer, or used more cores than it was given."""


def _table_difference(got: Any, wanted: pa.Table, layout: Layout) -> str | None:
    if not isinstance(got, pa.Table) or got.num_columns != wanted.num_columns:
        return "the type of the result"
    if not all(map(layout.allows, got.schema.types, wanted.schema.types)):
        return "the type of the result"
    got.validate(full=True)
    # The names within a type may vary, and text is cast to plain strings.
    return first_difference(pa.Table.from_arrays(got.columns, schema=wanted.schema), wanted)


def _value_difference(got: Any, wanted: Any) -> str | None:
    if isinstance(wanted, float) and isinstance(got, float):
        # The order of additions is each contender's own.
        same = math.isclose(got, wanted, rel_tol=1e-9) or (math.isnan(got) and math.isnan(wanted))
    else:
        same = got == wanted
    return None if same else f"the value, {got} for {wanted},"


def check_answer(name: str, figure: str, got: Any, wanted: Any, layout: Layout) -> None:
    if isinstance(wanted, pa.Table):
        difference = _table_difference(got, wanted, layout)
    else:
        difference = _value_difference(got, wanted)
    if difference:
        raise UnfairError(f"{name} is wrong at {figure}: {difference} differs")
