"""A filter that is a pyarrow expression, shared out between the core and pyarrow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from colstash._pushdown import evaluation, expression_tree, from_pyarrow
from colstash._pushdown.columns import Columns
from colstash._pushdown.logic import Condition


@dataclass(frozen=True)
class Rest:
    """What pyarrow tests on the rows that the core yields."""

    expression: pc.Expression
    tested: pa.Schema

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
            passes = evaluation.evaluate(self.expression, tested, self.tested)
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

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.expression,)

    def __repr__(self) -> str:
        return " ".join(str(self.expression).split())

    def split(self, columns: Columns) -> tuple[list[Condition], Rest | None]:
        """Conditions for the core, and the rest. Raises if it does not suit the columns."""
        schema = columns.schema
        evaluation.check(self.expression, schema)
        if self._root is None:
            return [], Rest(self.expression, schema)
        conditions, rest = from_pyarrow.split(self._root, columns)
        if rest is None:
            return conditions, None
        expression = expression_tree.build(rest)
        if expression is None:
            expression, rest = self.expression, self._root
        names = {node[0] for node in expression_tree.walk(rest) if isinstance(node, tuple)}
        return conditions, Rest(expression, pa.schema(f for f in schema if f.name in names))
