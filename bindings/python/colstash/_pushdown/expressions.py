"""A filter that is a pyarrow expression, shared out between the core and pyarrow."""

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
    columns: list[str] | None  # Those that it needs, or None for all.


class ExpressionFilter:
    def __init__(self, expression: pc.Expression) -> None:
        self.expression = expression
        self.serialized = expression_tree.serialize(expression)
        self._root = None if self.serialized is None else expression_tree.parse(self.serialized)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.expression,)

    def __repr__(self) -> str:
        return " ".join(str(self.expression).split())

    def split(self, schema: pa.Schema) -> tuple[list[Condition], Rest | None]:
        """Conditions for the core, and the rest, for a dataset that has this schema."""
        evaluation.check(self.expression, schema)
        if self._root is None:
            return [], Rest(self.expression, None)
        paths = {name: (name,) for name in schema.names}
        conditions, rest = from_pyarrow.split(self._root, Columns(schema, paths))
        if rest is None:
            return conditions, None
        expression = expression_tree.build(rest)
        if expression is None:
            expression, rest = self.expression, self._root
        names = (node[0] for node in expression_tree.walk(rest) if isinstance(node, tuple))
        return conditions, Rest(expression, list(dict.fromkeys(names)))
