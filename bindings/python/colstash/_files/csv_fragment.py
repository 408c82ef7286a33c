"""A CSV file of a pyarrow dataset, whose scanner would hold all of it, even with no threads."""

import copy
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds


def can_read(fragment: Any) -> bool:
    """Not if it has an encoding. Its options do not tell that, but a copy of them loses it."""
    options = fragment.format.default_fragment_scan_options
    lines = options.read_options.skip_rows + options.read_options.skip_rows_after_names + 2
    probe = pa.py_buffer("é\n".encode() * lines)

    def outcome(options: Any) -> object:
        format = ds.CsvFileFormat(default_fragment_scan_options=options)
        try:
            return format.make_fragment(probe).to_table().to_pydict()
        except ValueError as error:  # It quotes the line.
            return str(error)

    return fragment.filesystem is not None and outcome(options) == outcome(copy.copy(options))


def read_csv(fragment: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The rows that its scanner gives."""
    keys = ds.get_partition_keys(fragment.partition_expression)
    options = fragment.format.default_fragment_scan_options
    convert = copy.copy(options.convert_options)
    convert.column_types = {field.name: field.type for field in schema}
    convert.include_columns, convert.include_missing_columns = schema.names, True
    with fragment.filesystem.open_input_stream(fragment.path) as stream:
        parse = fragment.format.parse_options
        for batch in pyarrow.csv.open_csv(stream, options.read_options, parse, convert):
            columns = [
                pa.repeat(pa.scalar(keys[field.name], field.type), batch.num_rows)
                if field.name in keys
                else column
                for field, column in zip(schema, batch.columns, strict=True)
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
