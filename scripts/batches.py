"""Groups source files that can be read as one, so that their headers are parsed once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

_MOST_LINES = 3000
# clang-format starts a line with a letter only at namespace scope.
_TYPE = re.compile(r"^(?:class|struct|union|enum(?: class)?|concept) (\w+)\b(?!::)", re.MULTILINE)
_VALUE = re.compile(r"^[a-zA-Z\[].*?[ *&](\w+)(?:\(| = |\{|\[|;)", re.MULTILINE)
_MACRO = re.compile(r"^#\s*(define|undef)\b", re.MULTILINE)


def names_defined(text: str) -> set[str]:
    """The unqualified names at namespace scope, near enough."""
    return {*_TYPE.findall(text), *_VALUE.findall(text)}


@dataclass
class _Batch:
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    lines: int = 0


def make_batches(files: Iterable[Path]) -> list[list[Path]]:
    """No two files of a batch define the same name, and one that defines a macro is alone."""
    alone = []
    batches: list[_Batch] = []
    for file in files:
        text = file.read_text(encoding="utf-8")
        if _MACRO.search(text):
            alone.append([file])
            continue
        names, lines = names_defined(text), text.count("\n")
        fitting = (b for b in batches if b.lines + lines <= _MOST_LINES and not b.names & names)
        if (batch := next(fitting, None)) is None:
            batches.append(batch := _Batch())
        batch.files.append(file)
        batch.names |= names
        batch.lines += lines
    return [batch.files for batch in batches] + alone
