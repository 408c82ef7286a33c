"""NumPy's arrays keep their shapes on the way in, and batches come out as arrays."""

import datetime as dt
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest

import colstash

NAN = float("nan")
CUBES = np.arange(120.0).reshape(5, 2, 3, 4)


def round_trip(store: colstash.Store, values: Any, schema: Any = None) -> Any:
    dataset = store.persist("d", {"x": values}, schema=schema, replace=True)
    [batch] = dataset.batches(1000, format="numpy")
    assert batch["x"].flags.writeable
    assert batch["x"].flags.c_contiguous
    return batch["x"]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "M8[ns]"])
@pytest.mark.parametrize("shape", [(24,), (24, 1), (4, 6), (1, 24), (2, 3, 4), (2, 1, 3, 4)])
def test_an_array_comes_back_as_it_went_in(store: colstash.Store, dtype: str, shape: Any) -> None:
    values = (np.arange(24) % 5).astype(dtype).reshape(shape)
    for each in (values, np.asfortranarray(values), values[::-1]):
        np.testing.assert_array_equal(round_trip(store, each), each, strict=True)


@pytest.mark.parametrize("rows", [0, 5])
def test_matrices_are_fixed_size_lists_and_the_rest_tensors(
    store: colstash.Store, rows: int
) -> None:
    dataset = store.persist("d", {"matrix": CUBES[:rows, 0, 0], "cubes": CUBES[:rows]})
    tensor = pa.fixed_shape_tensor(pa.float64(), [2, 3, 4])
    assert dataset.schema.types == [pa.list_(pa.float64(), 4), tensor]
    assert store.persist("bare", CUBES[:rows]).schema == pa.schema({"value": tensor})


def test_a_mapped_file_and_a_masked_matrix_keep_their_shapes(
    store: colstash.Store, tmp_path: Path
) -> None:
    np.save(tmp_path / "cubes.npy", CUBES)
    assert np.array_equal(round_trip(store, np.load(tmp_path / "cubes.npy", "r")), CUBES)
    masked = np.ma.masked_greater(CUBES[:, 0, 0], 50)
    np.testing.assert_array_equal(round_trip(store, masked), masked.filled(NAN))


def test_a_declared_type_is_followed(store: colstash.Store) -> None:
    floats = pa.float32()
    tensor = pa.fixed_shape_tensor(floats, [2, 3, 4])
    for values, kind in [(CUBES[:, 0, 0] / 7, pa.list_(floats, 4)), (CUBES / 7, tensor)]:
        for source in (values, list(values)):
            found = round_trip(store, source, {"x": kind})
            np.testing.assert_array_equal(found, values.astype(np.float32), strict=True)
    ragged = store.persist("ragged", {"x": CUBES[:, 0]}, schema={"x": pa.list_(pa.list_(floats))})
    assert ragged.to_arrow()["x"].to_pylist() == CUBES[:, 0].tolist()
    found = round_trip(store, [None, CUBES[0]], {"x": tensor})
    np.testing.assert_array_equal(found, [CUBES[0] * NAN, CUBES[0]])


@pytest.mark.parametrize(
    "values", [np.zeros((2, 3, 2)), np.zeros((2, 5)), [[[1, 2, 3], None]], [[[1, 2], [3, 4, 5, 6]]]]
)
def test_another_shape_than_was_declared_is_refused(store: colstash.Store, values: Any) -> None:
    with pytest.raises(colstash.TypeMismatchError, match="'x'"):
        store.persist("d", {"x": values}, schema={"x": pa.fixed_shape_tensor(pa.float64(), [2, 3])})


def test_matrices_of_two_widths_widen_to_lists(store: colstash.Store) -> None:
    dataset = store.dataset("d", 2, lambda at: {"x": np.ones((1, at + 1))})
    [batch] = dataset.batches(2, format="numpy")
    assert [row.tolist() for row in batch["x"]] == [[1], [1, 1]]


def test_a_permuted_tensor_has_its_logical_shape(store: colstash.Store) -> None:
    kind = pa.fixed_shape_tensor(pa.float64(), [2, 3, 4], permutation=[2, 0, 1])
    storage = pa.FixedSizeListArray.from_arrays(CUBES.ravel(), 24)
    found = round_trip(store, pa.ExtensionArray.from_storage(kind, storage))
    np.testing.assert_array_equal(found, CUBES.transpose(0, 3, 1, 2), strict=True)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([1, None], pa.int8()), np.array([1, NAN])),
        (pa.array([2**53 + 1, None]), np.array([2**53 + 1, None])),
        (pa.array([-(2**53) - 1, None]), np.array([-(2**53) - 1, None])),
        (pa.array([1, None], pa.float32()), np.array([1, NAN], np.float32)),
        (pa.array([True, None]), np.array([True, None])),
        (pa.array([None, None]), np.array([None, None])),
        (pa.array(["é", None], pa.string_view()), np.array(["é", None])),
        (pa.array(["a", None, "a"]).dictionary_encode(), np.array(["a", None, "a"])),
        (pa.array([7, None]).dictionary_encode(), np.array([7, NAN])),
        (pa.RunEndEncodedArray.from_arrays([2, 3], [7, 8]), np.array([7, 7, 8])),
        (pa.array([Decimal("0.10")]), np.array([Decimal("0.10")])),
        (pa.array([dt.date(2024, 2, 29), None]), np.array(["2024-02-29", "NaT"], "M8[D]")),
        (pa.array([1, None], pa.timestamp("ns", "Asia/Tokyo")), np.array([1, "NaT"], "M8[ns]")),
        (pa.array([1, None], pa.time64("ns")), np.array([1, "NaT"], "m8[ns]")),
        (pa.array([{"n": 2**60 + 1}, None]), np.array([{"n": 2**60 + 1}, None])),
        (pa.array([[1, 2], None], pa.list_(pa.int32(), 2)), np.array([[1, 2], [NAN, NAN]])),
    ],
    ids=lambda each: str(getattr(each, "type", "")),
)
def test_no_value_is_lost(store: colstash.Store, values: pa.Array, expected: Any) -> None:
    np.testing.assert_array_equal(round_trip(store, values), expected, strict=True)


def test_lists_are_an_array_each(store: colstash.Store) -> None:
    first, null, empty = round_trip(store, pa.array([[1, 2], None, []], pa.list_(pa.int16())))
    assert (first.tolist(), first.dtype, null, empty.size) == ([1, 2], np.int16, None, 0)


def test_writing_to_a_batch_leaves_the_dataset_as_it_was(store: colstash.Store) -> None:
    noise = np.random.default_rng(0).integers(-(2**63), 2**63, (1000, 4))
    dataset = store.persist("d", {"x": noise, "y": noise[:, 0]})
    for batch in dataset.batches(100, format="numpy"):
        batch["x"][:] = batch["y"][:] = 0
    [batch] = dataset.batches(format="numpy")
    assert np.array_equal(batch["x"], noise)
    assert np.array_equal(batch["y"], noise[:, 0])


def test_a_repeated_name_is_refused(store: colstash.Store) -> None:
    dataset = store.persist("d", pa.table([[1], [2]], names=["a", "a"]))
    with pytest.raises(colstash.InvalidArgumentError, match="'a', which is repeated"):
        next(dataset.batches(format="numpy"))
