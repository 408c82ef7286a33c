"""What is asked of a table. One rule picks the columns, whatever the table."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Between:
    """Every column of the rows where `low <= column <= high`."""

    column: str
    low: Any
    high: Any

    def is_on_text(self) -> bool:
        return isinstance(self.low, str)

    def conditions(self) -> list[tuple[str, str, Any]]:
        return [(self.column, ">=", self.low), (self.column, "<=", self.high)]

    def expression(self) -> pc.Expression:
        return (pc.field(self.column) >= self.low) & (pc.field(self.column) <= self.high)

    def apply(self, rows: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
        values = rows.column(self.column)
        low, high = pa.scalar(self.low, values.type), pa.scalar(self.high, values.type)
        return rows.filter(pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high)))


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _is_ordered(kind: pa.DataType) -> bool:
    return bool(_is_number(kind) or pa.types.is_string(kind) or pa.types.is_date(kind))


def column_to_sum(table: pa.Table) -> str | None:
    """The middle one of the columns of numbers."""
    names: list[str] = [field.name for field in table.schema if _is_number(field.type)]
    return names[len(names) // 2] if names else None


def _range_keeping(table: pa.Table, column: str, share: float) -> Between | None:
    """A range around the median, unless ties or nulls take it too far from the share."""
    values = table.column(column).drop_null()
    if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
        return None  # The peers disagree on where NaN sorts.
    count = max(1, round(share * table.num_rows))
    if count > len(values):
        return None
    order = pc.sort_indices(values)
    first = (len(values) - count) // 2
    low, high = (values[order[rank].as_py()].as_py() for rank in (first, first + count - 1))
    query = Between(column, low, high)
    kept = query.apply(table.select([column])).num_rows
    return query if kept - count <= min(count, table.num_rows - count) / 2 else None


def filters_keeping(table: pa.Table, share: float) -> list[Between]:
    """Of the columns that can keep about that share: three of numbers or dates, and one of text.

    They are the first, middle and last of numbers or dates, and the middle one of text.
    """
    names = [field.name for field in table.schema if _is_ordered(field.type)]
    ranges = [query for name in names if (query := _range_keeping(table, name, share))]
    numbers = [query for query in ranges if not query.is_on_text()]
    text = [query for query in ranges if query.is_on_text()]
    places = sorted({0, len(numbers) // 2, len(numbers) - 1}) if numbers else []
    return [numbers[place] for place in places] + text[len(text) // 2 :][:1]
