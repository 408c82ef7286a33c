"""Prints the figures of docs/benchmarks.md for notebooks, pipelines and training loops.

Each public module of this package has `measure(directory)`, which is given an empty directory on a
disk and returns ratios by their titles.
"""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    parts = [each.name for each in pkgutil.iter_modules([str(HERE)]) if each.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m bench.jobs", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--directory", type=Path, default=HERE.parents[1] / "build", help="on a disk"
    )
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)

    for part in options.only:
        module = importlib.import_module(f"bench.jobs.{part}")
        with tempfile.TemporaryDirectory(dir=options.directory) as directory:
            for title, ratio in module.measure(Path(directory)).items():
                print(f"{title}: {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
