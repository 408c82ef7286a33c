"""Reading a dataset of `pyarrow.dataset`, a fragment or a row group at a time.

Its own scanner reads far ahead of a slower consumer, whatever it is told.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from colstash._libraries import is_of


def filter_of(dataset: Any) -> Any:
    """What `Dataset.filter` gave it, or None. pyarrow has no public way to ask."""
    return getattr(dataset, "_scan_options", {}).get("filter")


def fragments_of(dataset: Any) -> Iterator[Any]:
    """Those whose directories do not rule out its filter."""
    filter = filter_of(dataset)
    yield from (dataset.get_fragments() if filter is None else dataset._get_fragments(filter))


def is_parquet(fragment: Any) -> bool:
    return hasattr(type(fragment), "split_by_row_group")


def is_csv(fragment: Any) -> bool:
    return is_of("pyarrow", ("CsvFileFormat",), getattr(fragment, "format", None))


def read_dataset(dataset: Any) -> Iterator[pa.RecordBatch]:
    for fragment in fragments_of(dataset):
        yield from read_fragment(fragment, dataset)


def read_fragment(fragment: Any, dataset: Any) -> Iterator[pa.RecordBatch]:
    """Its rows that pass the dataset's filter, with the dataset's columns."""
    schema, filter = dataset.schema, filter_of(dataset)
    if is_csv(fragment):
        from colstash._files import csv_fragment  # noqa: PLC0415 - slow to import

        if csv_fragment.can_read(fragment):
            for batch in csv_fragment.read_csv(fragment, schema):
                yield batch if filter is None else batch.filter(filter)
            return
    pieces = fragment.split_by_row_group(filter, schema) if is_parquet(fragment) else [fragment]
    for piece in pieces:
        # With no threads, it keeps close to its consumer.
        yield from piece.to_batches(
            schema=schema, filter=filter, batch_readahead=1, use_threads=False
        )
