"""Frames and series of pandas, as Arrow with nothing lost.

pandas' own export drops the index of a series, and keeps that of a frame only as metadata if its
labels are evenly spaced. Among objects, it cuts datetimes down to dates and drops time zones.
"""

import datetime as dt
import sys
from decimal import Decimal
from typing import Any

import pyarrow as pa

from colstash._rows import values_to_column

_EXPORTED_EXACTLY = (str, bytes, bool, float, Decimal, dt.date)


def pandas_to_table(source: Any) -> pa.Table:
    """Its columns, and then its index unless that only numbers the rows."""
    frame = source.to_frame("value") if source.ndim == 1 else source.copy(deep=False)
    converted = {}
    for position, (name, kind) in enumerate(frame.dtypes.items()):
        if kind.name != "object":
            continue
        values = frame.iloc[:, position]
        if not _exports_exactly(values):
            present = values.where(values.notna(), None).tolist()
            converted[position] = values_to_column(present, str(name), None)
            frame.isetitem(position, None)

    is_named = frame.index.name is not None
    table = pa.Table.from_pandas(frame, preserve_index=True if is_named else None)
    for position, column in converted.items():
        table = table.set_column(position, table.field(position).name, column)
    return table


def _exports_exactly(objects: Any) -> bool:
    classes = set(map(type, objects.dropna().to_numpy()))
    exact = (*_EXPORTED_EXACTLY, sys.modules["numpy"].ndarray)
    return len(classes) <= 1 and classes.issubset(exact)
