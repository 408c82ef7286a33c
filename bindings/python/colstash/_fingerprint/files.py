"""What pyarrow's objects that stand for files would read. Each raises if that cannot be told."""

import pickle
from collections.abc import Iterator
from typing import Any

from colstash._files import fragments
from colstash._fingerprint import tables


def dataset(source: Any) -> Iterator[object]:
    yield from (source.schema, pickle.dumps(fragments.filter_of(source)))
    for each in fragments.fragments_of(source):
        yield from fragment(each)


def fragment(source: Any) -> Iterator[object]:
    from colstash._files import csv_fragment, file  # noqa: PLC0415 - slow to import

    if getattr(source, "filesystem", None) is None:
        raise ValueError("what is in memory may be readable only once")
    found = file.File(source.filesystem, source.path)
    yield from (pickle.dumps(source), found.path, found.stamp)
    if fragments.is_csv(source) and not csv_fragment.can_read(source):
        for batch in source.to_batches():  # Nothing else tells its encoding.
            yield from tables.arrow_table(batch)


def parquet_file(file: Any) -> Iterator[object]:
    """Its rows, since it does not keep its path."""
    yield from tables.arrow_schema(file.schema_arrow)
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(row_groups=[group]):
            yield from tables.arrow_table(batch)


def scanner(source: Any) -> Iterator[object]:
    raise ValueError("a scanner does not tell what it reads")
