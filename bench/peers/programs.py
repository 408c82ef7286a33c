"""The figures of the C++ benchmarks, which compare records with vectors, rows and plain arrays."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKLOAD_ROWS = {"person": 30_000_000, "vectors": 2_000_000, "mixed": 10_000_000}


def _report(program: Path, *options: str) -> Any:
    if not program.exists():
        sys.exit(f"{program}: no such program; ./dev bench builds it")
    done = subprocess.run([program, *options, "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def run(directory: Path, rounds: int) -> dict[str, Any]:
    def persist_count(workload: str, rows: int) -> Any:
        options = ["--workload", workload, "--rows", str(rows), "--rounds", str(rounds)]
        return _report(directory / "persist-count", *options, "--threads", "1")

    return {
        "records": {name: persist_count(name, rows) for name, rows in WORKLOAD_ROWS.items()},
        "kmeans": _report(directory / "kmeans_bench"),
    }
