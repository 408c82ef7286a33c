"""Matrices and tensors keep their shapes, whatever is added to them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import colstash


def array_of(dataset):
    return next(dataset.batches(100, format="numpy"))["e"]


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
@pytest.mark.parametrize("old_type", ["f4", "u1"])
@pytest.mark.parametrize(
    "source_of",
    [
        lambda row: {"e": row[None]},
        lambda row: [{"e": row}],
        lambda row: ({"e": each} for each in [row]),
        lambda row: pd.DataFrame({"e": [row]}),
    ],
)
def test_an_appended_row_keeps_the_shape(store, tmp_path, shape, old_type, source_of):
    old, row = np.ones((4, *shape), old_type), np.arange(np.prod(shape), dtype="f4") / 2
    dataset = store.persist("d", {"e": old})
    dataset.append(source_of(row.reshape(shape)))
    dataset.save(tmp_path / "saved")
    expected = np.concatenate([old, row.reshape(1, *shape)])
    for each in (dataset, store.load(tmp_path / "saved")):
        np.testing.assert_array_equal(array_of(each), expected, strict=True)


@pytest.mark.parametrize("table", [dict, pa.table, pl.DataFrame])
@pytest.mark.parametrize("row", [[0.1, 2.0], [[0.1], [2.0]]])
def test_appended_lists_widen_the_elements(store, table, row):
    old = np.ones((1, *np.shape(row)), "f4")
    dataset = store.persist("d", {"e": old, "n": [1]}, schema={"n": pa.int8(), ...: ...})
    dataset.append(table({"e": [row, None]}))
    expected = np.concatenate([old, [row], old * np.nan])
    np.testing.assert_array_equal(array_of(dataset), expected, strict=True)


def test_shapes_within_structs_and_lists_are_kept(store):
    kind = pa.struct({"points": pa.list_(pa.list_(pa.int64(), 2))})
    dataset = store.persist("d", pa.table({"e": pa.array([{"points": [[1, 2]]}], kind)}))
    dataset.append([{"e": {"points": [[3, 4], [5, 6]]}}])
    assert dataset.schema.types == [kind]
    assert dataset.to_arrow()["e"][1].as_py() == {"points": [[3, 4], [5, 6]]}


def test_a_row_of_another_length_makes_a_matrix_ragged(store):
    dataset = store.persist("d", {"e": np.array([[1, 2]])})
    dataset.append({"e": [[3], [4, 5, 6]]})
    assert dataset.to_arrow()["e"].to_pylist() == [[1, 2], [3], [4, 5, 6]]


def test_a_tensor_refuses_another_shape(store):
    dataset = store.persist("d", {"e": np.ones((1, 2, 3), "u1")})
    other = np.ones((1, 3, 2), "u1")
    with pytest.raises(colstash.TypeMismatchError, match=r"'e' holds both .*\[2,3\].*\[3,2\]"):
        dataset.append({"e": other})
    with pytest.raises(colstash.TypeMismatchError, match=r"'e' holds both .*\[2,3\].* and list"):
        dataset.append([{"e": other[0]}])
    with pytest.raises(colstash.TypeMismatchError, match="shapes differ"):
        store.persist("e", dataset, schema={"e": pa.fixed_shape_tensor(pa.uint8(), (3, 2))})
    assert len(dataset) == 1


def test_the_tensors_of_partitions_widen(store):
    parts = [np.full((1, 2, 2), 200, "u1"), np.full((1, 2, 2), 0.5, "f4")]
    computed = store.dataset("computed", 2, lambda at: {"e": parts[at]})
    copied = store.persist("copied", [store.persist(e.dtype.name, {"e": e}) for e in parts])
    for dataset in (computed, copied):
        np.testing.assert_array_equal(array_of(dataset), np.concatenate(parts), strict=True)


@pytest.mark.parametrize("shape", [(6,), (2, 3), (1, 2, 3)])
@pytest.mark.parametrize("kind", ["i4", "f4", "M8[s]"])
def test_a_big_endian_array_keeps_its_shape(store, shape, kind):
    values = np.arange(6).reshape(shape).astype(kind)
    dataset = store.persist("d", {"e": values.astype(f">{kind}")})
    np.testing.assert_array_equal(array_of(dataset), values, strict=True)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_numpy_matrix_is_an_array(store):
    rows = [[1, 2], [3, 4]]
    matrix = np.matrix(rows)
    assert array_of(store.persist("column", {"e": matrix})).tolist() == rows
    assert store.persist("alone", matrix).schema.types == [pa.list_(pa.int64(), 2)]
    for number, source in enumerate([[{"e": matrix}], iter([{"e": matrix}])]):
        assert store.persist(f"cell {number}", source).to_arrow()["e"].to_pylist() == [rows]


@pytest.mark.parametrize("source", ["a.parquet", None])
def test_what_cannot_be_appended_is_named(store, source):
    with pytest.raises(colstash.InvalidArgumentError, match=r"^cannot take rows from a"):
        store.persist("d", {"e": [1]}).append(source)
