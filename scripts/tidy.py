"""Runs clang-tidy in parallel, skipping what passed before and has not changed.

usage, from the root: tidy.py CLANG_TIDY BUILD_DIRECTORY FILE...
A header is checked through a source file that includes it.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from includes import includes_of


@cache
def direct_includes(file: Path) -> frozenset[Path]:
    return frozenset(include.file for include in includes_of(Path(), file) if include.file)


def files_read_by(source: Path) -> set[Path]:
    found = {source}
    pending = [source]
    while pending:
        new = direct_includes(pending.pop()) - found
        found |= new
        pending += new
    return found


class Tidy:
    def __init__(self, program: str, build: Path) -> None:
        self.command = [program, "-p", str(build), "--quiet"]
        self.version = subprocess.check_output([program, "--version"])
        self.passed = build / "passed"
        self.passed.mkdir(exist_ok=True)
        entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
        self.compile_commands: dict[Path, str] = {
            Path(os.path.relpath(Path(entry["file"]).resolve())): entry["command"]
            for entry in entries
        }

    def sources_for(self, files: list[Path]) -> list[Path]:
        sources = [file for file in files if file.suffix != ".h"]
        covered = set[Path]().union(*map(files_read_by, sources))
        for header in files:
            if header not in covered:
                users = (s for s in self.compile_commands if header in files_read_by(s))
                sources.append(next(users, header))
                covered |= files_read_by(sources[-1])
        return sources

    def check(self, source: Path) -> bool:
        settings = [d / ".clang-tidy" for d in source.parents if (d / ".clang-tidy").exists()]
        digest = hashlib.sha256(self.version + self.compile_commands.get(source, "").encode())
        for file in sorted({*files_read_by(source), *settings}):
            digest.update(bytes(file) + hashlib.sha256(file.read_bytes()).digest())
        marker = self.passed / digest.hexdigest()
        if marker.exists():
            return True
        result = subprocess.run(
            [*self.command, source], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        marker.touch()
        return True


def main() -> int:
    program, build, *files = sys.argv[1:]
    tidy = Tidy(program, Path(build))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(tidy.check, tidy.sources_for([Path(name) for name in files])))
    print(f"clang-tidy found problems in {results.count(False)} of {len(results)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
