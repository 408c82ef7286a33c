"""A named RangeIndex, which pandas writes to a file as a note in the schema, not as a column."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import pyarrow as pa

from colstash._pandas import UNNAMED_INDEX


class NotedIndex:
    """Makes it the last column, as `persist` does with that of a frame."""

    def __init__(self, schema: pa.Schema, count_rows: Callable[[], int]) -> None:
        self.schema = schema
        self._labels: range | None = None
        noted, name, labels = {}, None, range(0)
        with suppress(ValueError, LookupError, TypeError):  # It has some other index, or none.
            noted = schema.pandas_metadata
            [index] = noted["index_columns"]
            name, labels = index["name"], range(index["start"], index["stop"], index["step"])
        # The note outlasts a filter of the table that it was made for.
        if name is None or len(labels) != count_rows():
            return
        field = pa.field(UNNAMED_INDEX if str(name) in schema.names else str(name), pa.int64())
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        columns = [*noted.get("columns", ()), {"name": name, "field_name": field.name, **types}]
        note = json.dumps(noted | {"index_columns": [field.name], "columns": columns})
        self.schema = schema.append(field).with_metadata({**schema.metadata, b"pandas": note})
        self._labels = labels

    def added_to(self, batches: Iterable[pa.RecordBatch], row: int = 0) -> Iterator[pa.RecordBatch]:
        """`row` is the number in the file of their first."""
        if self._labels is None:
            yield from batches
            return
        for batch in batches:
            labels = self._labels[row : row + batch.num_rows]
            row += batch.num_rows
            column = pa.arange(labels.start, labels.stop, labels.step)
            yield pa.RecordBatch.from_arrays([*batch.columns, column], schema=self.schema)
