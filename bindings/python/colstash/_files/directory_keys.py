"""The columns that directories such as `year=2024/` stand for, as Hive, Spark and pyarrow write."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import pyarrow as pa

from colstash._conversion import is_text

_NULL = "__HIVE_DEFAULT_PARTITION__"


def keys_of(paths: Sequence[str], declared: pa.Schema | None) -> pa.Table:
    """A row for each path, unless none has a key."""
    found = [
        {unquote(name): unquote(value) for name, value in re.findall(r"([^/=]+)=([^/]*)/", path)}
        for path in paths
    ]
    text = {field.name for field in declared or () if is_text(field.type)}
    columns = {}
    for name in dict.fromkeys(name for keys in found for name in keys):
        values = [None if keys.get(name) == _NULL else keys.get(name) for keys in found]
        columns[name] = pa.array(values, pa.string())
        if name not in text and all(value is None or _is_int32(value) for value in values):
            numbers = columns[name].cast(pa.int32())
            if len(numbers.unique()) == len(set(values)):  # `1` and `01` must stay apart.
                columns[name] = numbers
    return pa.table(columns)


def with_keys(batch: pa.RecordBatch, keys: pa.Table, row: int) -> pa.RecordBatch:
    """A column that the file has itself is left as it is."""
    for name, column in zip(keys.column_names, keys.columns, strict=True):
        if name not in batch.schema.names:
            batch = batch.append_column(name, pa.repeat(column[row], batch.num_rows))
    return batch


def _is_int32(text: str) -> bool:
    """A leading zero makes a code, except in two digits, as in `month=01`."""
    is_whole = re.fullmatch(r"0[0-9]?|-?[1-9][0-9]{0,9}", text)
    return bool(is_whole) and -(2**31) <= int(text) < 2**31
