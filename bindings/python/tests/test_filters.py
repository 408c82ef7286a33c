"""Filters and aggregates."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import colstash
from colstash._bench.equality import first_difference

UTC = dt.timezone.utc
NOON = dt.datetime(2024, 5, 6, 12)


def matching(store: colstash.Store, values: Any, op: str, operand: Any) -> list[int]:
    table = pa.table({"row": range(len(values)), "x": values})
    scan = store.persist("x", table, replace=True).scan(["row"], [("x", op, operand)])
    rows: list[int] = pa.table(scan)["row"].to_pylist()
    assert scan.count() == len(rows)
    return rows


@pytest.mark.parametrize(
    ("values", "op", "operand", "rows"),
    [
        ([1.0, math.nan], "==", math.nan, [1]),
        ([1.0, math.nan], ">", 5, [1]),
        ([b"a"], "==", b"a", [0]),
        ([-0.0, 0.0, 1.0], "==", 0.0, [0, 1]),
        ([1, None], "!=", 2, [0]),
        ([1, None], "==", None, []),
        ([1, None, 3], "in", {3, None}, [2]),
        ([1, 2], "in", [], []),
        ([1, 2, 3], "in", np.array([1, 3]), [0, 2]),
        (["a", "b"], "in", pa.array(["b"]), [1]),
        (["z", "é"], ">", "z", [1]),
        (["a\0b", "a"], "starts_with", "a\0", [0]),
        ([1, 2], "<", 1.5, [0]),
        ([2**53, 2**53 + 1], "==", float(2**53), [0]),
        ([float(2**53)], "==", 2**53 + 1, []),
        (pa.array([2**64 - 1, 0], pa.uint64()), "==", 2**64 - 1, [0]),
        (pa.array([0], pa.uint8()), ">", -1, [0]),
        ([1, 2], "<", 10**30, [0, 1]),
        ([1, 2], ">", -(10**400), [0, 1]),
        ([2.0**70], "==", 2**70, [0]),
        ([2.0**70], "==", 2**70 + 1, []),
        ([-(2.0**70)], ">", -(2**70) - 1, [0]),
        ([0.1], "==", Decimal("0.1"), [0]),
        ([2.0**53], "<", Decimal("9007199254740993.0"), [0]),
        ([Decimal("0.1")], "==", 0.1, [0]),
        ([0, 1], "in", np.ma.array([0, 1], mask=[True, False]), [1]),
        (pa.array([0, 1], pa.timestamp("ns")), "in", pl.Series([1]).cast(pl.Datetime("ns")), [1]),
        (
            pa.array([0, 1], pa.time64("ns")),
            "in",
            pa.array([1], pa.time64("ns")).dictionary_encode(),
            [1],
        ),
        (
            pa.array([0, 10**12], pa.timestamp("s")),
            "==",
            pd.Timestamp(np.datetime64(10**12, "s")),
            [1],
        ),
        ([1e300, math.inf], "==", int(1e300), [0]),
        ([1e300, math.inf], "<", int(1e300) + 1, [0]),
        ([1e300, math.inf], ">", int(1e300) - 1, [0, 1]),
        ([1e300, math.inf], ">", 10**400, [1]),
        ([Decimal(10**37), Decimal(10**37 + 1)], "==", 10**37 + 1, [1]),
        ([Decimal("1.10"), Decimal("1.11")], "<", Decimal("1.1000001"), [0]),
        ([1, 2], ">=", np.int8(2), [1]),
        ([True, False], "==", np.True_, [0]),
        (pa.array([0.1], pa.float32()), "==", np.float32(0.1), [0]),
        ([dt.date(2024, 5, 6), dt.date(2024, 5, 7)], ">", NOON, [1]),
        ([NOON, NOON.replace(day=5)], ">=", NOON.date(), [0]),
        (pa.array([NOON], pa.timestamp("s")), "<", NOON.replace(microsecond=1), [0]),
        (pa.array([NOON], pa.timestamp("ns")), "<", dt.datetime.max, [0]),
        (pa.array([0, 1], pa.timestamp("ns")), "==", pd.Timestamp(1), [1]),
        (pa.array([0, 1], pa.timestamp("ns")), "==", np.datetime64(1, "ns"), [1]),
        (pa.array([0, 1], pa.timestamp("ns")), "==", pa.scalar(1, pa.timestamp("ns")), [1]),
        ([dt.date(2024, 5, 1)], "==", np.datetime64("2024-05"), [0]),
        (
            [NOON.replace(tzinfo=UTC)],
            "==",
            dt.datetime.fromisoformat("2024-05-06 14:00+02:00"),
            [0],
        ),
        ([dt.time(1), dt.time(2)], ">", dt.time(1, 0, 0, 1), [1]),
        ([dt.timedelta(days=-1), dt.timedelta(0)], "<", dt.timedelta(microseconds=-1), [0]),
        (pa.array([1, 2], pa.duration("ns")), ">", np.timedelta64(1, "ns"), [1]),
        (pa.array(["b", "a", None]).dictionary_encode(), "<", "b", [1]),
    ],
)
def test_operands_compare_exactly(
    store: colstash.Store, values: Any, op: str, operand: Any, rows: list[int]
) -> None:
    assert matching(store, values, op, operand) == rows


LEVELS = ["low", "medium", "high"]


def pandas_levels(values: list[Any], labels: list[str] = LEVELS) -> Any:
    return pd.DataFrame({"x": pd.Categorical(values, labels, ordered=True)})


def polars_levels(values: list[Any], labels: list[str] = LEVELS) -> Any:
    return pl.DataFrame({"x": pl.Series(values, dtype=pl.Enum(labels))})


@pytest.mark.parametrize("make", [pandas_levels, polars_levels])
def test_ordered_categories_compare_in_their_order(store: colstash.Store, make: Any) -> None:
    frame = make(["medium", "low", None, "high"])
    dataset = store.persist("d", frame)
    assert (dataset.min("x"), dataset.max("x")) == (frame["x"].min(), frame["x"].max())
    assert dataset.max("x") == "high"
    above = dataset.scan(filter=[("x", ">", "low")])
    assert above.to_arrow()["x"].to_pylist() == ["medium", "high"]
    with pytest.raises(colstash.TypeMismatchError, match="'huge' is not one of them"):
        dataset.count([("x", "<", "huge")])


def test_ordered_categories_may_differ_between_partitions(store: colstash.Store) -> None:
    parts = [pandas_levels(["medium"], LEVELS[:2]), pandas_levels(["high", "low"])]
    dataset = store.dataset("d", 2, parts.__getitem__)
    assert (dataset.min("x"), dataset.max("x")) == ("low", "high")
    assert dataset.count([("x", ">=", "medium")]) == 2

    parts = [pandas_levels(["low"]), pandas_levels(["high"], LEVELS[::-1])]
    with pytest.raises(colstash.TypeMismatchError, match="orders its categories differently"):
        store.dataset("clash", 2, parts.__getitem__).max("x")


def test_periods_compare_as_periods(store: colstash.Store) -> None:
    months = pd.period_range("2024-01", periods=3, freq="M")
    dataset = store.persist("d", pd.DataFrame({"x": months, "n": [1, 2, 3]}))
    assert (dataset.min("x"), dataset.max("x")) == (months[0], months[2])
    assert dataset.sum("n", [("x", ">=", months[1])]) == 5
    for mistake in (("x", "<", pd.Period("2024-01-05")), ("n", "<", months[0])):
        with pytest.raises(colstash.TypeMismatchError, match="periods of the frequency"):
            dataset.count([mistake])
    with pytest.raises(colstash.TypeMismatchError, match="no sum"):
        dataset.sum("x")


def test_many_conditions_all_hold(store: colstash.Store) -> None:
    names = [f"c{n}" for n in range(100)]
    table = pa.table({name: [int(row == n) for row in range(101)] for n, name in enumerate(names)})
    table = table.append_column("row", [range(101)])
    dataset = store.persist("d", table.append_column("text", [[f"{n:03}" for n in range(101)]]))
    assert dataset.sum("row", [(name, "==", 0) for name in reversed(names) if name != "c7"]) == 107
    assert dataset.sum("row", [("row", "!=", n) for n in range(101) if n != 42]) == 42
    others = [("text", "!=", f"{n:03}") for n in range(50, 100)]
    assert dataset.sum("row", others + [("text", ">", f"{n:03}") for n in range(49)]) == 149
    with pytest.raises(colstash.NotFoundError, match="'missing'"):
        dataset.count([(name, "==", 0) for name in [*names, "missing"]])


def test_decimal_looking_doubles_among_infinities_filter_as_plain_ones(
    store: colstash.Store,
) -> None:
    values = [n / 100 for n in range(3000)]
    values[5], values[1500], values[2999] = math.inf, -math.inf, math.nan
    assert matching(store, values, ">", 29.96) == [5, 2997, 2998, 2999]
    assert matching(store, values, "<=", 0.01) == [0, 1, 1500]
    assert matching(store, values, "==", math.inf) == [5]


@pytest.mark.parametrize(
    ("values", "operand"),
    [
        ([1], "1"),
        (["a"], 1),
        ([1], [1]),
        ([1], object()),
        ([NOON], 5),
        ([NOON], dt.timedelta(1)),
        ([NOON], NOON.replace(tzinfo=UTC)),
        (pa.array([NOON], pa.timestamp("s", "Asia/Tokyo")), NOON),
        ([[1]], 1),
        ([NOON], np.datetime64(2**62, "D")),
        ([NOON], pa.scalar(2**62, pa.timestamp("s", "UTC"))),
        ([dt.timedelta(1)], np.timedelta64(1)),
        ([str(uuid.UUID(int=5))], uuid.UUID(int=5)),
        (pa.array([bytes(16)], pa.uuid()), str(uuid.UUID(int=0))),
    ],
)
def test_an_ill_typed_operand_is_an_error_that_names_the_column(
    store: colstash.Store, values: Any, operand: Any
) -> None:
    with pytest.raises(colstash.TypeMismatchError, match="'x'"):
        matching(store, values, "==", operand)


def test_an_unknown_column_or_operator_is_named(store: colstash.Store) -> None:
    dataset = store.persist("d", [{"delay": 1}])
    for call in (
        lambda: dataset.scan(columns=["dealy"]),
        lambda: dataset.scan(filter=[("dealy", ">", 1)]),
        lambda: dataset.sum("dealy"),
    ):
        with pytest.raises(colstash.NotFoundError, match="dealy"):
            call()
    with pytest.raises(colstash.InvalidArgumentError, match="resembles"):
        dataset.count([("delay", "resembles", 1)])
    with pytest.raises(
        colstash.InvalidArgumentError, match=r"'not_in' is not an operator.* not in,"
    ):
        dataset.count([("delay", "not_in", [1])])


@pytest.mark.parametrize(
    "filter",
    [
        "n > 1",
        ("n", ">", 1),
        [("n", ">")],
        [[("n", ">", 1)]],
        [("n", "in", "ab")],
        [("n", "in", pd.DataFrame([[5, 6]]))],
        [("n", "is_null", 1)],
    ],
)
def test_a_malformed_filter_is_refused(store: colstash.Store, filter: Any) -> None:
    with pytest.raises(colstash.InvalidArgumentError):
        store.persist("d", [{"n": 1}]).count(filter)


def test_a_scan_reports_the_chunks_that_bounds_ruled_out(store: colstash.Store) -> None:
    dataset = store.persist("sorted", pa.table({"n": np.arange(4 * 65_536)}))
    scan = dataset.scan(filter=[("n", ">=", 4 * 65_536 - 2)])
    assert scan.stats() == {"chunks_read": 0, "chunks_skipped": 0, "rows": 0}
    for _ in range(2):
        assert pa.table(scan).num_rows == 2
        assert scan.stats() == {"chunks_read": 1, "chunks_skipped": 3, "rows": 2}


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([2**63 - 1] * 3, 3 * (2**63 - 1)),
        ([-(2**63)] * 3, -3 * 2**63),
        ([Decimal("9" * 36 + ".99")] * 2, Decimal("1" + "9" * 36 + ".98")),
        ([dt.timedelta(1), None, dt.timedelta(0, 1)], dt.timedelta(1, 1)),
        (pa.array([None], pa.int8()), None),
    ],
)
def test_a_sum_is_exact(store: colstash.Store, values: Any, total: Any) -> None:
    result = store.persist("d", pa.table({"x": values})).sum("x")
    assert (result, type(result)) == (total, type(total))


@pytest.mark.parametrize(
    "values",
    [
        pa.array([False, True]),
        pa.array(["a" * 100, "a" * 100 + "é"]),
        pa.array([b"\0", b"\xff"]),
        pa.array([dt.date.min, dt.date.max], pa.date64()),
        pa.array([-1, 1], pa.timestamp("ns", "Asia/Tokyo")),
        pa.array([1, 2], pa.time32("ms")),
        pa.array([bytes(16), b"\xff" * 16], pa.uuid()),
        pa.array([Decimal(1), Decimal(2)]),
        pa.array(["a", "b"]).dictionary_encode(),
    ],
    ids=lambda values: str(values.type),
)
def test_min_and_max_have_the_columns_type(store: colstash.Store, values: pa.Array) -> None:
    dataset = store.persist("d", pa.table({"x": values}))
    assert repr([dataset.min("x"), dataset.max("x")]) == repr(values.to_pylist())


@pytest.mark.parametrize(
    ("count", "kind"),
    [
        (2**31 - 1, pa.date32()),
        (1001, pa.time64("ns")),
        (2**62, pa.timestamp("s", "Asia/Tokyo")),
        (-(2**63), pa.timestamp("ns")),
        (-(2**63), pa.duration("ns")),
    ],
)
def test_a_time_that_python_cannot_hold_stays_exact(
    store: colstash.Store, count: int, kind: pa.DataType
) -> None:
    value = pa.scalar(count, kind)
    dataset = store.persist("d", pa.repeat(value, 1))
    assert dataset.max("value") == value
    assert dataset.count([("value", "==", value)]) == 1
    assert dataset.count([("value", "!=", value)]) == 0


# Each is DuckDB's SQL for a column, from the row number `n` and a hash `h` of it and the seed.
COLUMNS = {
    "sorted": "n * 3 - 1000",
    "tiny": "(h % 200 - 100)::tinyint",
    "runs": "(n // 777 % 40)::smallint",
    "sparse": "case when h % 97 = 0 then h % 100000 else 0 end::integer",
    "outliers": "case when h % 501 = 0 then -h else h % 64 * 1000 end",
    "unsigned": "h::ubigint * 4",
    "constant": "7",
    "flag": "h % 3 = 0",
    "price": """case h % 300 when 0 then 'nan'::double when 1 then 'inf'::double
                when 2 then '-inf'::double when 3 then -0.0::double
                else (h % 9000 - 4500) / 100 end""",
    "late_nan": "case when n = 140000 then 'nan'::double else sqrt(n) end",
    "single": "((h % 1000) / 8)::float",
    "money": "((h % 2000000 - 1000000) * 0.01)::decimal(12, 2)",
    "wide": "(h::hugeint * 1000000007 - n)::decimal(38, 0)",
    "day": "date '1969-01-01' + (n // 100)::integer",
    "instant": "timestamp '2020-01-01' + to_microseconds(n * 1000000 + h % 5)",
    "clock": "time '00:00' + to_seconds(h % 86400)",
    "city": "['Oslo', 'Orléans', '', 'Or', '東京', 'oslo'][h % 6 + 1]",
    "kind": "['b', 'a', 'c'][h % 3 + 1]",
    "id": "case when h % 1000 = 0 then 'none' else 'id-' || n end",
    "padded": "'img_' || lpad((h % 5000)::varchar, 5, '0') || '.png'",
    "url": "'https://example.org/' || md5(h::varchar)[1:h % 20]",
    "blob": "unhex(md5((h % 300)::varchar)[1:h % 4 * 2])",
}
SUMMABLE = ["sorted", "tiny", "runs", "sparse", "outliers", "unsigned", "single", "money", "wide"]
OPERATORS = ["==", "!=", "<", "<=", ">", ">=", "in", "is_null", "is_not_null", "starts_with"]


def random_condition(generator: random.Random, table: pa.Table) -> tuple[Any, str, list[Any]]:
    """The condition, its SQL, and the parameters of that."""
    name = generator.choice(list(COLUMNS))
    op = generator.choice(OPERATORS)

    def value() -> Any:
        found = table[name][generator.randrange(len(table))].as_py()
        if isinstance(found, float) and generator.random() < 0.3:
            return generator.choice([math.nan, math.inf, -math.inf, 0.0, -0.0])
        if type(found) in (int, Decimal) and name != "unsigned" and generator.random() < 0.3:
            return found + 1
        return found

    def parameter(operand: Any) -> str:  # Bound directly, a NaN would become null.
        return f"'{operand!r}'::double" if isinstance(operand, float) else "?"

    if op in ("is_null", "is_not_null"):
        return (name, op), f"{name} {op.replace('_', ' ')}", []
    operands = [value() for _ in range(generator.randint(1, 5) if op == "in" else 1)]
    if op == "starts_with":
        if not isinstance(operands[0], str):
            return random_condition(generator, table)
        prefix = operands[0][: generator.randint(0, len(operands[0]))]
        return (name, op, prefix), f"starts_with({name}, ?)", [prefix]
    sql = f"{name} {op} ({', '.join(map(parameter, operands))})"
    bound = [operand for operand in operands if not isinstance(operand, float)]
    return (name, op, operands if op == "in" else operands[0]), sql, bound


def test_random_scans_and_aggregates_agree_with_duckdb(store: colstash.Store, seed: int) -> None:
    generator = random.Random(seed)
    nulls = ["false", "h % 11 = 5", "n between 60000 and 135000", "h % 50 > 0"]
    columns = [
        f"case when {generator.choice(nulls)} then null else {sql} end as {name}"
        for name, sql in COLUMNS.items()
    ]
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"""
            create table t as select n, {", ".join(columns)}
            from (select range as n, (hash(range, {seed}) >> 2)::bigint as h from range(150000))
        """)
        table = pa.table(connection.sql("from t"))
        position = table.column_names.index("kind")
        dataset = store.persist(
            "t", table.set_column(position, "kind", table["kind"].dictionary_encode())
        )

        for _ in range(250):
            parts = [random_condition(generator, table) for _ in range(generator.randint(1, 3))]
            filter = [condition for condition, _, _ in parts]
            where = " and ".join(sql for _, sql, _ in parts)
            parameters = [value for _, _, values in parts for value in values]
            shown, summed = generator.choice(list(COLUMNS)), generator.choice(SUMMABLE)

            query = f"select n, {shown} from t where {where} order by n"
            expected = pa.table(connection.sql(query, params=parameters))
            found = pa.table(dataset.scan(["n", shown], filter)).cast(expected.schema)
            assert first_difference(found, expected) is None, (filter, shown)

            query = (
                f"select count(*), sum({summed}), min({shown}), max({shown}) from t where {where}"
            )
            answers = (
                dataset.count(filter),
                dataset.sum(summed, filter),
                dataset.min(shown, filter),
                dataset.max(shown, filter),
            )
            for ours, theirs in zip(
                answers, *connection.sql(query, params=parameters).fetchall(), strict=True
            ):
                both_nan = isinstance(ours, float) and math.isnan(ours) and math.isnan(theirs)
                assert ours == theirs or both_nan, (filter, summed, shown)


@pytest.mark.parametrize("dense", [range(0), range(70_000, 140_000)])
def test_a_table_of_few_rows_from_each_chunk_has_few_chunks(
    store: colstash.Store, dense: range
) -> None:
    rows = range(330_000)
    table = pa.table(
        {
            "pick": [row % 5003 == 0 or row in dense for row in rows],
            "row": [None if row > 200_000 and row % 2 else row for row in rows],
            "words": [[str(row % 7)] * (row % 3) for row in rows],
        }
    )
    scan = store.persist("table", table).scan(filter=[("pick", "==", True)])
    found = scan.to_arrow()
    found.validate(full=True)
    assert found.equals(table.filter(table["pick"]))
    assert found["row"].num_chunks == (3 if dense else 1)
    assert scan.stats()["rows"] == found.num_rows


def test_tables_read_in_turn_each_have_their_own_schema(store: colstash.Store) -> None:
    table = pa.table({"a": [1, 2], "b": ["x", "y"], "c": [0.5, 1.5]})
    dataset = store.persist("table", table)
    for columns in (["a"], ["a"], ["c"], ["b", "a"], ["a", "b"], [], ["a"]):
        assert dataset.scan(columns).to_arrow().equals(table.select(columns))
    dataset.append(pa.table({"a": [0.5], "b": ["z"], "c": [2.5]}))
    assert dataset.scan(["a"]).to_arrow().equals(pa.table({"a": [1.0, 2.0, 0.5]}))


@pytest.mark.parametrize("in_runs", [False, True])
def test_an_extension_type_is_read_as_such_once_it_is_registered(
    store: colstash.Store, in_runs: bool
) -> None:
    class Metres(pa.ExtensionType):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__(pa.int64(), "test.metres")

        def __arrow_ext_serialize__(self) -> bytes:
            return b""

        @classmethod
        def __arrow_ext_deserialize__(cls, storage: pa.DataType, serialized: bytes) -> "Metres":
            return cls()

    def column(values: pa.Array) -> pa.Array:
        return pa.RunEndEncodedArray.from_arrays([3], values) if in_runs else values

    plain, metres = column(pa.array([1])), column(Metres().wrap_array(pa.array([1])))
    dataset = store.persist("table", pa.table({"x": metres}))
    assert dataset.to_arrow().schema.types == [plain.type]
    pa.register_extension_type(Metres())
    try:
        assert dataset.to_arrow().schema.types == [metres.type]
    finally:
        pa.unregister_extension_type("test.metres")
