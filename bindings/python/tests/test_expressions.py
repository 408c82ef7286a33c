"""A pyarrow expression as a filter gives the rows that `Table.filter` gives."""

import math
import multiprocessing
import operator
import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow.compute import field

import colstash
import mixed_table
from colstash._fingerprint import fingerprint
from colstash._pushdown import evaluation, expression_tree

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
NUMBERS = pa.table({"n": range(3000), "half": [n / 2 for n in range(3000)], "s": ["a", "b"] * 1500})
IS_ODD = pc.bit_wise_and(field("n"), 1) == 1  # The core has no such test.


def random_test(rng):
    path, pool = rng.choice(list(mixed_table.PATHS.items()))
    column = field(*path)
    choice = rng.random()
    if choice < 0.5:
        sides = [column, pc.scalar(mixed_table.values(rng, pool, 1)[0])]
        return rng.choice(COMPARISONS)(*rng.sample(sides, 2))
    if choice < 0.7:
        members = mixed_table.values(rng, pool, rng.randrange(4))
        members = pa.concat_arrays([members, pa.nulls(rng.randrange(2), members.type)])
        return pc.is_in(column, value_set=members, skip_nulls=rng.random() < 0.3)
    if choice < 0.8:
        column = rng.choice([column, column, field("record"), field("list"), field("f32")])
        tests = [column.is_null(), column.is_valid(), column.is_nan(), column.is_null(True)]
        return rng.choice(tests)
    if choice < 0.92:
        function = rng.choice([pc.starts_with, pc.ends_with, pc.match_substring, pc.match_like])
        text = field(*rng.choice(mixed_table.TEXT_PATHS))
        return function(text, rng.choice(mixed_table.PATTERNS), ignore_case=rng.random() < 0.1)
    return rng.choice(
        [
            field("bool"),
            pc.scalar(rng.random() < 0.5),
            column == pa.scalar(None, mixed_table.POOLS[pool].type),
            field("i8") < field("u8"),
            field("d4").cast(pa.float64()) > 0.06,
            pc.hour(field("zoned_us")) == 1,
            pc.list_value_length(field("list")) > 0,
        ]
    )


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return random_test(rng)
    if rng.random() < 0.3:
        return ~random_expression(rng, depth - 1)
    join = rng.choice([operator.and_, operator.and_, operator.or_, operator.or_, pc.and_, pc.xor])
    return join(random_expression(rng, depth - 1), random_expression(rng, depth - 1))


def test_random_expressions_give_the_rows_that_pyarrow_gives(store, seed):
    rng = random.Random(seed)
    table = mixed_table.make(rng)
    dataset = mixed_table.stash(store, table)
    # pyarrow cannot filter a table that has views.
    plain = table.drop_columns("view").append_column("view", table["view"].cast(pa.string()))
    compared = all_in_core = 0
    for _ in range(1000):
        expression = random_expression(rng, rng.randrange(4))
        try:
            expected = plain.filter(expression)["id"].to_pylist()
        except pa.ArrowException:
            continue
        scan = dataset.scan(["id"], expression)
        assert scan.to_arrow()["id"].to_pylist() == expected, expression
        all_in_core += scan.stats()["rows"] == len(expected)
        assert scan.count() == len(expected), expression
        compared += 1
    assert compared > 600
    assert all_in_core > compared / 2


def test_every_type_comes_through_a_filter_that_pyarrow_runs(store, seed):
    table = mixed_table.make(random.Random(seed)).drop_columns(["f32", "f64", "record"])
    table = table.append_column(
        "views", pa.array([["a" * 20]] * len(table), pa.list_(pa.string_view()))
    )
    scan = mixed_table.stash(store, table).scan(filter=pc.bit_wise_and(field("id"), 6) == 2)
    expected = pa.concat_tables(table.slice(start, 2) for start in range(2, len(table), 8))
    assert scan.schema == table.schema
    assert scan.to_arrow().equals(expected)
    assert pa.table(scan).equals(expected)


def test_the_core_runs_its_share_and_pyarrow_reads_only_what_it_needs(store, monkeypatch):
    seen = set()
    evaluate = evaluation.evaluate

    def spy(expression, batch, schema):
        seen.update(batch.schema.names)
        return evaluate(expression, batch, schema)

    monkeypatch.setattr(evaluation, "evaluate", spy)
    scan = mixed_table.stash(store, NUMBERS).scan(["s"], (field("half") < 5) & IS_ODD)
    assert scan.to_arrow().to_pydict() == {"s": ["b"] * 5}
    assert scan.stats() == {"chunks_read": 1, "chunks_skipped": 2, "rows": 10}
    assert seen == {"n"}


@pytest.mark.parametrize("expression", [IS_ODD, field("s") == "b", field(2) == "b"], ids=str)
def test_limits_partitions_and_batches_apply_to_the_rows_that_pass(store, expression):
    numbers = mixed_table.stash(store, NUMBERS)
    scan = numbers.scan(["n"], expression, partitions=[2, 0], limit=502)
    expected = [*range(2001, 3000, 2), 1, 3]
    assert scan.to_arrow()["n"].to_pylist() == expected
    assert pa.table(scan)["n"].to_pylist() == expected
    assert scan.head(3)["n"].to_pylist() == expected[:3]
    assert max(len(batch) for batch in scan.batches(7)) <= 7
    assert (scan.count(), scan.sum("n"), scan.min("n")) == (502, sum(expected), 1)
    assert numbers.scan([], expression).to_arrow().num_rows == 1500
    assert numbers.scan(filter=expression, limit=0).count() == 0
    assert list(scan.to_pandas().index) == list(range(502))


def test_aggregates_keep_the_rules_of_the_core(store, seed):
    table = mixed_table.make(random.Random(seed))
    dataset = mixed_table.stash(store, table)
    in_pyarrow, in_core = pc.negate(field("id")) > -700, [("id", "<", 700)]
    for path, pool in mixed_table.PATHS.items():
        functions = (
            ["min", "max", "sum"] if pool[0] in "iuf" or pool[1:].isdigit() else ["min", "max"]
        )
        for function in functions if pool != "utc_ms" else ["min", "max"]:
            aggregate = getattr(dataset, function)
            assert repr(aggregate(path, in_pyarrow)) == repr(aggregate(path, in_core)), path
    assert dataset.sum("i8", pc.negate(field("id")) > 0) is None
    with pytest.raises(colstash.TypeMismatchError, match="text"):
        dataset.sum("text", pc.negate(field("id")) > 0)


def test_aggregates_are_exact_over_many_batches(store):
    rows = 3_000_000
    table = pa.table(
        {"n": pa.arange(0, rows), "big": pa.repeat(pa.scalar(10**35, pa.decimal128(38, 1)), rows)}
    )
    dataset = store.persist("long", table)
    assert dataset.sum("n", IS_ODD) == (rows // 2) ** 2
    assert dataset.sum("big", IS_ODD) == rows // 2 * 10**35
    assert (dataset.min("n", IS_ODD), dataset.max("n", IS_ODD)) == (1, rows - 1)


def test_nan_is_unordered_as_in_pyarrow(store):
    dataset = store.persist("floats", {"x": [1.0, math.nan, None]})
    assert dataset.count(field("x") > 0) == 1
    assert dataset.count([("x", ">", 0)]) == 2
    assert dataset.count(~(field("x") > 0)) == 1
    assert dataset.count(pc.equal(field("x"), math.nan)) == 0


def test_a_scan_goes_to_a_worker_process(store):
    scan = mixed_table.stash(store, NUMBERS).scan(["n"], IS_ODD & (field("n") < 9))
    assert "bit_wise_and" in repr(scan)
    assert pickle.loads(pickle.dumps(scan)).sum("n") == 16
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(colstash.Scan.to_arrow, scan).result()["n"].to_pylist() == [1, 3, 5, 7]


def test_the_expression_of_a_scan_counts_in_a_fingerprint(store):
    numbers = store.persist("numbers", NUMBERS)

    def of(expression):
        scan = numbers.scan(["n"], expression)
        return fingerprint(lambda: scan)

    members = list(range(1000))
    changed = [*members[:500], -1, *members[501:]]
    assert of(field("n").isin(members)) == of(field("n").isin(members))
    assert of(field("n").isin(members)) != of(field("n").isin(changed))
    assert of(IS_ODD) != of(~IS_ODD)


def test_a_computed_dataset_is_not_touched_until_it_is_read(store):
    computed = []
    dataset = store.dataset("lazy", 2, lambda at: computed.append(at) or {"n": [at]})
    scan = dataset.scan(filter=IS_ODD)
    assert computed == []
    assert scan.to_arrow().to_pydict() == {"n": [1]}


def test_errors_are_raised_as_they_were(store):
    def compute(partition):
        if partition == 1:
            raise ZeroDivisionError("in partition one")
        return NUMBERS

    scan = store.dataset("failing", 2, compute, schema=NUMBERS.schema).scan(filter=IS_ODD)
    for read in (scan.to_arrow, scan.count, lambda: scan.sum("n")):
        with pytest.raises(ZeroDivisionError):
            read()
    with pytest.raises(Exception, match="in partition one"):
        pa.table(scan)
    with pytest.raises(pa.ArrowInvalid, match="divide by zero"):
        store.persist("numbers", NUMBERS).count(pc.divide(pc.scalar(1), field("n")) == 1)


@pytest.mark.parametrize(
    ("expression", "error", "words"),
    [
        (field("nope") == 1, colstash.NotFoundError, "nope"),
        (field("n", "deeper") == 1, colstash.NotFoundError, "deeper"),
        (field("n") == "text", colstash.TypeMismatchError, "int64, string"),
        (field("n") + 1, colstash.TypeMismatchError, "bool"),
    ],
)
def test_a_bad_expression_is_refused_where_it_is_written(store, expression, error, words):
    with pytest.raises(error, match=words):
        store.persist("numbers", NUMBERS).scan(filter=expression)


def test_long_chains_run_in_the_core_and_an_absurd_depth_is_refused(store):
    numbers = store.persist("numbers", NUMBERS)
    scan = numbers.scan(filter=reduce(operator.or_, (field("n") == n for n in range(1500))))
    assert len(scan.to_arrow()) == scan.stats()["rows"] == 1500
    nested = reduce(lambda e, n: (e | (field("n") == n)) & (field("n") > 9), range(200), IS_ODD)
    assert numbers.count(nested) == len(NUMBERS.filter(nested))
    with pytest.raises(colstash.LimitExceededError, match="deep"):
        numbers.count(reduce(lambda e, _: ~e, range(100_000), IS_ODD))
    with pytest.raises(colstash.LimitExceededError, match="deep"):
        numbers.count(reduce(lambda e, _: ~e, range(6000), field(0) > 1))


@pytest.mark.parametrize("step", ["serialize", "parse", "build"])
def test_pyarrow_runs_an_expression_that_cannot_be_taken_apart(store, monkeypatch, step):
    monkeypatch.setattr(expression_tree, step, lambda _: None)
    scan = store.persist("numbers", NUMBERS).scan(["s"], IS_ODD & (field("half") < 2))
    assert scan.to_arrow().to_pydict() == {"s": ["b", "b"]}


def test_a_deep_expression_runs_on_a_thread_with_a_small_stack(store):
    either = reduce(operator.or_, (field("n") == n for n in range(4900)), IS_ODD)
    assert (
        store.persist("numbers", NUMBERS).scan(filter=either).to_polars().collect().height == 3000
    )


@pytest.mark.parametrize("test", [pc.starts_with, pc.ends_with, pc.match_substring])
def test_a_pattern_of_bytes_need_not_be_text(store, test):
    table = pa.table({"image": [b"\xff\xd8", b"b", None]})
    assert store.persist("images", table).count(test(field("image"), b"\xff\xd8")) == 1


def test_an_expression_in_a_list_is_told_to_stand_alone(store):
    with pytest.raises(colstash.InvalidArgumentError, match="by itself"):
        store.persist("numbers", NUMBERS).count([IS_ODD])
