"""A table of many types, whose few values are those on which libraries tend to disagree."""

import datetime as dt
import math
import random
from decimal import Decimal
from typing import Any

import pyarrow as pa

import colstash

ROWS = 1800
NEW_YORK = "America/New_York"

_FLOATS = [-math.inf, -1.5, -0.0, 0.0, 0.1, 1.0, 2.0**24, 1e30, math.inf, math.nan]
_DECIMALS = [Decimal(text) for text in ("-1.00", "0.00", "0.05", "0.07", "1.00", "24.50")]
_TEXTS = ["", "a", "A", "ab", "a%b", "a_b", "a\\b", "a\nb", "é", "日本", "b" * 20, "abc" * 9]
_BYTES = [b"", b"a", b"\x00", b"\xff", b"a\xfe" * 9]
_DATES = [dt.date(1969, 12, 31), dt.date(1970, 1, 1), dt.date(2024, 2, 29), dt.date(2024, 11, 3)]
_SECONDS = [-1, 0, 1, 1_730_611_800, 1_730_615_400]  # The last two are both 01:30 in New York.
_CATEGORIES = ["low", "middle", "high"]


def _times(per_second: int) -> list[int]:
    return [seconds * per_second + part for seconds in _SECONDS for part in (0, 1)]


POOLS: dict[str, pa.Array] = {
    "bool": pa.array([False, True]),
    "i8": pa.array([-128, -1, 0, 1, 24, 127], pa.int8()),
    "i32": pa.array([-(2**31), -1, 0, 1, 300, 2**24 + 1], pa.int32()),
    "i64": pa.array([-(2**63), -1, 0, 1, 2**53, 2**53 + 1, 2**63 - 1]),
    "u8": pa.array([0, 1, 24, 255], pa.uint8()),
    "u64": pa.array([0, 1, 2**63, 2**64 - 1], pa.uint64()),
    "f32": pa.array(_FLOATS, pa.float32()),
    "f64": pa.array(_FLOATS),
    "d15": pa.array([*_DECIMALS, Decimal("-9999999999999.99")], pa.decimal128(15, 2)),
    "d4": pa.array(_DECIMALS, pa.decimal128(4, 2)),
    "d30": pa.array([*_DECIMALS, Decimal("0.0501"), Decimal(10**25)], pa.decimal128(30, 4)),
    "text": pa.array(_TEXTS),
    "large": pa.array(_TEXTS, pa.large_string()),
    "view": pa.array(_TEXTS, pa.string_view()),
    "bytes": pa.array(_BYTES),
    "category": pa.array(_CATEGORIES).dictionary_encode(),
    "ordered": pa.DictionaryArray.from_arrays([0, 1, 2], _CATEGORIES, ordered=True),
    "day": pa.array(_DATES),
    "day64": pa.array(_DATES, pa.date64()),
    "wall_s": pa.array(_SECONDS, pa.timestamp("s")),
    "wall_us": pa.array(_times(10**6), pa.timestamp("us")),
    "wall_ns": pa.array(_times(10**9), pa.timestamp("ns")),
    "utc_ms": pa.array(_times(10**3), pa.timestamp("ms", "UTC")),
    "zoned_us": pa.array(_times(10**6), pa.timestamp("us", NEW_YORK)),
    "zoned_ns": pa.array(_times(10**9), pa.timestamp("ns", NEW_YORK)),
    "clock_s": pa.array([0, 1, 86_399], pa.time32("s")),
    "clock_ns": pa.array([0, 1, 10**9, 10**9 + 1], pa.time64("ns")),
    "span": pa.array([-1, 0, 1, 86_400_000], pa.duration("ms")),
}
# The fields of the column `record`, each with the pool that it draws from.
NESTED = {("record", "n"): "i32", ("record", "inner", "f"): "f64", ("record", "inner", "s"): "text"}
PATHS = {**{(name,): name for name in POOLS}, **NESTED}


def _draw(rng: random.Random, pool: pa.Array) -> pa.Array:
    places = [rng.choice([None, *range(len(pool))]) for _ in range(ROWS)]
    plain = pool.cast(pa.string()) if pool.type == pa.string_view() else pool
    return plain.take(pa.array(places, pa.int32())).cast(pool.type)


def _record(rng: random.Random, **fields: pa.Array) -> pa.Array:
    nulls = pa.array([rng.random() < 0.1 for _ in range(ROWS)])
    return pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=nulls)


def make(rng: random.Random) -> pa.Table:
    columns = {name: _draw(rng, pool) for name, pool in POOLS.items()}
    inner = _record(rng, f=_draw(rng, POOLS["f64"]), s=_draw(rng, POOLS["text"]))
    record = _record(rng, n=_draw(rng, POOLS["i32"]), inner=inner)
    lists = _draw(rng, pa.array([[], [1], [None, 2]]))
    unique = [f"row {row * 7919 % ROWS} of the table" for row in range(ROWS)]
    return pa.table({"id": range(ROWS), **columns, "record": record, "list": lists, "key": unique})


def stash(store: colstash.Store, table: pa.Table, name: str = "mixed") -> colstash.Dataset:
    """In three partitions."""
    size = len(table) // 3
    dataset = store.dataset(name, 3, lambda at: table.slice(at * size, size), schema=table.schema)
    dataset.count()
    return dataset


def values(rng: random.Random, pool: str, count: int) -> pa.Array:
    """Operands for a column: mostly of its own type, and else of one that may be near it."""
    if rng.random() < 0.3:
        pool = rng.choice(next((kin for kin in _KIN if pool in kin), [pool]))
    source = POOLS[pool]
    if pa.types.is_dictionary(source.type):
        source = pa.array([*_CATEGORIES, "absent"])
    picked: list[Any] = [source.slice(rng.randrange(len(source)), 1) for _ in range(count)]
    return pa.concat_arrays(picked or [source.slice(0, 0)])


_KIN = [
    ["i8", "i32", "i64", "u8", "u64", "f32", "f64", "d15", "d4", "d30"],
    ["text", "large", "bytes"],
    ["day", "day64", "wall_s", "wall_us", "wall_ns", "utc_ms", "zoned_us", "zoned_ns"],
    ["clock_s", "clock_ns"],
]
TEXT_PATHS = [path for path, pool in PATHS.items() if pool in ("text", "large", "view")]
PATTERNS = ["", "a", "b", "%", "_", "a%", "%b", "a_b", "%b%", "a\\%b", "\\", "é", "_本", "a.b"]
