"""The #include lines of C and C++ files."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
_SEARCHED = ("include", "src", "tests", "bench", "bindings")


@dataclass(frozen=True)
class Include:
    line: int
    name: str
    file: Path | None  # relative to the root; None if it is not the project's


def includes_of(root: Path, file: Path) -> Iterator[Include]:
    """Yields what `file`, which is relative to `root`, includes directly."""
    for number, line in enumerate((root / file).read_text(encoding="utf-8").splitlines(), 1):
        if match := _INCLUDE.match(line):
            name = match[1]
            places = (
                Path(os.path.normpath(Path(base, name))) for base in (file.parent, *_SEARCHED)
            )
            yield Include(number, name, next((p for p in places if (root / p).is_file()), None))
