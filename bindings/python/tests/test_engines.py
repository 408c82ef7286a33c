"""DuckDB and Polars give the answers that they give on a plain Arrow table."""

import datetime as dt
import operator
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from zoneinfo import ZoneInfo

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from polars.testing import assert_frame_equal

import colstash
import mixed_table
from colstash._engines import duckdb_table

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
NUMBERS = pa.table({"n": range(3000), "half": [n / 2 for n in range(3000)], "s": ["a", "b"] * 1500})
needs_sources = pytest.mark.skipif(duckdb_table._source_class() is None, reason="DuckDB 1")


@pytest.fixture
def connection():
    with duckdb.connect() as opened:
        opened.execute("set TimeZone = 'Asia/Kolkata'")
        yield opened


@pytest.fixture(params=["source", "dataset"])
def route(request, monkeypatch):
    """Through DuckDB's private protocol, and as if it had none."""
    if request.param == "dataset":
        monkeypatch.setattr(duckdb_table, "_source_class", lambda: None)
    return request.param


def in_duckdb(source):
    with duckdb.connect() as connection:
        return source.to_duckdb(connection).to_arrow_table().to_pydict()


def in_polars(source):
    return source.to_polars().collect().to_dict(as_series=False)


each_engine = pytest.mark.parametrize("read", [in_duckdb, in_polars])


def sql_literal(scalar):
    kind = scalar.type
    if pa.types.is_binary(kind):
        return "'" + "".join(f"\\x{byte:02x}" for byte in scalar.as_py()) + "'::blob"
    if pa.types.is_duration(kind):
        return f"interval ({scalar.value}) millisecond"
    if pa.types.is_floating(kind):
        return f"'{scalar.as_py()}'::{'float' if kind == pa.float32() else 'double'}"
    text = scalar.cast(pa.string()).as_py()
    return text if pa.types.is_integer(kind) or pa.types.is_decimal(kind) else f"'{text}'"


def random_sql(rng, depth):
    if depth and rng.random() < 0.7:
        one, other = random_sql(rng, depth - 1), random_sql(rng, depth - 1)
        return rng.choice([f"({one} and {other})", f"({one} or {other})", f"(not {one})"])
    path, pool = rng.choice(list(mixed_table.PATHS.items()))
    column = ".".join(f'"{name}"' for name in path)
    a, b, c = map(sql_literal, mixed_table.values(rng, pool, 3))
    op, no = rng.choice(["=", "<>", "<", "<=", ">", ">="]), rng.choice(["", "not"])
    tests = [
        *[f"{column} {op} {a}"] * 5,
        f"{a} {op} {column}",
        f"{column} {no} between {a} and {b}",
        f"{column} {no} in ({a}, {b}, {c})",
        f"{column} {no} in ({a}, {rng.choice([b, 'null'])})",
        f"{rng.choice([column, column, 'record', 'list'])} is {no} null",
        f"{column} is {no} distinct from {a}",
        f"text {no} like '{rng.choice(mixed_table.PATTERNS)}'",
        f"{rng.choice(['day', 'wall_us', 'zoned_us'])} {op} '{rng.choice(['', '-'])}infinity'",
    ]
    return f"({rng.choice(tests)})"


def bits(table):
    """What it holds, in a form where NaN equals itself and nanoseconds count."""
    times = [pa.types.is_timestamp(kind) or pa.types.is_time64(kind) for kind in table.schema.types]
    columns = (
        c.cast(pa.int64()) if is_time else c
        for c, is_time in zip(table.columns, times, strict=True)
    )
    return repr([column.to_pylist() for column in columns])


def table_for_duckdb(rng):
    """DuckDB cannot filter a pyarrow dataset that has views."""
    table = mixed_table.make(rng)
    if duckdb_table._source_class() is None:
        return table.set_column(table.column_names.index("view"), "view", table["text"])
    return table


def test_random_queries_in_duckdb(store, seed, connection, route):
    rng = random.Random(seed)
    table = table_for_duckdb(rng)
    scan = mixed_table.stash(store, table).scan()
    connection.register("plain", table)
    connection.register("stashed", scan.to_duckdb(connection))
    assert connection.table("stashed").types == connection.table("plain").types
    compared = narrowed = 0
    for _ in range(400 if route == "source" else 150):
        columns = ", ".join(f'"{name}"' for name in rng.sample(table.column_names, 3))
        query = f"select {columns} from TABLE where {random_sql(rng, rng.randrange(3))} order by id"
        try:
            expected = connection.sql(query.replace("TABLE", "plain")).to_arrow_table()
        except (duckdb.Error, pa.ArrowException, OSError):
            continue
        found = connection.sql(query.replace("TABLE", "stashed")).to_arrow_table()
        assert found.schema == expected.schema, query
        assert bits(found) == bits(expected), query
        compared += 1
        narrowed += scan.stats()["rows"] < len(table)
    assert compared > 100
    assert narrowed > compared / 4


def test_duckdb_groups_and_joins_every_type(store, seed, connection):
    table = table_for_duckdb(random.Random(seed))
    connection.register("plain", table)
    connection.register("stashed", mixed_table.stash(store, table).to_duckdb(connection))
    for name in table.column_names:
        query = f"""
            select count(*), min(a.id), sum(b.d15), max(b.text)
            from TABLE a join TABLE b on a."{name}" = b."{name}" where a.id < 20 and b.id > 900
            group by a."{name}" order by all"""
        expected = connection.sql(query.replace("TABLE", "plain")).fetchall()
        assert connection.sql(query.replace("TABLE", "stashed")).fetchall() == expected, name


def polars_literal(rng, scalars):
    """Typed, or as a Python value whose type Polars chooses."""
    series = pl.Series(scalars)
    return pl.lit(series[0], series.dtype) if rng.random() < 0.4 else pl.lit(series[0])


def random_predicate(rng, depth):
    if depth and rng.random() < 0.7:
        one, other = random_predicate(rng, depth - 1), random_predicate(rng, depth - 1)
        return rng.choice([one & other, one & other, one | other, one | other, ~one, one ^ other])

    def column_at(path):
        column = pl.col(path[0])
        for name in path[1:]:
            column = column.struct.field(name)
        return column

    path, pool = rng.choice(list(mixed_table.PATHS.items()))
    column, text = column_at(path), column_at(rng.choice(mixed_table.TEXT_PATHS)).str
    a, b = (polars_literal(rng, mixed_table.values(rng, pool, 1)) for _ in range(2))
    members = mixed_table.values(rng, pool, rng.randrange(4))
    members = pl.Series(pa.concat_arrays([members, pa.nulls(rng.random() < 0.2, members.type)]))
    op, pattern = rng.choice(COMPARISONS), rng.choice(mixed_table.PATTERNS)
    return rng.choice(
        [
            *[op(column, a)] * 5,
            op(a, column),
            column.is_between(a, b, rng.choice(["both", "left", "right", "none"])),
            *[column.is_in(members.implode(), nulls_equal=rng.random() < 0.2)] * 2,
            rng.choice([column.is_null(), column.is_not_null(), pl.col("record").is_null()]),
            rng.choice([text.starts_with(pattern), text.ends_with(pattern)]),
            text.contains(pattern, literal=rng.random() < 0.5),
            op(pl.col(rng.choice(["d15", "d30", "i64"])), rng.choice([0.05, 0.0, 2.0**53, -1.0])),
            rng.choice([pl.col("bool"), pl.col("f32").is_nan(), column.eq_missing(a)]),
        ]
    )


def test_random_queries_in_polars(store, seed):
    rng = random.Random(seed)
    table = mixed_table.make(rng)
    scan = mixed_table.stash(store, table).scan()
    plain, stashed = pl.DataFrame(table).lazy(), scan.to_polars()
    assert_frame_equal(stashed.collect(), plain.collect(), check_exact=True)
    compared = narrowed = 0
    for _ in range(700):
        predicate = random_predicate(rng, rng.randrange(3))
        columns = rng.sample(table.column_names, 3)
        limit = rng.choice([None] * 9 + [700])
        queries = [
            (frame if limit is None else frame.head(limit)).filter(predicate).select(columns)
            for frame in (plain, stashed)
        ]
        try:
            expected = queries[0].collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
        found = queries[1].collect()
        assert found.schema == expected.schema, predicate
        assert found.equals(expected), predicate
        compared += 1
        narrowed += limit is None and scan.stats()["rows"] < len(table)
    assert compared > 400
    assert narrowed > compared / 3


def test_filters_and_columns_reach_the_core_from_duckdb(store, connection, route, opened):
    scan = mixed_table.stash(store, NUMBERS).scan()
    numbers = scan.to_duckdb(connection)
    assert numbers.filter("n < 5 or n = 9").select("s").fetchall() == [(s,) for s in "ababab"]
    assert scan.stats() == {"chunks_read": 1, "chunks_skipped": 2, "rows": 6}
    assert opened[-1] in (["s"], ["n", "s"])  # DuckDB 1 also asks for what it filters by.


@needs_sources
def test_duckdb_keeps_a_filter_only_while_a_somewhat_larger_table_is_joined(store, connection):
    few = store.persist("few", NUMBERS).scan()
    connection.register("few", few.to_duckdb(connection))
    connection.register("more", store.persist("more", {"n": range(9000)}).to_duckdb(connection))
    for tables, decoded in [("few", 5), ("few semi join more using (n)", 3000), ("few", 5)]:
        assert connection.execute(f"select count(s) from {tables} where half < 2.5").fetchone() == (
            5,
        )
        assert few.stats()["rows"] == decoded


def test_filters_columns_and_limits_reach_the_core_from_polars(store, opened):
    scan = mixed_table.stash(store, NUMBERS).scan()
    numbers = scan.to_polars()
    few = numbers.filter(pl.col("n") < 6, pl.col("n") % 2 == 1).select("s")
    assert few.collect()["s"].to_list() == ["b"] * 3
    assert scan.stats() == {"chunks_read": 1, "chunks_skipped": 2, "rows": 6}
    assert sorted(opened[-1]) == ["n", "s"]
    assert numbers.head(4).filter(pl.col("n") > 1).collect()["n"].to_list() == [2, 3]
    assert scan.stats()["rows"] == 4
    assert numbers.select(pl.len()).collect().item() == 3000
    assert numbers.filter(pl.col("n") < 0).collect().schema == numbers.collect_schema()


@pytest.fixture
def opened(monkeypatch):
    """The columns of each pass, in the order that they were opened."""
    passes = []
    export = colstash.Scan._export

    def spy(scan, *arguments, **options):
        passes.append(scan.schema.names)
        return export(scan, *arguments, **options)

    monkeypatch.setattr(colstash.Scan, "_export", spy)
    return passes


@pytest.mark.parametrize(
    "predicate",
    [
        pl.col("price").is_between(0.05, 0.07),
        pl.col("price").is_between(Decimal("0.05"), Decimal("0.07")),
        pl.col("day").is_in([dt.date(2024, 1, day) for day in (6, 7, 8)]),
        pl.col("name").str.contains("x") & (pl.col("price") < 1),
    ],
    ids=str,
)
def test_usual_predicates_of_polars_reach_the_core(store, predicate):
    table = {
        "price": [Decimal(n) / 100 for n in range(20)],
        "day": [dt.date(2024, 1, 1 + n) for n in range(20)],
        "name": ["-x-" if 5 <= n <= 7 else "-" for n in range(20)],
    }
    scan = store.persist("sales", table).scan()
    assert len(scan.to_polars().filter(predicate).collect()) == scan.stats()["rows"] == 3


@needs_sources
def test_duckdb_knows_the_row_count(store, connection):
    numbers = store.persist("numbers", NUMBERS)
    assert "3,000" in numbers.to_duckdb(connection).explain()
    assert "1,500" in numbers.scan(filter=[("s", "==", "a")]).to_duckdb(connection).explain()


@needs_sources
def test_duckdb_gets_dictionaries_and_narrow_decimals(store):
    prices = pa.array([Decimal("1.25")] * 3000, pa.decimal128(15, 2))
    scan = store.persist("numbers", NUMBERS.append_column("price", prices)).scan(["s", "price"])
    given = pa.table(duckdb_table._source_class()(scan)).schema.types
    assert given == [pa.dictionary(pa.int32(), pa.string()), pa.decimal64(15, 2)]


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["s", "n"], "filter": [("half", ">", 100)]},
        {"filter": pc.bit_wise_and(pc.field("n"), 1) == 1, "columns": ["n", "s"]},
        {"filter": pc.field("half") > 100, "limit": 1200},
        {"partitions": [2, 0]},
        {"limit": 1100},
        {"dictionaries": True},
    ],
    ids=str,
)
def test_an_engine_filters_the_rows_of_a_scan(store, connection, route, options):
    scan = mixed_table.stash(store, NUMBERS).scan(**options)
    table = scan.to_arrow()
    expected = [(n,) for n in table["n"].to_pylist() if n > 900 and n % 2]
    assert (
        scan.to_duckdb(connection).filter("n > 900 and s = 'b'").select("n").fetchall() == expected
    )
    frame = scan.to_polars()
    assert (
        frame.filter(pl.col("n") > 900, pl.col("s") == "b").select("n").collect().rows() == expected
    )
    assert_frame_equal(frame.head(1150).collect(), pl.DataFrame(table).head(1150))


def test_names_are_never_mistaken_for_paths(store, connection, route):
    rows = [{"a": {"b": n, "c": {"d": n}}, "a.b": -n, "": n} for n in range(2000)]
    dataset = store.persist("names", rows)
    assert dataset.to_duckdb(connection).filter('"a.b" = -1 or a.b = 2').count("*").fetchall() == [
        (2,)
    ]
    assert len(dataset.to_polars().filter(pl.col("a.b") > -5).collect()) == 5
    for columns in ([("a", "b"), ("a", "c")], [("a", "b"), "a.c"]):
        scan = dataset.scan(columns)
        relation = scan.to_duckdb(connection).filter('"a.b" > 1997 and "a.c".d < 1999')
        assert relation.fetchall() == [(1998, {"d": 1998})]
        assert scan.to_polars().filter(pl.col("a.b") > 1998).collect().rows() == [
            (1999, {"d": 1999})
        ]


@needs_sources
def test_duckdb_reads_columns_that_share_a_name(store, connection):
    table = pa.table([pa.arange(0, 2000), pa.arange(1, 2001)], names=["x", "x"])
    relation = store.persist("twins", table).to_duckdb(connection)
    assert relation.filter("x_1 = 5").select("x").fetchall() == [(4,)]


def test_a_relation_is_found_by_its_variable_on_the_default_connection(store):
    numbers = store.persist("numbers", NUMBERS).to_duckdb()  # noqa: F841
    assert duckdb.sql("select count(*) from numbers where n > 0").fetchall() == [(2999,)]


def test_repeats_self_joins_and_threads_keep_to_the_budget(tmp_path, connection, route):
    rows, limit = 600_000, 4 << 20
    table = pa.table({"n": pa.arange(0, rows), "noise": pc.random(rows, initializer=1)})
    with colstash.Store(limit, spill_dir=tmp_path, threads=2) as store:
        dataset = store.persist("big", table)
        assert dataset.nbytes > limit
        frame = dataset.to_polars()

        def query(low):
            with connection.cursor() as cursor:
                cursor.register("big", dataset.to_duckdb(cursor))
                join = f"from big a join big b using (n) where a.n >= {low} and b.noise >= 0"
                counts = [cursor.sql(f"select count(*) {join}").fetchall()[0][0] for _ in range(2)]
                cursor.sql("from big limit 1").fetchall()
            joined = frame.filter(pl.col("n") >= low).join(frame, on="n")
            return [*counts, joined.select(pl.col("noise").count()).collect().item()]

        lows = [0, 100_000, 300_000, 599_999]
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(query, lows)) == [[rows - low] * 3 for low in lows]
        assert store.stats()["pins"] == 0
        assert store.stats()["memory_used"] <= limit


@each_engine
def test_the_exception_of_a_compute_function_reaches_the_user(store, route, read):
    def compute(partition):
        if partition == 2:
            raise ZeroDivisionError("in partition two")
        return NUMBERS

    with pytest.raises(Exception, match="in partition two"):
        read(store.dataset("failing", 3, compute, schema=NUMBERS.schema))


@each_engine
def test_a_damaged_file_is_an_error(store, tmp_path, route, read):
    noise = pa.table({"noise": pc.random(300_000, initializer=1)})
    mixed_table.stash(store, noise).save(tmp_path / "saved")
    file = max((tmp_path / "saved").rglob("*"), key=lambda path: (path.stat().st_size, path))
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged)
    with pytest.raises(Exception, match="checksum"):
        read(store.load(tmp_path / "saved", name="loaded"))


def test_a_closed_store_is_an_error(store, connection, route):
    numbers = store.persist("numbers", NUMBERS)
    relation, frame = numbers.to_duckdb(connection), numbers.to_polars()
    store.close()
    for read in (relation.fetchall, frame.collect, numbers.to_duckdb, numbers.to_polars):
        with pytest.raises(Exception, match="closed"):
            read()


@each_engine
def test_partitions_of_narrower_types_are_widened(store, read):
    parts = [{"x": [1], "d": [Decimal("1.5")]}, {"x": [0.5], "d": [Decimal("10.25")], "s": ["a"]}]
    expected = {"x": [1.0, 0.5], "d": [Decimal("1.5"), Decimal("10.25")], "s": [None, "a"]}
    assert read(store.dataset("widening", 2, parts.__getitem__)) == expected


def test_a_limit_computes_only_the_partitions_that_it_needs(store, connection):
    computed = set()

    def compute(partition):
        computed.add(partition)
        return NUMBERS

    dataset = store.dataset("lazy", 500, compute, schema=NUMBERS.schema)
    assert len(dataset.to_polars().head(3).collect()) == 3
    assert len(dataset.to_duckdb(connection).limit(3).fetchall()) == 3
    assert len(computed) < 100


def test_neither_engine_is_imported_with_the_package(run_python):
    done = run_python("import colstash, sys; print({'duckdb', 'polars'} & set(sys.modules))")
    assert done.stdout == "set()\n"


def arrow_types(store, data, read_plain):
    """Each of Arrow's integration files whose types an engine has, and what it makes of that."""
    pairs = []
    for path in sorted((data / "arrow-gold").glob("*.stream")):
        table = pa.ipc.open_stream(path).read_all()
        with suppress(duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            pairs.append((store.persist(path.stem, table), read_plain(table)))
    assert len(pairs) >= 20
    return pairs


@needs_sources
def test_duckdb_reads_every_type_as_from_a_plain_table(store, data):
    def read(source):
        with duckdb.connect(config={"threads": 1}) as connection:
            is_plain = isinstance(source, pa.Table)
            relation = connection.from_arrow(source) if is_plain else source.to_duckdb(connection)
            return str(relation.types), relation.select("columns(*)::varchar").fetchall()

    for dataset, rows in arrow_types(store, data, read):
        assert read(dataset) == rows, dataset.name


def test_polars_reads_every_type_as_from_a_plain_table(store, data):
    for dataset, frame in arrow_types(store, data, pl.DataFrame):
        found = dataset.to_polars().collect()
        assert found.schema == frame.schema, dataset.name
        assert found.equals(frame), dataset.name


@pytest.mark.parametrize("later", [{"x": [0.5]}, {"x": [3], "y": ["new"]}])
def test_some_partitions_keep_their_types_when_the_others_widen_the_dataset(store, later):
    dataset = store.dataset("widening", 2, [{"x": [1, 2]}, later].__getitem__)
    first = dataset.scan(partitions=[0])
    relation, frame = first.to_duckdb(), first.to_polars()
    assert dataset.count() == 3
    assert relation.filter("x > 1").to_arrow_table() == pa.table({"x": [2]})
    assert_frame_equal(frame.collect(), pl.DataFrame({"x": [1, 2]}))


def test_polars_refuses_a_filter_that_it_would_on_its_own_frame_though_no_row_passes(store):
    times = pa.table({"at": pa.array([0], pa.timestamp("us", "UTC"))})
    later = pl.col("at") > dt.datetime(2020, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    for frame in (pl.DataFrame(times).lazy(), store.persist("times", times).to_polars()):
        with pytest.raises(pl.exceptions.SchemaError):
            frame.filter(later).collect()


def test_pyarrow_can_group_by_a_column_that_stayed_a_dictionary(store):
    parts = [{"s": ["a", "b"] * 500}, {"s": ["c", "b"] * 500}]
    table = store.dataset("text", 2, parts.__getitem__).scan(dictionaries=True).to_arrow()
    assert pa.types.is_dictionary(table["s"].type)
    counts = table.group_by("s").aggregate([([], "count_all")]).to_pydict()
    assert dict(zip(*counts.values(), strict=True)) == {"a": 500, "b": 1000, "c": 500}
