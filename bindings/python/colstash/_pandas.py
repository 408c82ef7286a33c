"""Frames and series of pandas, as Arrow and back with nothing lost.

pandas' own export drops the index of a series, and keeps that of a frame only as metadata if its
labels are evenly spaced. Among objects, it cuts datetimes down to dates and drops time zones.
"""

import json
import sys
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._rows import values_to_column

# As `infer_dtype` names them, which is far quicker than a look at each value in Python.
_EXPORTED_EXACTLY = ("string", "bytes", "boolean")
_WIDE_INTEGERS = (pa.int64(), pa.uint64())
_EXPORT_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def pandas_to_table(source: Any, schema: pa.Schema | None) -> pa.Table:
    """Its columns, and then its index unless that only numbers the rows.

    `schema` settles what objects could be read as in several ways.
    """
    pandas = sys.modules["pandas"]
    frame = source.to_frame("value") if source.ndim == 1 else source.copy(deep=False)
    for labels in (frame.columns, pandas.Index([str(label) for label in frame.columns])):
        if not labels.is_unique:
            name = labels[labels.duplicated()][0]
            raise InvalidArgumentError(f"the frame has more than one column {name!r}; rename them")

    keeps_index = frame.index.name is not None or not isinstance(frame.index, pandas.RangeIndex)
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


def pandas_to_column(values: Any, name: str, schema: pa.Schema | None) -> pa.ChunkedArray:
    """The values of a series, an index or one of pandas' arrays, by position."""
    pandas = sys.modules["pandas"]
    flat = values.to_flat_index() if isinstance(values, pandas.MultiIndex) else values
    series = pandas.Series(flat, dtype=flat.dtype).reset_index(drop=True)
    return pandas_to_table(series.to_frame(name), schema)[0]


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
    if is_filtered and (noted := table.schema.pandas_metadata):
        # A range is that of the first frame stored, and pyarrow applies it if the lengths agree.
        noted["index_columns"] = [name for name in noted["index_columns"] if isinstance(name, str)]
        metadata = {**table.schema.metadata, b"pandas": json.dumps(noted)}
        table = table.replace_schema_metadata(metadata)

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
        parts.append(pandas.Categorical.from_codes(codes, labels, chunk.type.ordered))
    differ = any(part.dtype != parts[0].dtype for part in parts)
    return pandas.Series(pandas.api.types.union_categoricals(parts, ignore_order=differ))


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
