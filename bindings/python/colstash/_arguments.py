"""Checking arguments before they reach the extension, whose own messages would name no cause."""

import operator
import os
from typing import Any, Literal, TypeAlias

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
    if not is_integer or not least <= operator.index(value) < 2**63:
        raise InvalidArgumentError(f"{what} must be a whole number from {least} up, not {value!r}")
    return operator.index(value)


def check_path(value: Path, what: str) -> bytes:
    try:
        path = os.fsencode(value)
    except (TypeError, UnicodeError):
        path = b""
    if not path or b"\0" in path:
        raise InvalidArgumentError(f"{what} must be a path, not {value!r}")
    return path
