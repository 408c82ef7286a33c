"""The part of another library's predicate that the core can run."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Condition: TypeAlias = tuple[Any, ...]

# What nests deeper, once chains of one operator are flat, is left to the library.
_DEEPEST = 16


class Logic(NamedTuple):
    """An `and`, an `or` or a `not` of a library's nodes, in which null means unknown."""

    op: str
    operands: list[Any]


# Reads one node. A condition must be true, false and null for just the rows that the node is.
# None is for a node that has no such condition.
Reader: TypeAlias = Callable[[Any], Logic | Condition | None]


class Pushed(NamedTuple):
    """Conditions that hold for every row that passes a predicate; if exact, for no other."""

    conditions: list[Condition]
    is_exact: bool


def push(predicate: Any, read: Reader) -> Pushed:
    return _push_chain("and", predicate, False, read, _DEEPEST)


def _push_chain(op: str, predicate: Any, is_negated: bool, read: Reader, depth: int) -> Pushed:
    """The operands of a chain of `op`. Negations go to the leaves, so leaving one out is safe."""
    conditions: list[Condition] = []
    is_exact = True
    pending = [(predicate, is_negated)]
    while pending:
        node, is_negated = pending.pop()
        step = read(node)
        if not isinstance(step, Logic):
            part = Pushed([("not", step) if is_negated else step] if step else [], bool(step))
        elif step.op == "not":
            pending.append((step.operands[0], not is_negated))
            continue
        elif (step.op == op) != is_negated:
            pending += [(operand, is_negated) for operand in reversed(step.operands)]
            continue
        else:
            part = _push_inner("or" if op == "and" else "and", node, is_negated, read, depth - 1)
        if op == "or" and not part.conditions:
            return Pushed([], False)
        conditions += part.conditions
        is_exact &= part.is_exact
    return Pushed(conditions, is_exact)


def _push_inner(op: str, predicate: Any, is_negated: bool, read: Reader, depth: int) -> Pushed:
    if depth == 0:
        return Pushed([], False)
    conditions, is_exact = _push_chain(op, predicate, is_negated, read, depth)
    return Pushed([(op, conditions)] if conditions else [], is_exact)
