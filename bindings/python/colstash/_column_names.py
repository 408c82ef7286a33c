"""How the columns of a scan relate to those of its dataset."""

from collections.abc import Callable

import pyarrow.compute as pc

from colstash._errors import InvalidArgumentError, NotFoundError
from colstash._filters import Column
from colstash._pushdown import expression_tree


def shown(name: str) -> str:
    """What a column that the extension names so is called in a scan's schema."""
    return name.removeprefix("\0").replace("\0", ".")


def path_of(name: str, columns: Callable[[], list[str]]) -> tuple[str, ...]:
    """The column or field that the extension takes such a name for, among the dataset's columns."""
    if name.startswith("\0"):
        return tuple(name.split("\0")[1:])
    return tuple(name.split(".")) if "." in name and name not in columns() else (name,)


class Chosen:
    """The columns that a scan yields, which are all that a scan of it may name."""

    def __init__(self, names: list[str], columns: Callable[[], list[str]]) -> None:
        """`names` are the extension's. `columns` gives the dataset's, and may compute."""
        self._names = {shown(name): name for name in names}
        self._columns = columns

    def in_dataset(self, column: Column) -> tuple[str, ...]:
        steps = column.split(".") if isinstance(column, str) else list(column)
        for length in range(len(steps) if isinstance(column, str) else 1, 0, -1):
            if (name := self._names.get(".".join(steps[:length]))) is not None:
                return *path_of(name, self._columns), *steps[length:]
        raise NotFoundError(f"the scan has no column {column!r}; it has {list(self._names)}")

    def expression_in_dataset(self, expression: pc.Expression) -> pc.Expression:
        serialized = expression_tree.serialize(expression)
        root = None if serialized is None else expression_tree.parse(serialized)
        if root is not None:
            top = expression_tree.Call("", [root])
            if not self._rename_fields(top):
                return expression
            if (renamed := expression_tree.build(top.arguments[0])) is not None:
                return renamed
        raise InvalidArgumentError(
            f"cannot tell which of the scan's columns {expression} tests; name them, "
            "or give this filter to the first scan"
        )

    def _rename_fields(self, top: expression_tree.Call) -> bool:
        """Returns whether any has changed."""
        changed = False
        for call in list(expression_tree.walk(top)):
            if isinstance(call, expression_tree.Call):
                for position, node in enumerate(call.arguments):
                    if isinstance(node, tuple) and (path := self.in_dataset(node)) != node:
                        call.arguments[position], changed = path, True
        return changed
