"""A scan of a scan means what the same steps would on a table."""

import pickle
import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash

TABLE = pa.table(
    {
        "n": range(300),
        "k": [None if n % 11 == 0 else n % 7 for n in range(300)],
        "word": [f"w{n % 13}" for n in range(300)],
    }
)
# Each filter, the column that it tests, and the same for pyarrow.
FILTERS = [
    ([("k", ">", 2)], "k", pc.field("k") > 2),
    (
        [("or", [("k", "is_null"), ("k", "==", 1)])],
        "k",
        pc.field("k").is_null() | (pc.field("k") == 1),
    ),
    ([("word", "ends_with", "1")], "word", pc.ends_with(pc.field("word"), "1")),
    ([("or", [])], "n", pc.scalar(False)),
    (pc.field("n") >= 40, "n", pc.field("n") >= 40),
    (pc.bit_wise_and(pc.field("n"), 1) == 0, "n", pc.bit_wise_and(pc.field("n"), 1) == 0),
]


@pytest.fixture(params=["persisted", "computed"])
def rows(store, request):
    if request.param == "persisted":
        return store.persist("rows", TABLE)
    return store.dataset("rows", 6, lambda part: TABLE.slice(50 * part, 50))


def test_random_chains_agree_with_pyarrow(rows, seed):
    generator = random.Random(seed)
    for _ in range(60):
        scan, table = rows, TABLE
        for _ in range(generator.randint(2, 4)):
            names = table.column_names
            usable = [each for each in FILTERS if each[1] in names]
            filter, _, same = generator.choice([*usable, *[(None, "", pc.scalar(True))] * 2])
            columns = generator.choice([None, generator.sample(names, max(len(names) - 1, 1))])
            limit = generator.choice([None, None, 0, 7, 60, 120, 1000])
            scan = scan.scan(columns, filter, limit=limit)
            table = table.filter(same).select(columns or names)[:limit]
        assert scan.to_arrow().to_pydict() == table.to_pydict(), scan
        assert (len(scan), scan.columns) == (table.num_rows, table.column_names)
        if "k" in table.column_names:
            assert scan.sum("k") == pc.sum(table["k"]).as_py()
            assert scan.mean("k") == pytest.approx(pc.mean(table["k"]).as_py())


def test_a_filter_after_a_limit_holds_in_engines_and_workers(rows):
    scan = rows.scan(limit=20).scan(["n"], [("k", "==", 3)])
    expected = [3, 10, 17]
    assert scan.to_polars().collect()["n"].to_list() == expected
    assert scan.to_duckdb().filter("n > 3").fetchall() == [(10,), (17,)]
    assert pickle.loads(pickle.dumps(scan)).to_arrow()["n"].to_pylist() == expected
    assert "limit 20" in repr(scan)


def test_a_filter_after_a_limit_computes_only_what_the_limit_reaches(store):
    rows = store.dataset("rows", 6, lambda part: TABLE.slice(50 * part, 50))
    scan = rows.scan(limit=60).scan(filter=[("n", ">", 57)])
    assert rows.stats()["computations"] == 0
    assert scan.to_arrow()["n"].to_pylist() == [58, 59]
    assert rows.stats()["computations"] == 2


def test_the_first_scan_is_left_as_it_was(rows):
    first = rows.scan(["n", "k"], [("n", "<", 10)])
    assert len(first.scan(["k"], [("k", "==", 1)], limit=1)) == 1
    assert first.to_arrow() == TABLE.select(["n", "k"])[:10]


@pytest.mark.parametrize(
    "arguments", [(["word"],), (None, [("word", "==", "w1")]), (None, pc.field("word") == "w1")]
)
def test_a_column_that_was_left_out_is_gone(rows, arguments):
    with pytest.raises(colstash.NotFoundError, match=r"no column .*word.*it has \['n'\]"):
        rows.scan(["n"]).scan(*arguments)


def test_a_field_keeps_its_meaning_beside_a_column_of_its_name(store):
    rows = store.persist("rows", [{"a": {"b": n}, "a.b": -n} for n in range(5)])
    field, whole = rows.scan([("a", "b")]), rows.scan(["a"])
    assert field.scan(["a.b"], [("a.b", ">", 3)]).to_arrow().to_pydict() == {"a.b": [4]}
    assert len(field.scan(filter=pc.bit_wise_and(pc.field("a.b"), 7) == 3)) == 1
    assert whole.scan(["a.b"], limit=2).to_arrow().to_pydict() == {"a.b": [0, 1]}
    assert len(rows.scan(["a.b"]).scan(filter=[("a.b", "<", 0)])) == 4


def test_a_position_among_chosen_columns_is_refused(rows):
    with pytest.raises(colstash.InvalidArgumentError, match="name them"):
        rows.scan(["k"]).scan(filter=pc.field(0) == 1)
