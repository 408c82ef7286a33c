"""Checks that includes point down the layers. Run it from the root, on the files to check."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LAYERS = ("memory", "serde", "blockstore", "everything")
# The folders of a layer, lowest first. Its loose files are above them all.
FOLDERS = {
    "serde": "encodings schema column format predict block read write arrow records",
    "blockstore": (
        "tasks disk index catalog eviction cache write core read batches datasets shared saved jobs"
    ),
}

# A public header that is not listed belongs to serde.
PUBLIC_HEADERS = {
    "memory": {"buffer", "error", "export", "memory", "reservation", "version"},
    "blockstore": {
        "control",
        "dataset",
        "file_system",
        "job",
        "put_result",
        "range_put",
        "saved",
        "stats",
        "store",
        "store_options",
        "writer",
    },
    "everything": {"c", "colstash"},
}
C_STANDARD_HEADERS = {"stdbool.h", "stddef.h", "stdint.h"}
# These measure parts that no public header exposes.
MAY_SEE_INTERNALS = ("src/", "tests/", "bench/eviction/", "bench/kernels/")
# What the core does for its own bindings, and offers to nobody else.
FOR_BINDINGS = {
    "blockstore/batches/dataset_batches.h",
    "blockstore/datasets/column_sizes.h",
    "blockstore/jobs/contents.h",
    "blockstore/jobs/file_follower.h",
    "blockstore/jobs/hosted_files.h",
    "blockstore/jobs/hosted_job.h",
    "blockstore/read/dataset_scan.h",
    "blockstore/read/first_rows.h",
    "blockstore/read/snapshot.h",
    "blockstore/saved/hosted_save.h",
    "blockstore/shared/sharing.h",
    "serde/block/block_data.h",
    "serde/read/condition_tree.h",
    "serde/read/joined_batches.h",
    "serde/schema/common_schema.h",
}
_INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
_SEARCHED = ("include", "src", "tests", "bench", "bindings")


@dataclass(frozen=True)
class Include:
    line: int
    name: str
    file: Path | None  # relative to the root; None if it is not the project's


def includes_of(file: Path) -> Iterator[Include]:
    """Yields what `file` includes directly."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := _INCLUDE.match(line):
            name = match[1]
            places = (
                Path(os.path.normpath(Path(base, name))) for base in (file.parent, *_SEARCHED)
            )
            yield Include(number, name, next((p for p in places if p.is_file()), None))


def layer_of(file: Path) -> str:
    if file.parts[0] == "src":
        return file.parts[1]
    if file.parts[:3] == ("include", "colstash", "c"):
        return "everything"
    if file.parts[0] == "include":
        return next((name for name, stems in PUBLIC_HEADERS.items() if file.stem in stems), "serde")
    return "everything"


def folder_objection(file: Path, included: Path) -> str | None:
    """For two files of one layer."""
    order = [*FOLDERS.get(file.parts[1], "").split(), ""]
    ours, theirs = (path.parts[2] if len(path.parts) > 3 else "" for path in (file, included))
    for folder in (ours, theirs):
        if folder not in order:
            return f"{folder}/ has no place in FOLDERS, in scripts/check_layers.py"
    if order.index(theirs) > order.index(ours):
        return f"{ours}/ may not include {theirs or file.parts[1]}/, which is above it"
    return None


def objection_to(file: Path, include: Include) -> str | None:
    if include.file is None:
        standard = include.name in C_STANDARD_HEADERS or include.name.isidentifier()
        if file.parts[0] == "include" and not standard:
            return "a public header may include only the standard library and other public headers"
        return None
    if file.parts[0] == "bindings" and include.name in FOR_BINDINGS:
        return None
    if include.file.parts[0] == "src" and not file.as_posix().startswith(MAY_SEE_INTERNALS):
        return "only the public headers may be used here"
    if LAYERS.index(layer_of(include.file)) > LAYERS.index(layer_of(file)):
        return f"{layer_of(file)} may not include {layer_of(include.file)}, which is above it"
    if file.parts[0] == "src" and file.parts[:2] == include.file.parts[:2]:
        return folder_objection(file, include.file)
    return None


def main() -> int:
    status = 0
    for file in map(Path, sys.argv[1:]):
        for include in includes_of(file):
            if objection := objection_to(file, include):
                print(f"{file}:{include.line}: {include.name}: {objection}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
