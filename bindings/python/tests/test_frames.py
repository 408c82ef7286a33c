"""Frames and series of pandas and Polars lose nothing on their way in."""

import datetime as dt
import io
import sys
import types
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import colstash

WAYS_IN: dict[str, Callable[[colstash.Store, Any], colstash.Dataset]] = {
    "whole": lambda store, frame: store.persist("frame", frame),
    "in a list": lambda store, frame: store.persist("frame", [frame]),
    "computed": lambda store, frame: store.dataset("frame", 1, lambda _: frame),
}


@pytest.fixture(params=WAYS_IN)
def cache(request: pytest.FixtureRequest, store: colstash.Store) -> Any:
    return lambda frame: WAYS_IN[request.param](store, frame)


def test_a_polars_frame_comes_back_to_polars(store: colstash.Store) -> None:
    frame = pl.DataFrame(
        {
            "text": ["short", None, "longer than twelve bytes"],
            "category": pl.Series(["a", "b", None], dtype=pl.Categorical),
            "enum": pl.Series(["lo", None, "hi"], dtype=pl.Enum(["hi", "lo", "unused"])),
            "nothing": [None, None, None],
            "money": [Decimal("1.50"), None, Decimal("-2.25")],
            "list": [[1], None, []],
            "array": pl.Series([[1, 2], None, [3, None]], dtype=pl.Array(pl.Int16, 2)),
            "record": [{"a": "x"}, None, {"a": None}],
            "when": [dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc), None, None],
            "clock": [dt.time(1, 2, 3), None, dt.time()],
        }
    )
    frame = pl.concat([frame.slice(1), frame], rechunk=False)
    polars.testing.assert_frame_equal(pl.DataFrame(store.persist("frame", frame)), frame)
    parts = store.persist("parts", frame.iter_slices(2))
    polars.testing.assert_frame_equal(pl.DataFrame(parts), frame)


def test_a_pandas_frame_comes_back_with_its_index_and_types(store: colstash.Store) -> None:
    frame = pd.DataFrame(
        {
            "text": ["a", None, "c"],
            "nullable": pd.array([1, None, 3], dtype="Int16"),
            "float": [1.5, np.nan, 3],
            "category": pd.Categorical(["x", "y", None], categories=["y", "x"], ordered=True),
            "when": pd.date_range("2024-03-30", periods=3, tz="Europe/Paris"),
            "period": pd.period_range("2024-01", periods=3, freq="M"),
        },
        index=pd.Index([30, 10, 20], name="key"),
    )
    pd.testing.assert_frame_equal(store.persist("frame", frame).to_pandas(), frame)


def test_chunks_of_a_csv_file_return_to_pandas_as_the_whole_file(store: colstash.Store) -> None:
    text = "n,late,early\n1,,a\n2,,\n2.5,x,\n"
    dataset = store.persist("chunks", pd.read_csv(io.StringIO(text), chunksize=1))
    pd.testing.assert_frame_equal(dataset.to_pandas(), pd.read_csv(io.StringIO(text)))
    frames = [pd.DataFrame({"n": pd.array([1], dtype="Int64")}), pd.DataFrame({"n": [1.5]})]
    assert store.persist("nullable", frames).to_pandas()["n"].tolist() == [1, 1.5]


def test_a_named_index_is_a_column_even_if_evenly_spaced(cache: Any) -> None:
    frame = pd.DataFrame({"n": [5, 6, 7]}, index=pd.RangeIndex(101, 104, name="id"))
    dataset = cache(frame)
    assert dataset.sum("id") == 306
    pd.testing.assert_frame_equal(dataset.scan(filter=[("n", ">", 5)]).to_pandas(), frame[1:])


def test_a_series_keeps_its_index(cache: Any) -> None:
    totals = pd.DataFrame({"key": [7, 3, 7], "n": [1, 2, 3]}).groupby("key")["n"].sum()
    assert cache(totals).to_arrow().to_pydict() == {"n": [2, 4], "key": [3, 7]}


def test_an_index_that_gets_in_the_way_is_explained(store: colstash.Store) -> None:
    frames = [pd.DataFrame({"n": [1]}), pd.DataFrame({"n": [1, 2, 3]}, index=[0, 1, 3])]
    with pytest.raises(colstash.TypeMismatchError, match="reset_index"):
        store.persist("declared", frames, schema={"n": pa.int64()})
    dataset = store.dataset("computed", 2, frames.__getitem__, schema={"n": pa.int64()})
    with pytest.raises(colstash.TypeMismatchError, match="reset_index"):
        dataset.count()


def test_frames_whose_types_widen_keep_their_index(store: colstash.Store) -> None:
    days = pd.date_range("2024-01-01", periods=2, tz="Europe/Oslo", name="day")
    parts = [
        pd.DataFrame({"n": pd.array([1], "Int32")}, days[:1]),
        pd.DataFrame({"n": [0.5]}, days[1:]),
    ]
    expected = pd.DataFrame({"n": [1, 0.5]}, days)
    for dataset in (
        store.persist("persisted", parts),
        store.dataset("computed", 2, parts.__getitem__),
        store.persist("partial", parts, schema={"n": pa.float64(), ...: ...}),
    ):
        pd.testing.assert_frame_equal(dataset.to_pandas(), expected, check_freq=False)
        assert pa.table(dataset).to_pandas()["n"].tolist() == [1, 0.5]


@pytest.mark.parametrize(
    "values",
    [
        [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 12)],
        [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)],
        [1.5, True],
        ["text", b"bytes"],
        [{"a": 1.5}, {"a": True}],
        [np.array([1.5, True], object)],
        [1, True],
    ],
)
def test_pandas_objects_that_share_no_type_are_refused(
    store: colstash.Store, cache: Any, values: list[Any]
) -> None:
    column = pd.Series(values, dtype=object)
    with pytest.raises(colstash.TypeMismatchError, match="'odd"):
        cache(column.to_frame("odd")).count()
    with pytest.raises(colstash.TypeMismatchError, match="'odd"):
        store.persist("columns", {"odd": column})


PLACES: dict[str, Callable[[pd.Index], pd.DataFrame]] = {
    "index": lambda odd: pd.DataFrame({"n": [1, 2]}, index=odd),
    "level": lambda odd: pd.DataFrame({"n": [1, 2]}, index=[pd.Index([3, 4], name="k"), odd]),
    "categories": lambda odd: pd.DataFrame({"odd": pd.Categorical.from_codes([0, 1], odd.values)}),
    "categorical index": lambda odd: pd.DataFrame({"n": [1, 2]}, index=pd.CategoricalIndex(odd)),
}


@pytest.mark.parametrize("place", PLACES)
def test_labels_that_share_no_type_are_refused(cache: Any, place: str) -> None:
    odd = pd.Index([dt.date(2024, 1, 1), dt.datetime(2024, 1, 2, 12)], dtype=object, name="odd")
    with pytest.raises(colstash.TypeMismatchError, match="'odd' mixes date and datetime"):
        cache(PLACES[place](odd)).count()


@pytest.mark.parametrize("place", PLACES)
def test_labels_that_are_objects_come_back(cache: Any, place: str) -> None:
    frame = PLACES[place](pd.Index([dt.date(2024, 1, 2), dt.date(2024, 1, 1)], name="odd"))
    before = frame.copy()
    pd.testing.assert_frame_equal(cache(frame).to_pandas(), before)
    pd.testing.assert_frame_equal(frame, before)


def test_levels_that_are_named_by_numbers_are_all_kept(cache: Any) -> None:
    index = pd.MultiIndex.from_tuples([("a", 7)], names=[1, None])
    rows = cache(pd.DataFrame({"n": [5]}, index=index)).to_arrow().to_pylist()
    assert rows == [{"n": 5, "1": "a", "__index_level_1__": 7}]


def test_filtered_parts_keep_their_labels(store: colstash.Store) -> None:
    frame = pd.DataFrame({"n": range(12)})
    parts = [frame[:2], frame.iloc[[3, 4, 7]], frame[8:]]
    pd.testing.assert_frame_equal(store.persist("list", parts).to_pandas(), pd.concat(parts))
    parts = [frame[:6:2], frame[8:]]
    pd.testing.assert_frame_equal(store.persist("one", iter(parts)).to_pandas(), pd.concat(parts))

    schema = [("n", pa.int64()), ("__index_level_0__", pa.int64())]
    declared = store.dataset("declared", 2, parts.__getitem__, schema=schema).to_arrow()
    assert declared["__index_level_0__"].equals(declared["n"])


def test_series_whose_labels_disagree_with_their_positions_are_refused(
    store: colstash.Store,
) -> None:
    series = pd.Series([3, 1, 2])
    with pytest.raises(colstash.InvalidArgumentError, match="'a' and 'b' have the same labels"):
        store.persist("d", {"a": series, "b": series.sort_values()})
    shifted = store.persist("d", {"a": series[:-1], "b": series[1:]})
    assert shifted.to_arrow().to_pydict() == {"a": [3, 1], "b": [1, 2]}


@pytest.mark.parametrize(
    "labels",
    [pd.Index(["low", "medium", "high"]), pd.period_range("2024-01", periods=3, freq="M")[::-1]],
    ids=["text", "periods"],
)
def test_parts_with_other_categories_get_no_wrong_order(store: colstash.Store, labels: Any) -> None:
    def joined(*picks: list[int]) -> Any:
        columns = [pd.Categorical(labels[each], labels[each], ordered=True) for each in picks]
        parts = [pd.DataFrame({"x": column}) for column in columns]
        back = store.persist("d", parts, replace=True).to_pandas()["x"]
        assert back.tolist() == [labels[n] for each in picks for n in each]
        return back.dtype

    assert joined([0, 2], [0, 1, 2]) == pd.CategoricalDtype(labels, ordered=True)
    assert not joined([0, 2], [0, 1]).ordered
    assert not joined([0, 1], [1, 0]).ordered


def test_filtered_rows_never_get_the_labels_of_others(store: colstash.Store) -> None:
    frame = pd.DataFrame({"n": range(6)}, index=pd.RangeIndex(10, 16))
    late = store.persist("parts", [frame[:2], frame[2:]]).scan(filter=[("n", ">", 3)])
    assert late.to_pandas()["n"].to_dict() == {0: 4, 1: 5}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, np.nan, pd.NA], [1, None, None]),
        ([np.uint64(2**64 - 1), 1], [2**64 - 1, 1]),
        (["a", np.nan, pd.NaT], ["a", None, None]),
        ([np.array([np.nan, 1]), None], [[np.nan, 1.0], None]),
        ([np.arange(6)[::-3], np.arange(0)], [[5, 2], []]),
        ([np.eye(2, dtype=int)], [[[1, 0], [0, 1]]]),
    ],
)
def test_pandas_objects_keep_their_values(cache: Any, values: Any, expected: Any) -> None:
    stored = cache(pd.Series(values, dtype=object)).to_arrow()["value"]
    assert repr(stored.to_pylist()) == repr(expected)


def test_pandas_decimals_leave_room_for_later_partitions(store: colstash.Store) -> None:
    frames = [pd.DataFrame({"price": [Decimal(text)]}) for text in ("1.5", "150.5")]
    dataset = store.dataset("prices", 2, frames.__getitem__)
    assert dataset.head(1).num_rows == 1
    assert dataset.sum("price") == 152


def test_a_schema_makes_maps_of_pandas_dicts(store: colstash.Store) -> None:
    frame = pd.DataFrame({"m": [{1: 2}]})
    schema = {"m": pa.map_(pa.int8(), pa.int8())}
    for source in (frame, [frame], {"m": frame["m"]}):
        dataset = store.persist("maps", source, schema=schema, replace=True)
        assert dataset.to_arrow().to_pylist() == [{"m": [(1, 2)]}]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Categorical([1, None]), [1, None]),
        (pd.Index(["a", None]), ["a", None]),
        (pd.MultiIndex.from_tuples([(1, 2)]), [[1, 2]]),
    ],
)
def test_pandas_arrays_are_columns(store: colstash.Store, values: Any, expected: Any) -> None:
    for source in (values, {"value": values}):
        assert store.persist("a", source, replace=True).to_arrow()[0].to_pylist() == expected


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, 2]], columns=["odd", "odd"]),
        pd.DataFrame({"odd": [1j]}),
        pd.DataFrame({"odd": pd.arrays.SparseArray([1])}),
        pd.DataFrame({"odd": [Decimal("Infinity")]}),
    ],
)
def test_a_frame_that_arrow_cannot_hold_is_refused_by_column(cache: Any, frame: Any) -> None:
    with pytest.raises(colstash.Error, match="odd"):
        cache(frame).count()


def test_large_integers_among_nulls_reach_pandas_unrounded(store: colstash.Store) -> None:
    def first(values: Any) -> Any:
        return store.persist("ids", {"x": values}, replace=True).to_pandas()["x"][0]

    large = 2**53 + 1
    assert int(first([-large, None])) == -large
    assert int(first([[large, None]])[0]) == large
    assert int(first([{"a": large}, {"a": None}])["a"]) == large
    lookup = pa.array([{1: large, 2: None}], pa.map_(pa.int8(), pa.uint64()))
    assert first(lookup) == [(1, large), (2, None)]
    assert isinstance(first([large - 1, None]), float)


def test_pandas_objects_come_back_exactly_and_the_frame_is_untouched(cache: Any) -> None:
    row = {
        "text": "a",
        "huge": 2**70,
        "instant": pd.Timestamp("2024-01-01 00:00:00.000000001"),
        "record": {"tags": ["x"]},
    }
    frame = pd.DataFrame([row, dict.fromkeys(row, np.nan)], dtype=object)
    before = frame.copy()
    dataset = cache(frame)
    assert dataset.to_arrow().to_pylist() == [row, dict.fromkeys(row)]
    assert dataset.to_pandas().iloc[0].to_dict() == row
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_library_that_is_half_imported_does_no_harm(
    cache: Any, monkeypatch: pytest.MonkeyPatch, library: str
) -> None:
    table = pa.table({"n": [1, 2]})
    monkeypatch.setitem(sys.modules, library, types.ModuleType(library))
    assert cache(table).count() == 2


def test_a_polars_series_of_records_is_one_column(cache: Any) -> None:
    records = [{"a": 1}, None]
    assert cache(pl.Series(records)).to_arrow().to_pydict() == {"value": records}


def test_polars_objects_are_refused(cache: Any) -> None:
    with pytest.raises(colstash.TypeMismatchError, match="'thing' holds Python objects"):
        cache(pl.DataFrame({"thing": [object()]})).count()


def test_polars_wide_integers_become_decimals(store: colstash.Store) -> None:
    flat = pl.Series("flat", [-(10**37), None], dtype=pl.Int128)
    frame = pl.DataFrame([flat]).with_columns(nested=pl.concat_list(pl.struct("flat")))
    expected = [{"flat": each, "nested": [{"flat": each}]} for each in flat]
    for source in (frame, [frame], frame.to_dict()):
        assert store.persist("wide", source, replace=True).to_arrow().to_pylist() == expected
    assert store.persist("series", flat).sum("flat") == -(10**37)


@pytest.mark.parametrize("nested", [False, True])
def test_a_polars_integer_past_38_digits_is_refused(store: colstash.Store, nested: bool) -> None:
    frame = pl.DataFrame([pl.Series("huge", [2**127 - 1], dtype=pl.Int128)])
    with pytest.raises(colstash.TypeMismatchError, match="'huge' has an integer of more than 38"):
        store.persist("n", frame.select(pl.concat_list(pl.struct("huge"))) if nested else frame)


def test_large_integers_reach_pandas_unrounded_in_any_layout(store: colstash.Store) -> None:
    def first(values: Any) -> Any:
        return store.persist("ids", {"x": values}, replace=True).to_pandas()["x"][0]

    large = 2**53 + 1
    ids = pa.array([large, None])
    assert int(first(pc.run_end_encode(ids))) == large
    assert int(first(pa.opaque(pa.int64(), "id", "shop").wrap_array(ids))) == large
    assert int(first(pa.ListArray.from_arrays([0, 2], ids.dictionary_encode()))[0]) == large
    assert int(first(pa.array([[large, 1], None], pa.list_(pa.int64(), 2)))[0]) == large


@pytest.mark.parametrize("levels", [["id"], ["n", "id"]])
def test_large_labels_among_nulls_reach_pandas_unrounded(cache: Any, levels: list[str]) -> None:
    ids = pd.array([2**53 + 1, None], "Int64")
    frame = pd.DataFrame({"id": ids, "n": [1, 2], "x": [3, 4]}).set_index(levels)
    index = cache(frame).to_pandas().index
    assert index.names == levels
    assert int(index.get_level_values("id")[0]) == 2**53 + 1
    assert pd.isna(index.get_level_values("id")[1])


@pytest.mark.parametrize("as_index", [False, True])
@pytest.mark.parametrize(
    "labels",
    [
        pd.interval_range(0, 2),
        pd.period_range("2024-01", periods=2, freq="M"),
        pd.date_range("2024-01-01", periods=2, tz="Europe/Paris"),
    ],
    ids=["as from cut", "periods", "zoned"],
)
def test_categories_keep_their_values_in_pandas(cache: Any, labels: Any, as_index: bool) -> None:
    frame = pd.DataFrame({"x": pd.Categorical.from_codes([1, 0, -1], labels), "n": [1, 2, 3]})
    back = cache(frame.set_index("x") if as_index else frame).to_pandas()
    *values, missing = back.index if as_index else back["x"]
    assert values == [labels[1], labels[0]]
    assert pd.isna(missing)
    assert (back.index if as_index else back["x"]).dtype == frame["x"].dtype


def test_parts_may_have_different_intervals(store: colstash.Store) -> None:
    parts = [pd.DataFrame({"x": pd.cut([1, 99], [0, end])}) for end in (7, 8)]
    back = store.persist("bins", parts).to_pandas()["x"]
    assert back.dropna().to_dict() == {0: pd.Interval(0, 7), 2: pd.Interval(0, 8)}


def test_labels_that_are_the_same_as_text_are_refused(cache: Any) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match="more than one column '2024'"):
        cache(pd.DataFrame({2024: [1], "2024": [2]})).count()


def test_large_labels_among_nulls_get_the_type_that_is_asked_for(cache: Any) -> None:
    frame = pd.DataFrame({"id": pd.array([2**53 + 1, None], "Int64"), "x": [3, 4]}).set_index("id")
    index = cache(frame).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).index
    pd.testing.assert_index_equal(index, frame.index)
