"""What arrays and data frames hold, however it is laid out in memory.

They are read a window at a time, so no copy is larger than that. An optional library is imported
only once one of its values has been met.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colstash._fingerprint.digests import Raw

_WINDOW = 65_536


def numpy_array(array: Any) -> Iterator[object]:
    import numpy as np  # noqa: PLC0415

    array = np.ndarray.view(array, np.ndarray)
    yield array.shape
    yield repr(array.dtype)
    if array.dtype.names:  # The padding between fields may hold anything.
        yield from (array[name] for name in array.dtype.names)
        return
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    for start in range(0, array.size, _WINDOW):
        window = flat[start : start + _WINDOW]
        yield window.tolist() if array.dtype.kind in "OT" else Raw(window.tobytes())


def numpy_generator(generator: Any) -> Iterator[object]:
    """Its seed, and not how far it has got. A seed of over 64 bits was drawn by NumPy itself."""
    yield type(generator.bit_generator)
    seed = generator.bit_generator.seed_seq
    if not hasattr(seed, "entropy"):
        yield generator.bit_generator.state
    elif not isinstance(seed.entropy, int) or seed.entropy < 2**64:
        yield from (seed.entropy, seed.spawn_key)


def numpy_random_state(state: Any) -> Iterator[object]:
    """The one behind NumPy's own functions is seeded anew in each process."""
    import numpy as np  # noqa: PLC0415

    if state is not np.random.mtrand._rand:
        yield state.get_state(legacy=False)


def arrow_schema(schema: Any) -> Iterator[object]:
    yield Raw(schema.serialize())


def arrow_table(table: Any) -> Iterator[object]:
    yield from arrow_schema(table.schema)
    yield table.num_rows
    for column in table.columns:
        yield from arrow_column(column)


def arrow_column(column: Any) -> Iterator[object]:
    yield from (str(column.type), len(column))
    if not isinstance(column, pa.ChunkedArray):
        column = pa.chunked_array([column])
    if pa.types.is_dictionary(column.type):
        yield from _dictionaries(column)
        column = pa.chunked_array([c.indices for c in column.chunks], column.type.index_type)
    for start in range(0, len(column), _WINDOW):
        chunks = column.slice(start, _WINDOW).chunks
        yield from _arrow_window(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks))


def _dictionaries(column: Any) -> Iterator[object]:
    """Each with the row at which it begins to apply."""
    row, last = 0, None
    for chunk in column.chunks:
        if last is None or not last.equals(chunk.dictionary):
            last = chunk.dictionary
            yield from (row, last)
        row += len(chunk)


def _arrow_window(array: Any) -> Iterator[object]:
    """Leaves out offsets, padding and whatever lies under nulls."""
    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        yield from _arrow_window(array.storage)
    elif types.is_dictionary(kind):
        yield from arrow_column(array)
    elif types.is_run_end_encoded(kind):
        yield from _arrow_window(pc.run_end_decode(array))
    elif types.is_union(kind) or types.is_null(kind):
        yield array.to_pylist()
    elif types.is_boolean(kind):
        yield from _arrow_window(array.cast(pa.uint8()))
    elif types.is_struct(kind):
        yield from _arrow_window(array.is_null())
        for field in array.flatten():
            yield from _arrow_window(field)
    elif types.is_map(kind):
        entry = pa.struct([kind.key_field, kind.item_field])
        yield from _arrow_window(array.cast(pa.list_(entry)))
    elif types.is_nested(kind):
        yield from _arrow_window(pc.list_value_length(array))
        yield from arrow_column(array.flatten())
    elif str(kind).endswith(("string", "binary", "_view")):
        array = array.cast(pa.large_binary())
        yield from _arrow_window(pc.binary_length(array))
        present = array.drop_null() if array.null_count else array
        if len(present):
            _, offsets, data = present.buffers()
            ends = memoryview(offsets)[: 8 * (present.offset + len(present) + 1)].cast("q")
            yield Raw(memoryview(data or b"")[ends[present.offset] : ends[-1]])
    else:
        yield array.null_count
        if array.null_count:
            yield from _arrow_window(array.is_null())
            array = array.drop_null()
        if len(array):
            width = kind.byte_width
            yield Raw(array.buffers()[1].slice(array.offset * width, len(array) * width))


def pandas_frame(frame: Any) -> Iterator[object]:
    import pandas as pd  # noqa: PLC0415

    frame = pd.DataFrame(frame, copy=False) if type(frame) is not pd.DataFrame else frame
    yield from (frame.columns, frame.index, frame.attrs)
    for _, column in frame.items():
        yield from _pandas_values(column)


def pandas_series(series: Any) -> Iterator[object]:
    yield from (series.name, series.index, series.attrs)
    yield from _pandas_values(series)


def pandas_index(index: Any) -> Iterator[object]:
    import pandas as pd  # noqa: PLC0415

    yield from (list(index.names), getattr(index, "freqstr", None))
    if isinstance(index, pd.RangeIndex):
        yield range(index.start, index.stop, index.step)
    elif isinstance(index, pd.MultiIndex):
        yield from (list(index.levels), list(index.codes))
    else:
        yield from _pandas_values(index)


def _pandas_values(column: Any) -> Iterator[object]:
    import numpy as np  # noqa: PLC0415
    import pandas as pd  # noqa: PLC0415

    yield str(column.dtype)
    if isinstance(column.dtype, np.dtype):
        yield from numpy_array(column.to_numpy())
    elif isinstance(column.dtype, pd.CategoricalDtype):
        yield from (column.array.categories, column.array.ordered, column.array.codes)
    elif hasattr(column.array, "__arrow_array__"):
        yield from arrow_column(column.array.__arrow_array__())
    else:
        yield column.array


def polars_plan(plan: Any) -> Iterator[object]:
    """Raises for a plan that calls a Python function or scans files, which are out of reach."""
    serialized = plan.serialize()
    if b"AnonymousFunction" in serialized or b"OpaquePython" in serialized:
        raise ValueError("the plan holds a Python function")
    if b"\xa4Scan" in serialized or b"PythonScan" in serialized:  # The first has its length.
        raise ValueError("the plan does not tell whether what it scans has changed")
    yield Raw(serialized)


def polars_frame(frame: Any) -> Iterator[object]:
    for column in frame.get_columns():
        yield from polars_series(column)


def polars_series(series: Any) -> Iterator[object]:
    import polars as pl  # noqa: PLC0415

    yield from (series.name, str(series.dtype))
    if series.dtype == pl.Categorical:  # Its codes depend on what else the process has met.
        series = series.cast(pl.String)
    for start in range(0, len(series), _WINDOW):
        window = series.slice(start, _WINDOW)
        if series.dtype == pl.Object:
            yield window.to_list()
        else:
            yield from arrow_column(window.to_arrow())
