"""A filter that is a pyarrow expression, shared out between the core and pyarrow."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from colstash._filters import Conditions
from colstash._pushdown import evaluation, expression_tree, from_pyarrow
from colstash._pushdown.columns import Columns
from colstash._pushdown.logic import Condition
from colstash._pushdown.stack import Result, on_roomy_stack

# An expression that pickles to no more bytes than this is too shallow to overflow any stack.
_SHALLOW_BYTES = 16 << 10


@dataclass(frozen=True)
class Rest:
    """What pyarrow tests on the rows that the core yields."""

    expression: pc.Expression
    tested: pa.Schema
    may_be_deep: bool

    def passes(self, tested: pa.RecordBatch) -> pa.BooleanArray:
        """For each row of a batch of the `tested` columns."""
        evaluate = partial(evaluation.evaluate, self.expression, tested, self.tested)
        return _recursing(evaluate, self.may_be_deep)

    def columns_to_read(self, wanted: list[str] | None) -> list[str] | None:
        if wanted is None:
            return None
        known = set(wanted)
        return wanted + [name for name in self.tested.names if name not in known]

    def filter(
        self, batches: Iterable[pa.RecordBatch], wanted: list[str] | None, limit: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        """The wanted columns of the first rows that pass, from batches of `columns_to_read`."""
        for batch in () if limit == 0 else batches:
            names = self.columns_to_read(wanted) or batch.schema.names
            tested = batch
            if names != self.tested.names:
                tested = batch.select([names.index(name) for name in self.tested.names])
            passes = self.passes(tested)
            if not passes.true_count:
                continue
            kept = evaluation.keep(
                batch.select(range(len(names if wanted is None else wanted))), passes
            )
            if limit is not None and kept.num_rows >= limit:
                yield kept.slice(0, limit)
                return
            limit = None if limit is None else limit - kept.num_rows
            yield kept


class ExpressionFilter:
    def __init__(self, expression: pc.Expression) -> None:
        self.expression = expression
        self.serialized = expression_tree.serialize(expression)
        self._root = None if self.serialized is None else expression_tree.parse(self.serialized)
        self._may_be_deep = self.serialized is None or len(self.serialized) > _SHALLOW_BYTES
        self._last: tuple[pa.Schema, Conditions, Rest | None] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.expression,)

    def __repr__(self) -> str:
        return " ".join(_recursing(self.expression.__str__, self._may_be_deep).split())

    def whole(self, schema: pa.Schema) -> Rest:
        """All of it, for pyarrow to test."""
        return self._rest(self.expression, self._root, schema)

    def for_dataset(self, schema: pa.Schema) -> tuple[Conditions, Rest | None]:
        """As `split`. Every pass asks, and a long list of values is slow to translate."""
        last = self._last
        if last is None or not last[0].equals(schema, check_metadata=True):
            conditions, rest = self.split(Columns(schema))
            last = self._last = schema, Conditions(conditions), rest
        return last[1:]

    def split(self, columns: Columns) -> tuple[list[Condition], Rest | None]:
        """Conditions for the core, and the rest. Raises if it does not suit the columns."""
        schema = columns.schema
        _recursing(partial(evaluation.check, self.expression, schema), self._may_be_deep)
        if self._root is None:
            return [], self.whole(schema)
        conditions, rest = from_pyarrow.split(self._root, columns)
        if rest is None:
            return conditions, None
        if (expression := expression_tree.build(rest)) is None:
            return conditions, self.whole(schema)
        return conditions, self._rest(expression, rest, schema)

    def _rest(
        self, expression: pc.Expression, root: expression_tree.Node | None, schema: pa.Schema
    ) -> Rest:
        if root is not None:
            names = expression_tree.top_names(root)
            schema = pa.schema(field for field in schema if field.name in names)
        return Rest(expression, schema, self._may_be_deep)


def _recursing(function: Callable[[], Result], may_be_deep: bool) -> Result:
    return on_roomy_stack(function) if may_be_deep else function()
