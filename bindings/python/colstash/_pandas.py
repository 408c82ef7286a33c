"""Frames and series of pandas, as Arrow and back with nothing lost.

pandas' own export drops the index of a series, and keeps that of a frame only as metadata if its
labels are evenly spaced. Among objects, it cuts datetimes down to dates and drops time zones.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colstash._batching import COPY_BYTES, LEAST_COLUMN_BYTES
from colstash._conversion import NARROW_PANDAS
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._libraries import series_name
from colstash._native import Scale
from colstash._objects import parts_of
from colstash._rows import values_to_column

# As `infer_dtype` names them, which is far quicker than a look at each value in Python.
_EXPORTED_EXACTLY = ("string", "bytes", "boolean")
UNNAMED_INDEX = "__index_level_0__"
_WIDE_INTEGERS = (pa.int64(), pa.uint64())
_EXPORT_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def pandas_to_tables(
    source: Any, schema: pa.Schema | None, most_bytes: int = COPY_BYTES, *, keep_range: bool = False
) -> Iterator[pa.Table]:
    """Its columns, and then its index unless that only numbers the rows.

    There is one table, or more if Arrow needs a large copy. `schema` settles what objects could be
    read as in several ways. Even a RangeIndex is kept with `keep_range`, or if `schema` names it.
    """
    pandas = sys.modules["pandas"]
    frame = (
        source.to_frame(series_name(source, schema))
        if source.ndim == 1
        else source.copy(deep=False)
    )
    for labels in (frame.columns, pandas.Index([str(label) for label in frame.columns])):
        if not labels.is_unique:
            name = labels[labels.duplicated()][0]
            raise InvalidArgumentError(f"the frame has more than one column {name!r}; rename them")

    only_numbers = frame.index.name is None and isinstance(frame.index, pandas.RangeIndex)
    is_declared = schema is not None and UNNAMED_INDEX in schema.names
    keeps_index = not only_numbers or keep_range or (is_declared and UNNAMED_INDEX not in frame)
    for rows in _slices(frame, keeps_index, most_bytes):
        if rows.stop - rows.start == len(frame):
            yield _to_table(frame, keeps_index, schema)
        else:
            table = _to_table(frame.iloc[rows].copy(deep=False), keeps_index, schema)
            yield table if keeps_index else _with_range(table, frame.index)


def has_row_labels(source: Any) -> bool:
    """Whether it has the unnamed integers that are left of a RangeIndex once rows are picked."""
    index = source.index
    if index.name is not None or index.dtype.kind != "i" or not len(index):
        return False
    return bool(getattr(index, "step", None) != 1)


def _slices(frame: Any, keeps_index: bool, most_bytes: int) -> Iterator[slice]:
    """At least one. Of each, Arrow copies about so many bytes."""
    objects, row_bytes = _copied_parts(frame, keeps_index, most_bytes)
    most_bytes = max(most_bytes, 4 * LEAST_COLUMN_BYTES * frame.shape[1])
    most_rows = most_bytes // (row_bytes + 8 * len(objects)) if objects or row_bytes else len(frame)
    scale = Scale(parts_of)
    start, wanted = 0, most_rows
    while True:
        rows = min(max(wanted, 1), len(frame) - start)
        if objects:
            columns = [values[start : start + rows].tolist() for values in objects]
            rows = scale.rows_within(columns, most_bytes)
            del columns
        yield slice(start, start := start + rows)
        if start == len(frame):
            return
        wanted = min(2 * rows, most_rows)


def _copied_parts(frame: Any, keeps_index: bool, most_bytes: int) -> tuple[list[Any], int]:
    """Its arrays of objects; and the bytes in a row of the numbers that are not side by side."""
    numpy = sys.modules["numpy"]
    is_large = 8 * frame.size > most_bytes
    parts = [
        frame.iloc[:, position]
        for position, kind in enumerate(frame.dtypes)
        if _holds_objects(kind) or (is_large and isinstance(kind, numpy.dtype))
    ]
    if keeps_index:
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        parts += [level for level in levels if _holds_objects(level.dtype)]
    arrays = [numpy.asarray(part.array) for part in parts]
    strided = [each for each in arrays if each.dtype != object and not each.flags.c_contiguous]
    return [each for each in arrays if each.dtype == object], sum(each.itemsize for each in strided)


def _holds_objects(kind: Any) -> bool:
    return kind.name == "object" or getattr(kind, "storage", None) == "python"


def _with_range(table: pa.Table, index: Any) -> pa.Table:
    """A part of a frame, which notes the RangeIndex of the whole."""
    noted = table.schema.pandas_metadata
    noted["index_columns"][0] |= {"start": index.start, "stop": index.stop}
    return table.replace_schema_metadata({**table.schema.metadata, b"pandas": json.dumps(noted)})


def _to_table(frame: Any, keeps_index: bool, schema: pa.Schema | None) -> pa.Table:
    # pyarrow exports nulls in place of the objects, and so still describes the frame for pandas.
    objects = _take_columns(frame) | (_take_levels(frame) if keeps_index else {})
    try:
        table = pa.Table.from_pandas(frame, preserve_index=keeps_index or None)
    except _EXPORT_ERRORS as error:
        cause = error if isinstance(error, UnicodeError) else "; ".join(map(str, error.args))
        raise TypeMismatchError(f"the frame cannot be stored: {cause}") from None

    declared = {} if schema is None else {field.name: field for field in schema}
    for position, values in objects.items():
        name = table.field(position).name
        table = table.set_column(position, name, _to_column(values, name, declared.get(name)))
    return table


def pandas_to_frame(values: Any, name: str) -> Any:
    """One column: the values of a series, an index or one of pandas' arrays, by position."""
    pandas = sys.modules["pandas"]
    flat = values.to_flat_index() if isinstance(values, pandas.MultiIndex) else values
    frame = pandas.Series(flat, dtype=flat.dtype, copy=False).to_frame(name)
    frame.index = pandas.RangeIndex(len(frame))
    return frame


def _take_columns(frame: Any) -> dict[int, Any]:
    """The columns that pyarrow might change, by position. Stand-ins are left in the frame."""
    taken = {}
    for position, kind in enumerate(frame.dtypes):
        if kind.name in ("object", "category") and _is_at_risk(column := frame.iloc[:, position]):
            taken[position] = column
            frame.isetitem(position, _stand_in(column))
    return taken


def _take_levels(frame: Any) -> dict[int, Any]:
    """Likewise for the levels of its index, which follow the columns."""
    pandas = sys.modules["pandas"]
    # A level that is named by a number would be found in place of the level at that position.
    names = [str(name) if pandas.api.types.is_number(name) else name for name in frame.index.names]
    frame.index = frame.index.set_names(names)
    levels = [frame.index.get_level_values(number) for number in range(len(names))]
    taken = {}
    for number, level in enumerate(levels):
        if _is_at_risk(level):
            taken[frame.shape[1] + number] = level
            levels[number] = pandas.Index(_stand_in(level), name=level.name)
    if taken:
        frame.index = pandas.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return taken


def _is_at_risk(values: Any) -> bool:
    if values.dtype.name == "category":
        values = values.dtype.categories
    return values.dtype.name == "object" and _infer(values) not in _EXPORTED_EXACTLY


def _infer(objects: Any) -> str:
    return str(sys.modules["pandas"].api.types.infer_dtype(objects, skipna=True))


def _stand_in(values: Any) -> Any:
    """As many nulls, of the same kind."""
    pandas, numpy = sys.modules["pandas"], sys.modules["numpy"]
    if values.dtype.name == "category":
        return pandas.Categorical.from_codes(numpy.full(len(values), -1), [], values.dtype.ordered)
    return numpy.empty(len(values), object)


def _to_column(values: Any, name: str, declared: pa.Field | None) -> pa.Array | pa.ChunkedArray:
    pandas = sys.modules["pandas"]
    if values.dtype.name == "category":
        codes = values.array.codes
        labels = pa.chunked_array(_to_column(values.dtype.categories, name, None)).combine_chunks()
        return pa.DictionaryArray.from_arrays(codes, labels, codes < 0, values.dtype.ordered)

    objects = values.to_numpy()
    if _infer(objects) == "integer":
        with suppress(*_EXPORT_ERRORS):  # Rows have wider types to try.
            return pa.array(objects, pa.int64(), from_pandas=True)
    present = sys.modules["numpy"].where(pandas.isna(objects), None, objects)
    return values_to_column(present.tolist(), name, declared)


def table_to_pandas(table: pa.Table, options: dict[str, Any], *, is_filtered: bool) -> Any:
    """As `Table.to_pandas`, which would round integers among nulls to doubles."""
    if any(_would_round(chunks) for chunks in table.columns):
        options = {"integer_object_nulls": True, **options}
    table = _with_noted_index(table)
    if is_filtered and (noted := table.schema.pandas_metadata):
        # A range is that of the first frame stored, and pyarrow applies it if the lengths agree.
        noted["index_columns"] = [name for name in noted["index_columns"] if isinstance(name, str)]
        metadata = {**table.schema.metadata, b"pandas": json.dumps(noted)}
        table = table.replace_schema_metadata(metadata)

    for position, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type) and field.type.ordered:
            column = _in_one_order(table[position])
            table = table.set_column(position, field.with_type(column.type), column)

    noted = {} if options.get("ignore_metadata") else table.schema.pandas_metadata or {}
    names = [name for name in noted.get("index_columns", []) if table.column_names.count(name) == 1]
    levels = [table.column_names.index(name) for name in names]
    exact = {}
    for position, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        if _has_fragile_categories(field.type):
            exact[position] = _to_categories(column)
            table = table.set_column(position, field.name, pa.nulls(len(table), pa.int8()))
        elif position in levels and options.get("integer_object_nulls") and _would_round(column):
            mapper = options.get("types_mapper")
            # pyarrow ignores integer_object_nulls for an index.
            exact[position] = column.to_pandas(integer_object_nulls=True, types_mapper=mapper)
    columns = [position for position in range(table.num_columns) if position not in levels]
    frame = table.to_pandas(**options)
    for position, values in exact.items():
        if position in levels:
            _set_level(frame, levels.index(position), values)
        else:
            frame.isetitem(columns.index(position), values.array)
    return frame


def _with_noted_index(table: pa.Table) -> pa.Table:
    """A frame whose types have widened keeps its index, but not its dtypes."""
    metadata = table.schema.metadata or {}
    if NARROW_PANDAS not in metadata:
        return table
    noted = json.loads(metadata[NARROW_PANDAS]) | {"column_indexes": []}
    for column in noted["columns"]:
        column |= {"pandas_type": "object", "numpy_type": "object", "metadata": None}
    return table.replace_schema_metadata({**metadata, b"pandas": json.dumps(noted)})


def _in_one_order(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ordered categories that differ between chunks, which pyarrow would order as they appear.

    If one chunk has them all, it is made to appear first. If none does, they have no order.
    """
    dictionaries = [chunk.dictionary for chunk in column.chunks]
    if all(first.equals(second) for first, second in pairwise(dictionaries)):
        return column
    fullest = max(column.chunks, key=lambda chunk: len(chunk.dictionary))
    ranks = {label: rank for rank, label in enumerate(fullest.dictionary)}
    orders = ([ranks.get(label, -1) for label in each] for each in dictionaries)
    if all(-1 not in order and order == sorted(order) for order in orders):
        return pa.chunked_array([fullest[:0], *column.chunks])
    return pa.chunked_array(
        [pa.DictionaryArray.from_arrays(each.indices, each.dictionary) for each in column.chunks]
    )


def _has_fragile_categories(kind: pa.DataType) -> bool:
    """Among categories, pyarrow drops time zones, makes periods numbers and fails on intervals."""
    labels = kind.value_type if pa.types.is_dictionary(kind) else None
    return isinstance(labels, pa.ExtensionType) or getattr(labels, "tz", None) is not None


def _to_categories(column: pa.ChunkedArray) -> Any:
    import pandas  # noqa: PLC0415 - an optional dependency

    parts = []
    for chunk in column.chunks or [pa.nulls(0, column.type)]:
        codes = chunk.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        labels = chunk.dictionary.to_pandas()
        parts.append(pandas.Categorical.from_codes(codes, labels))
    joined = pandas.api.types.union_categoricals(parts)
    return pandas.Series(joined.as_ordered() if column.type.ordered else joined)


def _set_level(frame: Any, number: int, values: Any) -> None:
    pandas = sys.modules["pandas"]
    levels = [frame.index.get_level_values(each) for each in range(frame.index.nlevels)]
    levels[number] = pandas.Index(values, dtype=values.dtype, name=levels[number].name)
    frame.index = pandas.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]


def _would_round(column: pa.ChunkedArray) -> bool:
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        storage = [chunk.storage for chunk in column.chunks]
        return _would_round(pa.chunked_array(storage, kind.storage_type))
    if pa.types.is_run_end_encoded(kind) or pa.types.is_fixed_size_list(kind):
        # pyarrow converts even the values that lie under a null list.
        return _would_round(pa.chunked_array([c.values for c in column.chunks], kind.value_type))
    if pa.types.is_dictionary(kind) and kind.value_type in _WIDE_INTEGERS:
        return _would_round(column.cast(kind.value_type))
    if pa.types.is_struct(kind):
        return any(map(_would_round, column.flatten()))
    if pa.types.is_map(kind):
        pairs = [chunk.values for chunk in column.chunks]
        return _would_round(pa.chunked_array(pairs, kind.field(0).type))
    if pa.types.is_nested(kind) and hasattr(kind, "value_field"):
        return _would_round(pc.list_flatten(column))
    if kind not in _WIDE_INTEGERS or not 0 < column.null_count < len(column):
        return False
    return any(abs(bound) > 2**53 for bound in pc.min_max(column).as_py().values())
