"""What tells each item of a mapped stage from the others, in this process and in later ones."""

import copyreg
import hashlib
import marshal
import os
import re
import reprlib
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, TypeAlias

import pyarrow as pa

from colstash._dataset import Dataset
from colstash._errors import InvalidArgumentError
from colstash._fingerprint import fingerprint
from colstash._fingerprint.tables import polars_plan
from colstash._libraries import is_frame_of, is_of
from colstash._scan import Scan

Description: TypeAlias = tuple[bytes, list[bytes]]
"""An item's key, and the texts in it that may name files."""

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_FILE_READERS = ("Dataset", "FileFragment", "ParquetFile")
_TEXT_TYPES = re.compile("string|binary|categorical|enum|object", re.IGNORECASE)
_MARSHAL_VERSION = 2  # Later ones record which objects are shared or interned.


def check_items(over: Any) -> list[Any]:
    """Reads an iterable once."""
    if isinstance(over, set | frozenset):
        raise InvalidArgumentError("a stage cannot map over a set, which has no order; sort it")
    is_one_thing = isinstance(over, str | bytes | os.PathLike | Scan) or hasattr(over, "columns")
    if is_one_thing or not isinstance(over, Iterable):
        raise InvalidArgumentError(
            f"over must be a list of items or a colstash.Dataset, not {type(over).__name__}"
        )
    return list(over)


def describe_items(items: list[Any], *, with_code: bool) -> list[Description]:
    """`with_code` says whether an item also counts by the code of the user's classes in it."""
    keys = _Keys(with_code)
    descriptions = []
    for position, item in enumerate(items):
        paths: list[bytes] = []
        try:
            descriptions.append((keys.of(item, paths), paths))
        except Exception as error:  # Each library has its own error for a handle.
            raise InvalidArgumentError(
                f"item {position}, {reprlib.repr(item)}, has nothing to be known by in another "
                f"run ({error}); map over names, numbers, dates, paths or tuples of them"
            ) from None
    return descriptions


class _Keys:
    """A value counts by its type and by all that pickling it would store, and never by its repr."""

    def __init__(self, with_code: bool) -> None:
        self._with_code = with_code
        self._code: dict[int, tuple[object, bytes]] = {}  # Holds each, so no id is used twice.

    def of(self, value: Any, paths: list[bytes]) -> bytes:
        """Adds to `paths`."""
        paths += _possible_paths(value)
        if type(value) in _SCALARS:
            return hashlib.sha256(marshal.dumps(value, _MARSHAL_VERSION)).digest()
        if isinstance(value, type | FunctionType | Dataset | Scan):
            return self._of_code(value)
        if is_of("pyarrow", _FILE_READERS, value):
            return self._of_code(value)
        if is_of("polars", ("LazyFrame",), value):
            list(polars_plan(value))  # Raises if it cannot be compared.
        if texts := _packed_texts(value):
            self.of(texts, paths)
        if type(value) in (set, frozenset):
            value = [type(value), *sorted(value, key=lambda each: self.of(each, []))]
        keys = [self.of(part, paths) for part in (type(value), *_parts(value))]
        return hashlib.sha256(b"".join(keys)).digest()

    def _of_code(self, value: Any) -> bytes:
        """The stage's own fingerprint does not reach what it is only given as an argument."""
        if id(value) not in self._code:
            is_class = isinstance(value, type)
            name = f"{value.__module__}.{value.__qualname__}" if is_class else ""
            parts = fingerprint(value) if self._with_code or not is_class else {}
            text = ascii((name, sorted(parts.items())))
            self._code[id(value)] = value, hashlib.sha256(text.encode()).digest()
        return self._code[id(value)][1]


def _parts(value: Any) -> Iterator[object]:
    kind = type(value)
    if kind is tuple or kind is list:
        yield from value
    elif kind is dict:
        for key, each in value.items():
            # The name of a field, such as "data", is not meant for the directory of that name.
            yield (f"\0{key}" if type(key) is str and key.isidentifier() else key), each
    elif isinstance(value, os.PathLike) and not getattr(value, "__dict__", None):
        yield os.fspath(value)
    else:
        if isinstance(value, os.PathLike):
            yield os.fspath(value)
        yield from _pickled(value)


def _pickled(value: Any) -> Iterator[object]:
    reducer = copyreg.dispatch_table.get(type(value))
    recipe: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        yield from (getattr(value, "__module__", None), recipe)
        return
    rest = [*recipe[2:3], *(items and list(items) for items in recipe[3:5])]
    has_equality = any("__eq__" in vars(base) for base in type(value).__mro__[:-1])
    is_bare = len(recipe[1]) == 1 and recipe[1][0] is type(value)  # An array's == is no test.
    if not has_equality and is_bare and not any(rest):
        raise TypeError("only its address tells it from others of its class")
    yield from (*recipe[:2], *rest)


def _packed_texts(value: Any) -> object:
    """The values of an array or frame that has text, which its pickle would run together."""
    if isinstance(value, pa.Array) and _TEXT_TYPES.search(str(value.type)):
        return value.to_pylist()
    if is_of("numpy", ("ndarray", "void"), value) and re.search(r"[<>|][SU]\d", str(value.dtype)):
        return value.tolist()
    if is_frame_of("polars", value):
        columns = value.get_columns() if hasattr(value, "get_columns") else [value]
        return [each.to_list() for each in columns if _TEXT_TYPES.search(str(each.dtype))]
    return None


def _possible_paths(value: object) -> list[bytes]:
    """As pyarrow and pandas would read it."""
    if not isinstance(value, str | bytes):
        return []
    try:
        path = bytes(os.fsencode(value))
    except UnicodeError:
        return []
    if b"\0" in path:
        return []
    return list(dict.fromkeys([path, os.path.expanduser(path.removeprefix(b"file://"))]))
