"""Every Arrow type comes back as it went in."""

import math
import struct
from pathlib import Path
from typing import Any

import hypothesis
import pyarrow as pa
import pytest
from hypothesis import strategies as st

import colstash
from colstash._bench.equality import first_difference


def round_trip(store: colstash.Store, source: Any) -> pa.Table:
    table = pa.table(store.persist("round trip", source, replace=True))
    table.validate(full=True)
    return table


def is_valid(table: pa.Table) -> bool:
    try:
        table.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


@pytest.mark.parametrize("way", ["table", "batches", "disk", "saved"])
def test_all_integration_streams_come_back_equal_and_valid(
    store: colstash.Store, data: Path, tmp_path: Path, way: str
) -> None:
    paths = sorted((data / "arrow-gold").glob("*.stream"))
    assert len(paths) == 32
    for path in paths:
        table = pa.ipc.open_stream(path).read_all()
        source = pa.ipc.open_stream(path) if way == "batches" else table
        level = "disk_only" if way == "disk" else "memory_and_disk"
        dataset = store.persist(path.name, source, level=level)
        if way == "saved":
            dataset.save(tmp_path / path.stem)
            dataset = store.load(tmp_path / path.stem)
        result = pa.table(dataset)
        assert dataset.count() == table.num_rows, path.name
        assert result.equals(table, check_metadata=True), path.name
        assert is_valid(result) or not is_valid(table), path.name


@pytest.mark.parametrize("rows", [3, 63, 64, 65])
def test_a_last_null_among_booleans_survives(store: colstash.Store, rows: int) -> None:
    values = [row % 2 == 0 for row in range(rows - 1)] + [None]
    assert round_trip(store, pa.table({"b": values}))["b"].to_pylist() == values


def test_ten_rows_sliced_to_the_last_two_give_those_two(store: colstash.Store) -> None:
    rows = [{"n": n, "text": str(n), "list": [n] * n, "record": {"b": n > 8}} for n in range(10)]
    assert round_trip(store, pa.Table.from_pylist(rows).slice(8)).to_pylist() == rows[8:]


@pytest.mark.parametrize(("bitmap", "expected"), [(b"\x05", [1, None, 3]), (None, [1, 2, 3])])
def test_an_unknown_null_count_is_taken_from_the_bitmap(
    store: colstash.Store, bitmap: bytes | None, expected: list[int | None]
) -> None:
    buffers = [bitmap and pa.py_buffer(bitmap), pa.py_buffer(struct.pack("3i", 1, 2, 3))]
    array = pa.Array.from_buffers(pa.int32(), 3, buffers, null_count=-1)
    assert round_trip(store, pa.table({"n": array}))["n"].to_pylist() == expected


ZEROS_AND_NANS = [0, 1 << 63, 0x7FF8_0000_0000_0000, 0xFFF8_0000_0000_0001, 0x7FF0_0000_0000_0BAD]
DECIMALS = list(struct.unpack("500Q", struct.pack("500d", *(n / 100 for n in range(500)))))


@pytest.mark.parametrize(
    "bits",
    [
        ZEROS_AND_NANS[:2],
        ZEROS_AND_NANS * 2000,
        sorted(ZEROS_AND_NANS * 2000),
        [0] * 9000 + ZEROS_AND_NANS,
        (DECIMALS + ZEROS_AND_NANS) * 3,
    ],
    ids=["zeros", "few values", "runs", "sparse", "decimals"],
)
def test_zeros_and_nans_keep_their_bits(store: colstash.Store, bits: list[int]) -> None:
    doubles = pa.array(bits, pa.uint64()).view(pa.float64())
    result = round_trip(store, pa.table({"x": doubles}))["x"].combine_chunks()
    assert result.view(pa.uint64()).to_pylist() == bits


def test_a_dictionary_keeps_its_entries_order_and_changes(store: colstash.Store) -> None:
    def batch(entries: list[str]) -> pa.RecordBatch:
        indices = pa.array([1, None, 1], pa.int8())
        return pa.record_batch(
            {"d": pa.DictionaryArray.from_arrays(indices, entries, ordered=True)}
        )

    entries = [["unused", "z", "a"], ["b", "y"]]
    result = round_trip(store, [batch(each) for each in entries])["d"]
    assert [chunk.dictionary.to_pylist() for chunk in result.chunks] == entries
    assert result.to_pylist() == ["z", None, "z", "y", None, "y"]
    assert result.type.ordered


def test_tiny_batches_are_merged_and_a_huge_one_is_split(store: colstash.Store) -> None:
    tiny = store.persist("tiny", (pa.record_batch({"n": [n]}) for n in range(2000)))
    assert [len(batch) for batch in tiny.batches()] == [2000]
    huge = store.persist("huge", pa.table({"n": pa.repeat(7, 1_000_000)}))
    sizes = [len(batch) for batch in huge.batches()]
    assert sum(sizes) == 1_000_000
    assert max(sizes) <= 65_536


def test_rows_without_columns_are_counted(store: colstash.Store) -> None:
    dataset = store.persist("none", pa.table({"n": [1, 2, 3]}).select([]))
    assert dataset.count() == dataset.to_arrow().num_rows == 3


def test_twenty_thousand_columns_are_stored_and_projected(store: colstash.Store) -> None:
    table = pa.table({f"c{index}": [index, None, -index] for index in range(20_000)})
    dataset = store.persist("wide", table)
    assert pa.table(dataset).equals(table)
    assert pa.table(dataset.scan(["c19999"], [("c1", "<", 0)])).to_pylist() == [{"c19999": -19_999}]


def nested(depth: int) -> pa.Table:
    array = pa.array([1, None])
    for _ in range(depth):
        array = pa.ListArray.from_arrays([0, len(array)], array)
    return pa.table({"deep": array})


def test_nesting_of_64_is_stored(store: colstash.Store) -> None:
    assert round_trip(store, nested(60)).equals(nested(60))

    class Relay:  # pyarrow itself imports no more than 62 levels.
        def __arrow_c_stream__(self, requested_schema: object = None) -> object:
            return deepest.__arrow_c_stream__()

    deepest = store.persist("64", nested(64))
    again = store.persist("again", Relay())
    assert (again.count(), again.nbytes) == (1, deepest.nbytes)


def test_deeper_nesting_is_refused(store: colstash.Store) -> None:
    with pytest.raises(colstash.LimitExceededError, match="64"):
        store.persist("65", nested(65))
    cycle: list[object] = []
    cycle.append(cycle)
    with pytest.raises(colstash.LimitExceededError, match="64"):
        store.persist("cycle", [{"deep": cycle}])
    assert not store.names()


def test_a_list_past_the_size_limit_is_refused(store: colstash.Store) -> None:
    nulls = pa.Array.from_buffers(pa.null(), 2**31 + 1, [None])
    lists = pa.LargeListArray.from_arrays(pa.array([0, len(nulls)]), nulls)
    with pytest.raises(colstash.LimitExceededError, match="long"):
        store.persist("too long", pa.table({"long": lists}))


def test_a_record_of_100_mib_needs_no_setting() -> None:
    table = pa.table({"blob": [b"small", bytes(range(256)) * (400 << 10)]})
    with colstash.Store() as store:
        assert round_trip(store, table).equals(table)


FIXED_WIDTH = [
    *(pa.int8(), pa.uint8(), pa.int16(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64()),
    *(pa.uint64(), pa.float16(), pa.float32(), pa.float64(), pa.date32(), pa.duration("ms")),
    *(pa.timestamp("ns", "Europe/Paris"), pa.month_day_nano_interval(), pa.binary(3)),
]
DECIMAL_TYPES = [pa.decimal32(9, 2), pa.decimal64(18, 0), pa.decimal128(38, 5), pa.decimal256(76)]
TEXT_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
BINARY_TYPES = [pa.binary(), pa.large_binary(), pa.binary_view()]


def repeating(draw: st.DrawFn, values: st.SearchStrategy[Any], rows: int) -> list[Any]:
    """A few values, in runs or in turn, so that long arrays are cheap to draw."""
    pool = draw(st.lists(values, min_size=1, max_size=6))
    run = draw(st.sampled_from([1, 1, 3, 50]))
    return [pool[row // run % len(pool)] for row in range(rows)]


def leaf_array(draw: st.DrawFn, rows: int) -> pa.Array:
    groups = [FIXED_WIDTH, DECIMAL_TYPES, TEXT_TYPES, BINARY_TYPES, [pa.bool_(), pa.null()]]
    kind = draw(st.sampled_from(draw(st.sampled_from(groups))))
    values: st.SearchStrategy[Any]
    if kind in FIXED_WIDTH:
        values = st.binary(min_size=kind.byte_width, max_size=kind.byte_width)
        return pa.array(repeating(draw, values | st.none(), rows), pa.binary(kind.byte_width)).view(
            kind
        )
    if kind in DECIMAL_TYPES:
        values = st.integers(1 - 10**kind.precision, 10**kind.precision - 1).map(
            lambda digits: digits.to_bytes(kind.byte_width, "little", signed=True)
        )
        return pa.array(repeating(draw, values | st.none(), rows), pa.binary(kind.byte_width)).view(
            kind
        )
    if kind in TEXT_TYPES:
        values = st.text(max_size=20) | st.integers(0, 10**20).map("id-{:04}".format)
    elif kind in BINARY_TYPES:
        values = st.binary(max_size=20)
    else:
        values = st.booleans() if kind == pa.bool_() else st.none()
    return pa.array(repeating(draw, values | st.none(), rows), kind)


def nested_array(draw: st.DrawFn, rows: int, depth: int) -> pa.Array:
    shapes = ["struct", "list", "large", "view", "fixed", "map", "dense", "sparse", "codes", "runs"]
    shape = draw(st.sampled_from(shapes))
    nulls = pa.array(repeating(draw, st.booleans(), rows), pa.bool_())
    picks = repeating(draw, st.integers(0, 2), rows)

    def child(length: int) -> pa.Array:
        return any_array(draw, length, depth - 1)

    if shape == "struct":
        return pa.StructArray.from_arrays([child(rows), child(rows)], ["a", "b"], mask=nulls)
    if shape == "fixed":
        return pa.FixedSizeListArray.from_arrays(child(rows * 2), 2, mask=nulls)
    if shape == "view":
        starts = pa.array([2 - pick for pick in picks], pa.int32())
        return pa.ListViewArray.from_arrays(
            starts, pa.array(picks, pa.int32()), child(3), mask=nulls
        )
    if shape in ("dense", "sparse"):
        codes = pa.array([(9, 4, 9)[pick] for pick in picks], pa.int8())
        members = ([child(rows), child(rows)], ["a", "b"], [9, 4])
        if shape == "sparse":
            return pa.UnionArray.from_sparse(codes, *members)
        return pa.UnionArray.from_dense(codes, pa.array(range(rows), pa.int32()), *members)
    if shape == "codes":
        indices = pa.array(picks, pa.uint8(), mask=nulls.to_numpy(zero_copy_only=False))
        return pa.DictionaryArray.from_arrays(indices, leaf_array(draw, 4))
    if shape == "runs":
        ends = pa.array(range(3, rows + 3, 3), pa.int32())
        return pa.RunEndEncodedArray.from_arrays(ends, leaf_array(draw, len(ends))).slice(0, rows)
    offsets = [1]
    for pick in picks:
        offsets.append(offsets[-1] + pick)
    if shape == "map":
        keys = pa.array(range(offsets[-1]))
        return pa.MapArray.from_arrays(offsets, keys, child(offsets[-1]), mask=nulls)
    lists = pa.ListArray if shape == "list" else pa.LargeListArray
    return lists.from_arrays(offsets, child(offsets[-1]), mask=nulls)


def any_array(draw: st.DrawFn, rows: int, depth: int) -> pa.Array:
    """Each level is a slice of a longer array."""
    before = draw(st.sampled_from([0, 1, 8, 13]))
    length = before + rows + 1
    is_leaf = depth == 0 or draw(st.integers(0, 3)) == 3
    array = leaf_array(draw, length) if is_leaf else nested_array(draw, length, depth)
    return array.slice(before, rows)


@st.composite
def tables(draw: st.DrawFn) -> pa.Table:
    rows = draw(st.sampled_from([5, 0, 1, 64, 65, 300, 1100]))
    table = pa.table({"column": any_array(draw, rows, depth=3)})
    cut = draw(st.integers(0, rows))
    return pa.concat_tables([table.slice(cut), table.slice(0, cut)])


def test_random_nested_types_and_slices_come_back_equal(store: colstash.Store, seed: int) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=300,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],  # Shrinking such tables takes minutes.
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(tables())
    def check(table: pa.Table) -> None:
        table.validate(full=True)
        assert first_difference(table, round_trip(store, table)) is None

    check()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda values: values,
        lambda values: pa.ListArray.from_arrays([0, 2], values),
        lambda values: pa.StructArray.from_arrays([values], ["x"]),
        lambda values: pa.MapArray.from_arrays([0, 2], ["a", "b"], values),
        lambda values: pa.DictionaryArray.from_arrays([1, 0], values),
        lambda values: pa.RunEndEncodedArray.from_arrays([2, 5], values),
        lambda values: pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [values]),
    ],
)
def test_the_comparison_takes_nan_for_nan_but_tells_the_zeros_apart(wrap: Any) -> None:
    def table(zero: float) -> pa.Table:
        return pa.table({"x": wrap(pa.array([math.nan, zero]))})

    assert first_difference(table(0.0), table(0.0)) is None
    assert first_difference(table(0.0), table(-0.0)) == "column 'x'"
