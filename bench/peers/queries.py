"""What is asked of a table. One rule picks the columns, whatever the table."""

from collections.abc import Collection, Iterable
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
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        low, high = pa.scalar(self.low, kind), pa.scalar(self.high, kind)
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


def _ranges_keeping(table: pa.Table, column: str, shares: Iterable[float]) -> dict[float, Between]:
    """For each share, a range around the median, unless ties or nulls take it too far from that."""
    values = table.column(column).drop_null().combine_chunks()
    if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
        return {}  # The peers disagree on where NaN sorts.
    order = pc.sort_indices(values)
    found = {}
    for share in shares:
        count = max(1, round(share * table.num_rows))
        if count > len(values):
            continue
        first = (len(values) - count) // 2
        low, high = (values[order[rank].as_py()].as_py() for rank in (first, first + count - 1))
        query = Between(column, low, high)
        kept = query.apply(table.select([column])).num_rows
        if kept - count <= min(count, table.num_rows - count) / 2:
            found[share] = query
    return found


def _some_of(ranges: list[Between]) -> list[Between]:
    """The first, middle and last of those on numbers or dates, and the middle one on text."""
    numbers = [query for query in ranges if not query.is_on_text()]
    text = [query for query in ranges if query.is_on_text()]
    places = sorted({0, len(numbers) // 2, len(numbers) - 1}) if numbers else []
    return [numbers[place] for place in places] + text[len(text) // 2 :][:1]


def filters_by_share(table: pa.Table, shares: Collection[float]) -> dict[float, list[Between]]:
    """For each share, ranges on some of the columns that can keep about that much."""
    names = [field.name for field in table.schema if _is_ordered(field.type)]
    columns = [_ranges_keeping(table, name, shares) for name in names] if shares else []
    return {share: _some_of([each[share] for each in columns if share in each]) for share in shares}


def filters_keeping(table: pa.Table, share: float) -> list[Between]:
    return filters_by_share(table, [share])[share]
