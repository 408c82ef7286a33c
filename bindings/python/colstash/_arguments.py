"""Checking arguments before they reach the extension, whose own messages would name no cause."""

import operator
import os
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from colstash import _native
from colstash._conversion import partial_schema
from colstash._errors import InvalidArgumentError

Level: TypeAlias = Literal["memory_only", "memory_and_disk", "disk_only"]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def check_text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{what} must be a str, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeError:
        raise InvalidArgumentError(f"{what} is not valid Unicode: {value!r}") from None
    return value


def check_count(value: Any, what: str, least: int = 0) -> int:
    is_integer = hasattr(value, "__index__") and not isinstance(value, bool)
    if not is_integer or operator.index(value) < least:
        raise InvalidArgumentError(f"{what} must be a whole number from {least} up, not {value!r}")
    if operator.index(value) >= 2**63:
        raise InvalidArgumentError(f"{what} must be a whole number under 2**63, not {value!r}")
    return operator.index(value)


def check_path(value: Path, what: str) -> bytes:
    try:
        path = os.fsencode(value)
    except (TypeError, UnicodeError):
        path = b""
    if not path or b"\0" in path:
        raise InvalidArgumentError(f"{what} must be a path, not {value!r}")
    return path


def check_size(size: int | float | str, what: str) -> int:
    """Reads 1024, 2e9, "2GiB" or "500 MB"."""
    if isinstance(size, str):
        try:
            return _native.parse_size(check_text(size, "it"))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{what}: {error}") from None
    return check_count(int(size) if isinstance(size, float) and size.is_integer() else size, what)


def check_schema(schema: Any) -> pa.Schema | None:
    """Checks what was given as `schema=`. With `...`, it names only some columns."""
    try:
        if isinstance(schema, Mapping) and ... in schema:
            return partial_schema([item for item in schema.items() if item[0] is not ...])
        if isinstance(schema, list | tuple) and any(item is ... for item in schema):
            return partial_schema([item for item in schema if item is not ...])
        return None if schema is None else pa.schema(schema)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"schema must be an Arrow schema: {error}") from None
