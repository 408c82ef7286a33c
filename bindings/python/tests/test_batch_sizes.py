"""No batch is large, on its way in or out, however the rows begin and whatever they hold."""

import dataclasses
from collections import deque
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import colstash
from colstash._sources import exportable, to_batches

MIB = 1 << 20
LONG = "x" * 100_000
TEXTS = [""] * 5000 + [LONG] * 300


@dataclasses.dataclass
class Box:
    item: Any


def sizes(source: Any, schema: Any = None) -> tuple[int, int]:
    """Its rows, and the bytes of its largest batch."""
    declared = schema and pa.schema(schema)
    found = [(b.num_rows, b.nbytes) for b in to_batches(exportable(source, declared), declared)]
    return sum(rows for rows, _ in found), max(size for _, size in found)


@pytest.mark.parametrize("collect", [list, iter])
@pytest.mark.parametrize(
    "make",
    [
        lambda text: {"a": text},
        lambda text: text.encode(),
        lambda text: {"a": bytearray(text.encode())},
        lambda text: {"a": [{"b": (text,)}]},
        lambda text: Box(Box(deque([text]))),
        lambda text: {"a": np.frombuffer(text.encode() + b".", np.uint8)},
        lambda text: {"a": pa.scalar(text)},
    ],
    ids=["str", "bytes", "bytearray", "nested", "dataclass", "vector", "scalar"],
)
def test_long_rows_after_short_ones(make: Any, collect: Any) -> None:
    made = {text: make(text) for text in set(TEXTS)}
    rows, largest = sizes(collect([made[text] for text in TEXTS]))
    assert rows == len(TEXTS)
    assert largest < 3 * MIB


def test_a_generator_is_not_drained_ahead_of_its_batches() -> None:
    rest = iter(TEXTS)
    next(to_batches(({"a": text} for text in rest), None))
    assert len(list(rest)) > 150


@pytest.mark.parametrize("collect", [list, iter])
def test_rows_that_each_have_their_own_key(collect: Any) -> None:
    rows = [{"a": 1}] * 5500 + [{f"k{n}": n} for n in range(300)]
    count, largest = sizes(collect(rows))
    assert count == len(rows)
    assert largest < 10 * MIB


def objects(values: list[Any]) -> Any:
    return pd.Series(values, dtype=object)


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"a": TEXTS, "n": np.arange(len(TEXTS))},
        lambda: {"a": iter(TEXTS), "n": range(len(TEXTS))},
        lambda: {"a": objects(TEXTS)},
        lambda: pd.DataFrame({"a": objects(TEXTS), "n": 1}),
        lambda: pd.DataFrame({"a": objects([[text] for text in TEXTS])}),
        lambda: pd.DataFrame({"a": pd.array(TEXTS, "string[python]")}),
        lambda: pd.DataFrame({"n": 1}, pd.Index(TEXTS, object)),
        lambda: {"e": np.zeros((len(TEXTS), 1500), np.float32)},
        lambda: {"e": np.zeros((len(TEXTS), 3000), np.float16)},
        lambda: np.zeros((len(TEXTS), 1500), np.float32, order="F"),
    ],
)
def test_columns_are_copied_a_piece_at_a_time(make: Any) -> None:
    rows, largest = sizes(make())
    assert rows == len(TEXTS)
    assert largest < 9 * MIB


def test_numbers_that_are_not_side_by_side_are_too() -> None:
    matrix = np.zeros((1_000_000, 4))
    for source in (pd.DataFrame(matrix, copy=False), dict(zip("abcd", matrix.T, strict=True))):
        rows, largest = sizes(source)
        assert rows == len(matrix)
        assert largest < 9 * MIB


def test_pieces_keep_their_rows_together(store: colstash.Store) -> None:
    count = 40_000
    columns = {
        "text": ["y" * (n % 300) for n in range(count)],
        "late": [None] * (count - 2) + [1, 0.5],
        "matrix": np.arange(count * 64, dtype=np.float32).reshape(count, 64),
        "strided": np.arange(2 * count)[::2],
        "arrow": pa.chunked_array([range(7), range(7, count)]),
    }
    matrix = pa.array(list(columns["matrix"]), pa.list_(pa.float32(), 64))
    expected = pa.table({**columns, "matrix": matrix})
    found = store.persist("d", {**columns, "late": iter(columns["late"])}).to_arrow()
    assert found.equals(expected)
    with pytest.raises(colstash.InvalidArgumentError, match="'b' has 39999 values"):
        store.persist("short", {"a": range(count), "b": iter(range(count - 1))})


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(7, 7 + 2 * len(TEXTS), 2), pd.Index(range(len(TEXTS)), name="key")]
)
def test_a_frame_returns_whole_from_its_pieces(store: colstash.Store, index: Any) -> None:
    frame = pd.DataFrame(
        {
            "text": objects([text.encode() for text in TEXTS]),
            "late": objects([None] * (len(TEXTS) - 1) + [b"z"]),
            "n": pd.array(range(len(TEXTS)), "Int32"),
            "kind": pd.Categorical(["b", "a"] * (len(TEXTS) // 2), ["b", "a"], ordered=True),
        }
    ).set_axis(index)
    pd.testing.assert_frame_equal(store.persist("d", frame).to_pandas(), frame)


WIDE = pa.binary(100_000)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ([{"a": None}] * 500, WIDE),
        ([{}] * 500, pa.list_(pa.float32(), 25_000)),
        ([{"a": {}}] * 500, pa.struct({"b": WIDE})),
        ([{"a": [None, None]}] * 500, pa.list_(WIDE)),
        ([{"a": {"k": None}}] * 500, pa.map_(pa.string(), WIDE)),
        ({"a": [None] * 500}, WIDE),
        (pa.table({"a": pa.nulls(500)}), WIDE),
        (pa.table({"a": pa.DictionaryArray.from_arrays([0] * 500, [LONG])}), pa.string()),
    ],
    ids=range(8),
)
def test_values_that_grow_to_fit_a_schema(source: Any, kind: pa.DataType) -> None:
    rows, largest = sizes(source, [("a", kind)])
    assert rows == 500
    assert largest < 9 * MIB


@pytest.mark.parametrize(
    ("kind", "value", "count"),
    [
        (WIDE, LONG.encode(), 800),
        (pa.list_(pa.float32(), 1536), [0.5] * 1536, 20_000),
        (pa.struct({"b": pa.list_(pa.binary(1000), 100)}), {"b": [b"z" * 1000] * 100}, 800),
        (pa.list_(WIDE), [None], 800),
    ],
    ids=["binary", "embedding", "struct", "list"],
)
def test_nulls_of_a_fixed_size_come_out_in_small_batches(
    kind: pa.DataType, value: Any, count: int
) -> None:
    filler = value if pa.types.is_list(kind) else None
    rows = [{"n": n, "a": value if n == 77 else filler} for n in range(count)]
    with colstash.Store("32MiB") as store:
        dataset = store.persist("d", rows, schema=[("n", pa.int64()), ("a", kind)])
        seen = []
        for batch in dataset.batches():
            assert batch.nbytes < 2 * MIB
            numbers = batch["n"].to_pylist()
            if 77 in numbers:
                assert batch.to_pylist() == rows[numbers[0] : numbers[-1] + 1]
            seen += numbers
        assert seen == list(range(count))
