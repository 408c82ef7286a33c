"""Persisting a table, checking it and timing it."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from colstash import CorruptError, Dataset, Store
from colstash._bench.equality import first_difference
from colstash._files.reading import Reading

_Result = TypeVar("_Result")


def measure(file: str, reading: Reading, save: str | None) -> dict[str, Any]:
    """The report, as `--json` prints it. Raises if the table does not come back as it went in."""
    table = reading.table
    seconds: dict[str, float] = {}

    def timed(step: str, work: Callable[[], _Result]) -> _Result:
        start = time.perf_counter()
        result = work()
        seconds[step] = time.perf_counter() - start
        return result

    def check(dataset: Dataset) -> None:
        if difference := first_difference(table, dataset.to_arrow()):
            raise CorruptError(f"it did not read back equal: {difference} differs")

    with Store() as store:
        dataset = timed("persist", lambda: store.persist("file", table))
        rows = timed("count", dataset.count)
        decoded_rows = timed("decode", lambda: sum(map(len, dataset.batches())))
        if not rows == decoded_rows == table.num_rows:
            raise CorruptError(f"it has {table.num_rows} rows, but {rows} were counted")
        check(dataset)
        stored_bytes = dataset.nbytes
        if save is not None:
            timed("save", lambda: dataset.save(save))
            dataset.unpersist()
            check(store.load(save, "saved"))

    return {
        "version": 1,
        "file": file,
        "format": reading.format,
        "csv": None if reading.csv is None else asdict(reading.csv),
        "notes": reading.notes,
        "rows": rows,
        "columns": [{"name": field.name, "type": str(field.type)} for field in table.schema],
        "file_bytes": Path(file).stat().st_size if Path(file).is_file() else None,
        "arrow_bytes": table.get_total_buffer_size(),
        "stored_bytes": stored_bytes,
        "seconds": seconds,
        "equal": True,
        "saved_to": save,
    }
