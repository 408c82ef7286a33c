"""Running an expression on batches, with pyarrow."""

from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from colstash._errors import NotFoundError, TypeMismatchError

# pyarrow has few kernels for views.
_FOR_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def check(expression: pc.Expression, schema: pa.Schema) -> None:
    """Refuses what `Table.filter` would, before any row is read."""
    fields = [field.with_type(_without_views(field.type)) for field in schema]
    try:
        pa.Table.from_batches([], pa.schema(fields)).filter(expression)
    except pa.ArrowException as error:
        reason = str(error).partition("\n")[0]
        if reason.startswith("No match for"):
            field = reason.removeprefix("No match for ").partition(") in ")[0]
            raise NotFoundError(f"the filter names a field that is not there: {field})") from None
        raise TypeMismatchError(f"the filter does not suit the columns: {reason}") from None


def evaluate(
    expression: pc.Expression, batch: pa.RecordBatch, schema: pa.Schema
) -> pa.BooleanArray:
    """For each row, whether it passes, with the columns taken as the types of `schema`."""
    from pyarrow import acero  # noqa: PLC0415 - slow to import

    columns = [
        _cast(c, _without_views(t)) for c, t in zip(batch.columns, schema.types, strict=True)
    ]
    # With no column, a table would have no rows.
    table = pa.table(columns or [pa.nulls(batch.num_rows)], names=schema.names or [""])
    steps = [
        acero.Declaration("table_source", acero.TableSourceNodeOptions(table)),
        acero.Declaration("project", acero.ProjectNodeOptions([expression], ["passes"])),
    ]
    [passes] = acero.Declaration.from_sequence(steps).to_table(use_threads=False).columns
    return passes.combine_chunks().fill_null(False)


def keep(batch: pa.RecordBatch, passes: pa.BooleanArray) -> pa.RecordBatch:
    """The rows that pass, of which there must be some."""
    if passes.true_count == batch.num_rows or not batch.num_columns:
        return batch.slice(0, passes.true_count)
    columns = [_keep(column, passes) for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def _keep(column: pa.Array, passes: pa.BooleanArray) -> pa.Array:
    try:
        return _cast(_cast(column, _without_views(column.type)).filter(passes), column.type)
    except pa.ArrowNotImplementedError:
        runs, start = [], 0
        for is_kept, run in groupby(passes.to_pylist()):
            length = len(list(run))
            runs += [column.slice(start, length)] if is_kept else []
            start += length
        return pa.concat_arrays(runs)


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
    return column if column.type == kind else column.cast(kind)


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return next((plain for view, plain in _FOR_VIEWS.items() if kind == view), kind)
