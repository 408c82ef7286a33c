"""What people type first: `len`, `columns`, `mean`, and a dataset alone in a cell."""

from decimal import Decimal
from fractions import Fraction
from html.parser import HTMLParser

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash

# The core cannot run it, so pyarrow does.
EVERY_ROW = pc.bit_wise_and(pc.field("n"), 0) == 0


@pytest.fixture
def lazy(store):
    def compute(part):
        return {"n": range(10 * part, 10 * part + 10)}

    return store.dataset("lazy", 8, compute, schema={"n": pa.int64()})


@pytest.mark.parametrize("file", ["files/birdstrikes.csv", "tables/birdstrikes.parquet"])
def test_the_example(run_python, repository, data, file):
    result = run_python((repository / "examples" / "notebook.py").read_text(), str(data / file))
    strikes = pd.read_csv(data / "files" / "birdstrikes.csv", parse_dates=["Flight Date"])
    damaging = strikes[strikes["Cost Total $"] > 0]
    at_night = damaging[damaging["Time of day"] == "Night"]["Cost Total $"]
    phases = damaging["Phase of flight"].value_counts()
    years = strikes["Flight Date"].dt.year
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "10000 strikes in 14 columns",
        f"{len(at_night)} of the {len(damaging)} that cost anything were at night",
        f"Those cost ${at_night.mean():,.0f} on average",
        f"Most often: {phases.idxmax()} {phases.max()}",
        f"From {years.min()} to {years.max()}, at most {years.value_counts().max()} a year",
    ]


def test_len_and_columns(lazy):
    assert (lazy.columns, lazy.stats()["computations"]) == (["n"], 0)
    assert (len(lazy), len(lazy.scan(filter=[("n", "<", 3)]))) == (80, 3)


def test_a_dataset_is_true_and_is_not_counted_for_that(store, lazy):
    assert all([lazy, lazy.scan(), lazy.scan(limit=0), store.persist("empty", [])])
    assert lazy.stats()["computations"] == 0


@pytest.mark.parametrize("kind", [colstash.Dataset, colstash.Scan])
def test_libraries_do_not_take_its_length(store, lazy, monkeypatch, kind):
    counted = []
    monkeypatch.setattr(kind, "__len__", lambda self: counted.append(self) or 80)
    rows = lazy if kind is colstash.Dataset else lazy.scan()
    assert np.asarray(rows).shape == ()
    assert not pd.api.types.is_list_like(rows)
    assert lazy.stats()["computations"] == 0
    assert pa.table(rows).num_rows == pl.DataFrame(rows).height == 80
    assert pa.RecordBatchReader.from_stream(rows).read_all().num_rows == 80
    assert pd.DataFrame.from_arrow(rows).shape == (80, 1)
    assert duckdb.sql("select count(n) from rows").fetchall() == [(80,)]
    assert store.persist("once", rows).count() == 80
    assert store.persist("twice", [rows, rows]).count() == 160
    assert counted == []


@pytest.mark.parametrize("filter", [None, EVERY_ROW], ids=["core", "pyarrow"])
@pytest.mark.parametrize(
    "values",
    [
        pa.array([2**63 - 1, 2**63 - 1, None, -(2**63), -(2**63), 1]),
        pa.array([2**64 - 1, 2**64 - 2, 5], pa.uint64()),
        pa.array([2**62 + 512, 2**62 + 512, 2**62 + 513]),
        pa.array([Decimal("9" * 36 + ".01"), Decimal("-" + "9" * 36), Decimal("0.1")]),
        pa.array([Decimal("-0.01"), Decimal("0.00"), Decimal("0.00")]),
        pa.array([0.5, None, 2.0], pa.float32()),
        pa.array([True, False, None, True]),
        pa.array([3, None, 3, 4]).dictionary_encode(),
    ],
    ids=lambda values: str(values.type),
)
def test_a_mean_is_the_nearest_float(store, values, filter):
    rows = store.persist("rows", pa.table({"x": values, "n": range(len(values))}))
    present = [Fraction(value) for value in values.to_pylist() if value is not None]
    assert rows.mean("x", filter) == float(sum(present) / len(present))


@pytest.mark.parametrize("filter", [None, EVERY_ROW], ids=["core", "pyarrow"])
def test_a_mean_of_nothing_and_of_what_is_no_number(store, filter):
    rows = store.persist("rows", {"n": [1], "none": [None], "word": ["a"]})
    assert rows.mean("none", filter) is None
    assert rows.scan(filter=filter, limit=0).mean("n") is None
    with pytest.raises(colstash.TypeMismatchError, match=r"'word'.*no mean"):
        rows.mean("word", filter)


def test_a_mean_of_partitions_whose_types_widen(store):
    parts = [{"x": [1, 2]}, {"y": [0]}, {"x": [4.5]}]
    assert store.dataset("rows", 3, parts.__getitem__).mean("x") == 2.5


@pytest.mark.parametrize("make", [pd.Series, pl.Series])
def test_a_series_keeps_its_name(store, make):
    def columns(series, **options):
        return store.persist("series", series, replace=True, **options).columns

    named = make([1, 2]).rename("price")
    assert columns(named) == columns([named, named]) == ["price"]
    assert columns(named, schema={"price": pa.int8()}) == ["price"]
    assert columns(make([1, 2])) == columns(named, schema={"value": pa.int8()}) == ["value"]


def test_a_series_does_not_take_the_name_of_its_index(store):
    counts = pd.DataFrame({"a": [7, 7]}).groupby("a")["a"].count()
    assert store.persist("counts", counts).to_arrow().to_pydict() == {"value": [2], "a": [7]}


class Shown(HTMLParser):
    """What a browser would make of it."""

    def __init__(self, rows):
        super().__init__()
        self.rows, self.tags, self.runs = [], set(), []
        self.feed(rows._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_data(self, data):
        self.runs.append(data)
        if self.rows:
            self.rows[-1][-1] += data


def test_a_table_of_the_first_rows_computes_one_partition(store):
    rows = store.dataset("rows", 8, lambda part: {"n": range(1000), "word": ["a", None] * 500})
    names, types, sizes, encodings, *body = Shown(rows).rows
    assert (names, types) == (["", "n", "word"], ["type", "int64", "string"])
    assert all(size.endswith("B") for size in sizes[1:])
    assert all(encodings)
    assert [row[1:] for row in body] == [[str(n), "null" if n % 2 else "a"] for n in range(5)]
    assert rows.stats()["computations"] == 1


def test_a_scan_shows_its_own_rows(lazy):
    assert Shown(lazy.scan(filter=[("n", ">", 17)], limit=2)).rows[4:] == [["0", "18"], ["1", "19"]]
    assert lazy.stats()["computations"] == 2


def test_the_bytes_of_a_column_are_for_all_its_blocks(store):
    noise = np.random.default_rng(1).integers(0, 2**64, 200_000, dtype=np.uint64)
    rows = store.dataset("rows", 6, lambda _: {"noise": noise, "zero": np.zeros_like(noise)})
    assert rows._native.column_sizes() == {}
    rows.count()
    sizes = rows._native.column_sizes()
    assert sizes["noise"][0] == pytest.approx(6 * noise.nbytes, rel=0.02)
    assert sizes["zero"][0] < 10_000


def test_text_stays_text(store):
    text = r"<b a='&amp;'>$1 and $2 \(x\)</b>"
    rows = store.persist(text, [{text: text, "inner": {text[:13]: 1}}])
    for each in (rows, rows.scan(filter=[(text, "==", text)])):
        shown = Shown(each)
        assert shown.rows[0][1] == shown.rows[4][1] == text
        assert "b" not in shown.tags
        assert all(len(run) == 1 for run in shown.runs if "$" in run or "\\" in run)


def test_awkward_tables_are_shown(store):
    ancient = pa.array([-(2**40)], pa.timestamp("s"))
    wide = {"ancient": ancient, "long": ["x\n" * 10_000], **{f"c{n}": [n] for n in range(98)}}
    shown = Shown(store.persist("wide", wide))
    assert shown.runs[-1] == "and 60 more columns"
    assert shown.rows[4][1]
    assert shown.rows[4][2] == "x\\n" * 29 + "x…"
    assert len(Shown(store.persist("empty", [])).rows) == 4


def test_a_dataset_that_is_gone_leaves_it_to_repr(lazy):
    scan = lazy.scan()
    lazy.unpersist()
    assert lazy._repr_html_() is scan._repr_html_() is None
