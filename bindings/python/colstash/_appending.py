"""Adding the rows of a source to a dataset."""

import pyarrow as pa

from colstash._conversion import is_partial
from colstash._dataset import Dataset
from colstash._libraries import is_frame_of
from colstash._native import Dataset as NativeDataset
from colstash._pandas import UNNAMED_INDEX, pandas_to_tables
from colstash._shapes import has_shape, with_shapes
from colstash._source_types import Source
from colstash._sources import exportable, is_foreign_stream, to_batches
from colstash._writing import pieces_of


class Declarations:
    """The schemas that a store's datasets were made with, which appended rows must fit too."""

    def __init__(self) -> None:
        self._by_name: dict[str, tuple[NativeDataset, pa.Schema]] = {}

    def add(self, dataset: NativeDataset, declared: pa.Schema | None) -> None:
        if declared is not None:
            self._by_name[dataset.name()] = dataset, declared

    def find(self, dataset: NativeDataset) -> pa.Schema | None:
        """Never that of another dataset which has had its name."""
        owner, declared = self._by_name.get(dataset.name(), (dataset, None))
        return declared if owner.is_same(dataset) else None

    def remove(self, dataset: NativeDataset) -> None:
        if self.find(dataset) is not None:
            self._by_name.pop(dataset.name(), None)


def append(dataset: Dataset, source: Source, declared: pa.Schema | None) -> None:
    with dataset._progress_line() as report:
        if declared is None and is_frame_of("pandas", source) and _has_row_labels(dataset):
            source = pandas_to_tables(source, None, keep_range=True)
        source = exportable(source, declared)
        if shapes := _undeclared_shapes(dataset, declared):
            source = (with_shapes(batch, shapes) for batch in to_batches(source, declared))
        if declared is None and is_foreign_stream(source):
            dataset._native.append(source.__arrow_c_stream__(), report)
        else:
            dataset._native.append_pieces(pieces_of(source, declared), report)


def _undeclared_shapes(dataset: Dataset, declared: pa.Schema | None) -> dict[str, pa.DataType]:
    if declared is not None and not is_partial(declared):
        return {}
    named = () if declared is None else declared.names
    return {f.name: f.type for f in dataset.schema if f.name not in named and has_shape(f.type)}


def _has_row_labels(dataset: Dataset) -> bool:
    """Whether a filter leaves a pandas frame a RangeIndex is chance, so among labels it is kept."""
    schema = dataset.schema
    position = schema.get_field_index(UNNAMED_INDEX)
    return position >= 0 and bool(pa.types.is_integer(schema.field(position).type))
