"""What `persist` takes, as each library really produces it."""

import dataclasses
import datetime as dt
import enum
import uuid
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest

import colstash


def test_duckdb_results_go_in_and_duckdb_queries_them(store: colstash.Store) -> None:
    query = """
        select range as n, (n % 3)::varchar::enum('0', '1', '2') as kind, n::hugeint as huge,
               interval (n) day as span, map {n: [n]} as lookup, union_value(number := n) as either,
               md5(n::varchar)::uuid as id, {'x': nullif(n % 2, 0)} as record, null as nothing
        from range(5000)
    """
    with duckdb.connect() as connection:
        cached = store.persist("cached", connection.sql(query))
        assert pa.table(cached).equals(pa.table(connection.sql(query)))
        small = cached.scan(columns=["n"], filter=[("n", "<", 3)])
        assert connection.sql("select count(*) from small a, small b").fetchall() == [(9,)]
        assert small.stats()["rows"] == 3
        derived = store.persist("derived", connection.sql("select n from cached where n % 2 = 0"))
        assert derived.sum("n") == sum(range(0, 5000, 2))


@pytest.mark.parametrize(
    "source",
    [
        pa.array([1, 2, 3]),
        pa.chunked_array([[1], [2, 3]]),
        pl.Series([1, 2, 3]),
        pd.Series([1, 2, 3]),
        np.array([1, 2, 3]),
        range(1, 4),
        [pa.array([1]), pa.array([2, 3])],
    ],
    ids=lambda source: type(source).__module__,
)
def test_plain_values_become_one_column(store: colstash.Store, source: Any) -> None:
    assert store.persist("values", source).to_arrow().to_pydict() == {"value": [1, 2, 3]}


@pytest.mark.parametrize("make", [pa.array, pl.Series, lambda values: pa.chunked_array([values])])
@pytest.mark.parametrize("values", [[{"a": 1}], [{"a": 1}, None]])
def test_a_column_of_structs_is_one_column(store: colstash.Store, make: Any, values: Any) -> None:
    assert store.persist("structs", make(values)).to_arrow().to_pydict() == {"value": values}


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Address:
    city: str


@dataclasses.dataclass(slots=True)
class Person:
    name: str
    homes: list[Address]
    colour: Colour | None


class Pair(NamedTuple):
    left: int
    right: str


def rows_of(store: colstash.Store, source: Any, **options: Any) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = store.persist("rows", source, **options).to_arrow().to_pylist()
    return rows


def test_dataclasses_become_rows_however_they_nest(store: colstash.Store) -> None:
    assert rows_of(store, [Person("a", [Address("Oslo")], Colour.RED), Person("b", [], None)]) == [
        {"name": "a", "homes": [{"city": "Oslo"}], "colour": "red"},
        {"name": "b", "homes": [], "colour": None},
    ]


@pytest.mark.parametrize(
    "source",
    [
        [Pair(1, "a")],
        {"left": [1], "right": pa.array(["a"])},
        pa.record_batch({"left": [1], "right": ["a"]}),
        pl.DataFrame({"left": [1], "right": ["a"]}),
    ],
    ids=["named tuples", "columns", "batch", "frame"],
)
@pytest.mark.parametrize("schema", [None, {"left": pa.int8(), "right": pa.string()}])
def test_records_become_columns(store: colstash.Store, source: Any, schema: Any) -> None:
    assert rows_of(store, source, schema=schema) == [{"left": 1, "right": "a"}]


def test_python_values_come_back_exactly(store: colstash.Store) -> None:
    row = {
        "unsigned": 2**64 - 1,
        "huge": -(10**50),
        "decimal": Decimal("0.000000000000000000001"),
        "bytes": b"\xff\0",
        "id": uuid.UUID(int=5),
        "day": dt.date(1, 1, 1),
        "nanoseconds": pd.Timestamp("2024-01-01 00:00:00.000000001"),
        "span": pd.Timedelta(-1),
        "clock": dt.time(23, 59, 59, 999_999),
        "empty": {},
        "interval": pa.MonthDayNano([1, 2, 3]),
        "numpy": np.float32(0.5),
    }
    missing = dict.fromkeys(row)
    assert rows_of(store, [row, {"span": pd.NaT, "huge": pd.NA}]) == [row, missing]


def test_a_generator_may_reuse_its_row(store: colstash.Store) -> None:
    def rows() -> Iterator[dict[str, int]]:
        row = {}
        for row["n"] in range(100):
            yield row

    assert store.persist("reused", rows()).sum("n") == 4950


@pytest.mark.parametrize(
    ("buffer", "fill", "expected"),
    [
        ([0], lambda buffer, n: buffer.__setitem__(0, n), [[0], [1]]),
        (np.zeros(1), lambda buffer, n: buffer.fill(n), [[0], [1]]),
        (bytearray(1), lambda buffer, n: buffer.__setitem__(0, n), [b"\0", b"\1"]),
        ({}, lambda buffer, n: buffer.update(n=n), [{"n": 0}, {"n": 1}]),
        (
            ([Address("")],),
            lambda buffer, n: setattr(buffer[0][0], "city", str(n)),
            [[[{"city": "0"}]], [[{"city": "1"}]]],
        ),
    ],
    ids=["list", "ndarray", "bytearray", "dict", "nested"],
)
def test_a_generator_may_reuse_what_its_rows_hold(
    store: colstash.Store, buffer: Any, fill: Any, expected: list[Any]
) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        for n in range(2):
            fill(buffer, n)
            yield {"x": buffer}

    assert [row["x"] for row in rows_of(store, rows())] == expected


def test_masked_values_are_null_at_any_depth(store: colstash.Store) -> None:
    matrix = np.ma.array([[1, 2], [3, 4]], mask=[[False, True], [False, False]])
    assert rows_of(store, matrix) == [{"value": [1, None]}, {"value": [3, 4]}]


def test_numpy_dates_are_dates(store: colstash.Store) -> None:
    days = np.array(["2024-01-31", "NaT"], "datetime64[D]")
    expected = [{"a": dt.date(2024, 1, 31), "b": dt.date(2024, 1, 31)}, {"a": None, "b": None}]
    assert rows_of(store, {"a": days, "b": list(days)}) == expected


@pytest.mark.parametrize("value", [np.datetime64(1, "ns"), np.timedelta64(1, "ns")])
def test_numpy_times_stay_times_among_pandas_nulls(store: colstash.Store, value: Any) -> None:
    column = store.persist("times", [value, pd.NaT, np.array("NaT", value.dtype)[()]]).to_arrow()[0]
    assert column.type == pa.from_numpy_dtype(value.dtype)
    assert column.cast(pa.int64()).to_pylist() == [1, None, None]


@pytest.mark.parametrize(
    "value",
    [
        np.datetime64(1, "10s"),
        pd.Timestamp(np.datetime64(10**12, "s")),
        pd.Timedelta(np.timedelta64(2**62, "s")),
        pd.DateOffset(years=1, day=3),
        pd.DateOffset(2, months=1),
        pd.DateOffset(days=1.5),
        pd.DateOffset(weeks=0.5),
        pd.DateOffset(hours=0.25),
        {1: dt.date(2024, 1, 1), 2: dt.datetime(2024, 1, 1, 12)}.values(),
        np.array(1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_pyarrow_would_change_is_refused(store: colstash.Store, value: Any) -> None:
    for source in ([{"odd": value}], iter([{"odd": value}]), {"odd": [value]}):
        with pytest.raises(colstash.TypeMismatchError, match="'odd'"):
            store.persist("changed", source)


def test_a_long_column_widens_for_its_last_value(store: colstash.Store) -> None:
    values = [None] * 20_000 + list(range(20_000)) + [0.5]
    assert store.persist("long", {"x": values}).to_arrow()["x"].to_pylist() == values


def test_rows_and_filters_need_neither_pandas_nor_numpy(run_python: Any) -> None:
    result = run_python("""
        import sys

        class Absent:
            def find_spec(self, name, *_):
                if name in ("pandas", "numpy"):
                    raise ModuleNotFoundError(name)

        sys.meta_path.insert(0, Absent())
        import colstash, pyarrow as pa

        store = colstash.Store()
        rows = store.persist("rows", ({"n": n, "tags": ["a"], "s": "x"} for n in range(3)))
        times = store.persist("times", pa.array([1, 2], pa.timestamp("ns")))
        print(rows.sum("n", [("s", "==", "x")]), times.count([("value", "<", times.max("value"))]))
    """)
    assert result.stdout == "3 1\n", result.stderr


def test_tuples_of_mixed_values_ask_for_a_schema(store: colstash.Store) -> None:
    with pytest.raises(colstash.TypeMismatchError, match="schema="):
        store.persist("tuples", [(1, "a")])


WINTER = dt.datetime.fromisoformat("2024-01-01 00:00+01:00")
SUMMER = dt.datetime.fromisoformat("2024-07-01 00:00+02:00")
LATE_CHANGES = [
    ({"x": 1}, {"x": 1, "new": "key"}, {"x": 1, "new": None}),
    ({"x": 1}, {"x": 1.5}, {"x": 1.0}),
    ({"x": 1}, {"x": 2**63}, {"x": 1}),
    ({"x": None}, {"x": "text"}, {"x": None}),
    ({"x": []}, {"x": [[0.5]]}, {"x": []}),
    ({"x": Decimal("1.5")}, {"x": Decimal("0.001")}, {"x": Decimal("1.5")}),
    ({"x": Decimal("1.5")}, {"x": 10**45}, {"x": Decimal("1.5")}),
    ({"x": WINTER}, {"x": SUMMER}, {"x": WINTER}),
    ({"x": [{"a": 1}]}, {"x": [{"a": 0.5, "b": True}]}, {"x": [{"a": 1.0, "b": None}]}),
]


@pytest.mark.parametrize(("early", "late", "widened"), LATE_CHANGES)
def test_types_widen_for_a_late_row(
    store: colstash.Store, early: Any, late: Any, widened: Any
) -> None:
    # Sixteen rows make the first batch.
    assert rows_of(store, iter([early] * 16 + [late])) == [widened] * 16 + [late]


def test_types_widen_after_rows_have_been_spilled() -> None:
    noise = np.random.default_rng(1).bytes(1000 * 12_000)

    def rows() -> Iterator[dict[str, Any]]:
        for n in range(12_000):
            yield {"n": n, "noise": noise[n * 1000 : n * 1000 + 1000], "late": None}
        yield {"n": 0.5, "late": "value", "new": True}

    with colstash.Store("8MiB") as store:
        dataset = store.persist("rows", rows())
        table = dataset.to_arrow()
        assert table["n"].to_pylist() == [*range(12_000), 0.5]
        assert b"".join(table["noise"].drop_null().to_pylist()) == noise
        assert table[-1:].to_pylist() == [{"n": 0.5, "noise": None, "late": "value", "new": True}]
        assert store.stats()["memory_peak"] <= 8 << 20
        dataset.unpersist()
        assert store.stats()["disk_used"] == 0


def test_frames_are_matched_by_name_and_widened(store: colstash.Store) -> None:
    frames = [
        pd.DataFrame({"a": [1], "b": [None]}),
        pl.DataFrame({"b": ["x"], "a": [2]}),
        pa.table({"a": [2.5], "b": ["y"], "c": [True]}),
        pd.DataFrame({"a": [4]}),
    ]
    assert store.persist("frames", frames).to_arrow().to_pydict() == {
        "a": [1, 2, 2.5, 4],
        "b": [None, "x", "y", None],
        "c": [None, None, True, None],
    }


@pytest.mark.parametrize("distance", [1, 16])
@pytest.mark.parametrize(
    ("early", "late"),
    [
        (1, "text"),
        ("text", b"bytes"),
        (0.5, True),
        (2**53 + 1, 0.5),
        (Decimal("0.1"), 0.5),
        (dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 12)),
        (dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)),
        ({"a": 1}, [1]),
        (None, object()),
    ],
)
def test_values_that_share_no_type_are_refused_by_column(
    store: colstash.Store, early: Any, late: Any, distance: int
) -> None:
    # Sixteen rows make the first batch, so the late value meets the others in a batch or between.
    rows = [{"odd": early}] * distance + [{"odd": late}]
    with pytest.raises(colstash.TypeMismatchError, match="'odd'"):
        store.persist("mixed", rows)
    assert "mixed" not in store


def test_a_schema_gives_the_types(store: colstash.Store) -> None:
    schema = pa.schema(
        {
            "small": pa.int8(),
            "single": pa.float32(),
            "money": pa.decimal128(5, 2),
            "kind": pa.dictionary(pa.int8(), pa.string()),
            "lookup": pa.map_(pa.int32(), pa.string()),
            "point": pa.list_(pa.float32(), 2),
            "absent": pa.date32(),
        },
        {"origin": "test"},
    )
    rows = [
        {"small": 1, "single": 0.1, "money": 3, "kind": "a", "lookup": {7: "x"}, "point": [1, 2]},
        (None, 2, Decimal("1.5"), None, [(8, None)], None, None),
    ]
    expected = pa.Table.from_pylist(
        [rows[0], dict(zip(schema.names, rows[1], strict=True))], schema
    )
    result = store.persist("typed", rows, schema=schema).to_arrow()
    assert result.equals(expected, check_metadata=True)
    assert store.persist("empty", [], schema=schema).schema.equals(schema, check_metadata=True)


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize(
    ("field", "row"),
    [
        (pa.field("x", pa.int64()), {"x": 1.5}),
        (pa.field("x", pa.int8()), {"x": 300}),
        (pa.field("x", pa.bool_()), {"x": 2}),
        (pa.field("x", pa.string()), {"x": uuid.UUID(int=5)}),
        (pa.field("x", pa.float32()), {"x": 1e300}),
        (pa.field("x", pa.date32()), {"x": dt.datetime(2024, 1, 1, 12)}),
        (pa.field("x", pa.timestamp("us")), {"x": WINTER}),
        (pa.field("x", pa.timestamp("us", "Asia/Tokyo")), {"x": dt.datetime(2024, 1, 1)}),
        (pa.field("x", pa.decimal128(5, 1)), {"x": Decimal("1.25")}),
        (pa.field("x", pa.struct({"a": pa.int64()})), {"x": {"a": 1, "b": 2}}),
        (pa.field("x", pa.int64(), nullable=False), {"x": None}),
        (pa.field("y", pa.int64()), {"y": 1, "x": 2}),
    ],
)
def test_a_schema_never_changes_or_drops_a_value(
    store: colstash.Store, field: pa.Field, row: dict[str, Any], as_table: bool
) -> None:
    source = pa.Table.from_pylist([row]) if as_table else [row]
    with pytest.raises(colstash.TypeMismatchError, match="column 'x"):
        store.persist("lossy", source, schema=[field])


@pytest.mark.parametrize(
    "source",
    [
        "flights.csv",
        b"bytes",
        5,
        None,
        {"one": 1},
        {"unordered": {"a", "b"}},
        {"frame": pl.DataFrame({"a": [1]})},
        {1: np.zeros(1)},
        Address("x"),
        [{"a\0b": 1}],
        [pd.Series({"a": 1})],
    ],
)
def test_what_is_no_source_is_refused(store: colstash.Store, source: Any) -> None:
    with pytest.raises(colstash.InvalidArgumentError):
        store.persist("nothing", source)


@pytest.mark.parametrize("kind", ["rows", "batches", "reader"])
def test_an_exception_of_the_source_passes_through_and_leaves_nothing(
    store: colstash.Store, kind: str
) -> None:
    failure = ZeroDivisionError("mine")
    batch = pa.record_batch({"n": np.arange(100_000)})

    def items() -> Iterator[Any]:
        yield from [{"n": 1}] * 100 if kind == "rows" else [batch] * 3
        raise failure

    old = store.persist("name", [{"n": 7}])
    before = store.stats()["memory_used"]
    source = (
        pa.RecordBatchReader.from_batches(batch.schema, items()) if kind == "reader" else items()
    )
    with pytest.raises(ZeroDivisionError) as raised:
        store.persist("name", source, replace=True)
    assert raised.value is failure
    assert store.stats()["memory_used"] == before
    assert old.sum("n") == store["name"].sum("n") == 7


@pytest.mark.parametrize("source", [[(1, 2)], [{"id": 1}], {"id": [1]}])
def test_rows_cannot_fill_a_schema_that_repeats_a_name(store: colstash.Store, source: Any) -> None:
    schema = pa.schema([("id", pa.int64()), ("id", pa.int64())])
    with pytest.raises(colstash.TypeMismatchError, match="'id' is repeated"):
        store.persist("joined", source, schema=schema)
    table = pa.table([[1], [2]], schema=schema)
    assert store.persist("joined", table, schema=schema).to_arrow().equals(table)


def test_a_class_is_not_taken_for_the_kind_that_it_is_named_like(store: colstash.Store) -> None:
    with pytest.raises(colstash.TypeMismatchError, match=r"no type for numpy\.record"):
        store.persist("records", np.rec.fromrecords([(1, 2.5)], names="a,b"))
    with pytest.raises(colstash.TypeMismatchError, match=r"column 'a'.*null values"):
        store.persist("nulls", [{"a": type("null", (), {})()}])
