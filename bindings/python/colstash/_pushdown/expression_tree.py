"""A pyarrow expression, taken apart and put together again.

pyarrow has no API for this, but pickles an expression as an Arrow file. The schema's metadata has
the nodes in prefix order, and the one row has their literals and options.
"""

import ctypes
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from colstash._errors import LimitExceededError
from colstash._pushdown.stack import on_roomy_stack

# pyarrow recurses, and soon after this `Table.filter` overflows its own stack.
_DEEPEST = 5000


@dataclass(eq=False)
class Call:
    function: str
    arguments: list["Node"] = field(default_factory=list)
    options: pa.Array | None = None  # One struct.

    def option(self, name: str) -> pa.Array:
        assert self.options is not None
        return self.options.field(name)


# A call, the path of a field, or a literal as an array of one.
Node: TypeAlias = Call | tuple[str, ...] | pa.Array


def serialize(expression: pc.Expression) -> bytes | None:
    """None for one that pyarrow cannot pickle, as when it names a field by its position."""
    try:
        return bytes(on_roomy_stack(expression.__reduce__)[1][0])
    except (pa.ArrowException, LookupError, TypeError):
        _check_depth(_depth_of_text(on_roomy_stack(expression.__str__)))
        return None


def parse(serialized: bytes) -> Node | None:
    """None if this version of pyarrow writes something else."""
    try:
        file = pa.ipc.open_file(serialized)
        return _parse(_metadata(file.schema), file.get_batch(0))
    except LimitExceededError:
        raise
    except (pa.ArrowException, LookupError, ValueError, StopIteration):
        return None


def build(root: Node) -> pc.Expression | None:
    """None if pyarrow cannot make one of its calls."""
    built: dict[int, pc.Expression] = {}
    try:
        for node in reversed(list(walk(root))):
            if isinstance(node, Call):
                arguments = [built[id(argument)] for argument in node.arguments]
                built[id(node)] = pc.Expression._call(node.function, arguments, _options(node))
            else:
                built[id(node)] = pc.field(*node) if isinstance(node, tuple) else pc.scalar(node[0])
    except (pa.ArrowException, AttributeError, TypeError, ValueError):
        return None
    return built[id(root)]


def walk(root: Node) -> Iterator[Node]:
    """Every node, each before its arguments."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending += reversed(node.arguments)


def top_names(root: Node) -> set[str]:
    """The columns that it tests."""
    return {node[0] for node in walk(root) if isinstance(node, tuple)}


def _check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise LimitExceededError(f"the filter is more than {_DEEPEST:,} levels deep")


def _depth_of_text(text: str) -> int:
    brackets = re.findall(r"[()]", re.sub(r'"[^"]*"', "", text))
    return max(accumulate(1 if bracket == "(" else -1 for bracket in brackets), default=0)


def _parse(entries: Iterator[tuple[str, str]], row: pa.RecordBatch) -> Node:
    calls = [Call("the root")]
    for key, value in entries:
        if key == "call":
            calls[-1].arguments.append(call := Call(value))
            calls.append(call)
            _check_depth(len(calls))
        elif key == "end":
            calls.pop()
        elif key == "options":
            calls[-1].options = row.column(int(value))
        elif key == "literal":
            calls[-1].arguments.append(row.column(int(value)))
        elif key == "field_ref":
            calls[-1].arguments.append((value,))
        elif key == "nested_field_ref":
            parts = [next(entries) for _ in range(int(value))]
            if any(kind != "field_ref" for kind, _ in parts):
                raise ValueError(key)
            calls[-1].arguments.append(tuple(name for _, name in parts))
        else:
            raise ValueError(key)
    [root] = calls[0].arguments
    return root


def _metadata(schema: pa.Schema) -> Iterator[tuple[str, str]]:
    """Keys repeat, so they are read from the C data interface, and not from pyarrow's dict."""
    exported = (ctypes.c_void_p * 9)()  # An ArrowSchema, whose third member is the metadata.
    schema._export_to_c(ctypes.addressof(exported))
    try:
        texts = list(_texts(exported[2])) if exported[2] else []
    finally:
        pa.Schema._import_from_c(ctypes.addressof(exported))  # Releases it.
    return zip(texts[::2], texts[1::2], strict=True)


def _texts(address: int) -> Iterator[str]:
    [pairs] = struct.unpack("i", ctypes.string_at(address, 4))
    address += 4
    for _ in range(2 * pairs):
        [size] = struct.unpack("i", ctypes.string_at(address, 4))
        yield ctypes.string_at(address + 4, size).decode()
        address += 4 + size


def _options(call: Call) -> pc.FunctionOptions | None:
    if call.options is None:
        return None
    row = pa.record_batch([call.options], names=[""])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, row.schema) as file:
        file.write_batch(row)
    return pc.FunctionOptions.deserialize(sink.getvalue())
