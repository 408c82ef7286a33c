"""Runs clang-tidy in parallel, skipping what passed before and has not changed.

usage, from the root: tidy.py CLANG_TIDY BUILD_DIRECTORY FILE...
A header is checked through a source file that includes it.

Most of clang-tidy's time goes on the standard headers, so the files of a directory are joined and
checked as one. A file that such a batch complains of is checked again alone, and only that counts.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate
from pathlib import Path

from batches import make_batches
from includes import includes_of


@cache
def direct_includes(file: Path) -> frozenset[Path]:
    return frozenset(include.file for include in includes_of(Path(), file) if include.file)


@cache
def contents_digest(file: Path) -> bytes:
    """As the file was when first asked for, so that one edited during a run is checked again."""
    return hashlib.sha256(file.read_bytes()).digest()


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
        self.program = program
        self.build = build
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

    def batches_of(self, sources: list[Path]) -> list[list[Path]]:
        """Those that have not passed as they are, with the longest job first."""
        alike = defaultdict(list)
        for source in sources:
            if not self.marker(source).exists():
                flags = self.flags(source)
                alike[(source.parent, *flags) if flags else source].append(source)
        batches = [batch for group in alike.values() for batch in make_batches(group)]
        return sorted(batches, key=len, reverse=True)

    def failures_in(self, batch: list[Path]) -> int:
        if len(batch) == 1:
            passed, output = self.run("-p", self.build, batch[0])
            if not passed:
                print(output, end="", flush=True)
                return 1
        elif suspects := self.suspects_in(batch):
            others = [source for source in batch if source not in suspects]
            parts = [[source] for source in suspects] + ([others] if others else [])
            return sum(map(self.failures_in, parts))
        for source in batch:
            self.marker(source).touch()
        return 0

    def suspects_in(self, batch: list[Path]) -> list[Path]:
        """The files that clang-tidy points at when it reads them as one; none if it passes."""
        texts = [source.read_text(encoding="utf-8") + "\n" for source in batch]
        with tempfile.NamedTemporaryFile("wb", dir=self.build, suffix=batch[0].suffix) as joined:
            joined.write("".join(texts).encode())
            joined.flush()
            flags = [*self.flags(batch[0]), f"-iquote{batch[0].parent}", "-ferror-limit=0"]
            passed, output = self.run("--config-file=.clang-tidy", joined.name, "--", *flags)
        if passed:
            return []
        place = re.escape(Path(joined.name).name) + r":(\d+):\d+: error"
        lines = [int(line) for line in re.findall(place, output)]
        ends = list(accumulate(text.count("\n") for text in texts))
        return [batch[index] for index in {bisect_left(ends, line) for line in lines}] or batch

    def run(self, *arguments: str | Path) -> tuple[bool, str]:
        command = [self.program, "--quiet", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        return result.returncode == 0, result.stdout or result.stderr

    def flags(self, source: Path) -> list[str]:
        """Its command, without the compiler before and the names of files after."""
        words = shlex.split(self.compile_commands.get(source, ""))
        return words[1 : words.index("-o")] if words else []

    def marker(self, source: Path) -> Path:
        """The file that exists if the source has passed, with all that it reads as it is now."""
        digest = hashlib.sha256(self.version + self.compile_commands.get(source, "").encode())
        for file in sorted({*files_read_by(source), Path(".clang-tidy")}):
            digest.update(bytes(file) + contents_digest(file))
        return self.passed / digest.hexdigest()


def should_compile(file: Path) -> bool:
    """A test of the compiler's error messages says in its first words that it is one."""
    return not file.read_bytes().startswith(b"// Must not compile.")


def main() -> int:
    program, build, *files = sys.argv[1:]
    tidy = Tidy(program, Path(build))
    sources = tidy.sources_for([file for file in map(Path, files) if should_compile(file)])
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(jobs) as pool:
        failures = sum(pool.map(tidy.failures_in, tidy.batches_of(sources)))
    print(f"clang-tidy found problems in {failures} of {len(sources)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
