"""A dataset of a store."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from colstash._arguments import Level, Path, check_path
from colstash._batches import Format
from colstash._capsules import Stream
from colstash._engines.held_schemas import HeldSchemas, has_duckdb_1
from colstash._errors import ClosedError, Error, InvalidArgumentError, NotFoundError
from colstash._filters import AnyFilter, Column, check_columns
from colstash._handles import Handles
from colstash._native import Dataset as NativeDataset
from colstash._native import Failure, format_size
from colstash._progress import Reporter, progress_line
from colstash._row_numbers import RowNumbers, to_row_numbers
from colstash._scan import Scan
from colstash._source_types import Source

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl


class Owner(Protocol):
    """What a dataset needs of its store."""

    _progress: bool

    def _append(self, dataset: "Dataset", source: Source, schema: Any) -> None: ...

    def _forget(self, name: str, computation: object) -> None: ...

    def _forget_schema(self, dataset: NativeDataset) -> None: ...


class Dataset:
    """Rows under a name, in numbered partitions that are each stored as one block.

    Made by a `Store` or a `Job`; it keeps its store alive. Many threads may use it at once.
    pyarrow, Polars and DuckDB read it directly, as often as they like. A read computes or loads
    the partitions that are missing, or raises: it is never short.

    It can be handed to worker processes on the same machine, by pickling or by a fork. They share
    one copy of its blocks, for as long as this process keeps the dataset.
    """

    _store: Owner | None  # None if it was unpickled.
    _name: str
    _handles: Handles
    _held_schemas: HeldSchemas
    _computation: object  # The extension refers to it only weakly.

    def __init__(self) -> None:
        raise TypeError("a Dataset comes from Store.persist, cache, dataset or load, or Job.stage")

    @classmethod
    def _wrap(cls, store: Owner, native: NativeDataset, computation: object = None) -> "Dataset":
        dataset = cls.__new__(cls)
        dataset._store = store
        dataset._name = native.name()
        dataset._handles = Handles(native)
        dataset._held_schemas = HeldSchemas()
        dataset._computation = computation
        return dataset

    @property
    def _native(self) -> NativeDataset:
        return self._handles.get()

    def __getstate__(self) -> tuple[str, bytes]:
        """A small reference. The first call computes what is missing, and writes it to disk."""
        with self._progress_line() as report:
            return self._name, self._handles.share(report)

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self._name, reference = state
        self._store = self._computation = None
        self._handles = Handles(None, reference)
        self._held_schemas = HeldSchemas()

    def __copy__(self) -> "Dataset":
        return self

    def __deepcopy__(self, memo: object) -> "Dataset":
        return self

    def __repr__(self) -> str:
        try:
            blocks = self.blocks()
            size = self.nbytes
        except (ClosedError, NotFoundError):
            return f"<colstash.Dataset {self.name!r}: gone from its store>"
        places = Counter(block["location"] for block in blocks)
        rows = sum(block["rows"] for block in blocks)
        labels = {"memory": "in memory", "disk": "on disk", "absent": "absent"}
        where = ", ".join(f"{places[key]} {label}" for key, label in labels.items() if places[key])
        is_partial = any(block["location"] == "absent" and not block["rows"] for block in blocks)
        bound = "at least " if is_partial else ""
        try:
            ratio = self.compression_ratio
        except Error:  # A damaged file is for a read to report.
            ratio = None
        against_arrow = "" if ratio is None else f" (ratio {ratio:,.2f} to Arrow)"
        return (
            f"<colstash.Dataset {self.name!r}: {bound}{rows:,} rows, "
            f"{format_size(size)}{against_arrow}, {self.level}; blocks: {where or 'none'}>"
        )

    def _repr_html_(self) -> str | None:
        """Its first rows, under each column's type, encoding and estimated bytes so far."""
        return Scan._of(self, None, None)._as_html(self)

    def __len__(self) -> int:
        return self.count()

    def __bool__(self) -> bool:
        return True  # Counting could compute every partition.

    @property
    def name(self) -> str:
        """Its name in the store."""
        return self._name

    @property
    def level(self) -> Level:
        """Where its blocks may be kept."""
        return self._native.level()

    @property
    def partitions(self) -> int:
        """The number of its partitions."""
        return self._native.partitions()

    @property
    def nbytes(self) -> int:
        """What it occupies now, in memory and on disk, metadata included, each block once."""
        return self._native.bytes()

    @property
    def compression_ratio(self) -> float | None:
        """Its bytes as Arrow over `nbytes`, estimated from a few chunks; None if none is there."""
        return self._native.compression_ratio()

    @property
    def schema(self) -> pa.Schema:
        """Its columns. Unless they were declared, computes the partitions that might widen them."""
        return self._rows().schema

    @property
    def columns(self) -> list[str]:
        """The names in its `schema`."""
        return self._rows().columns

    def blocks(self) -> list[dict[str, Any]]:
        """For each `partition`, its `rows`, `bytes` and `location`: memory, disk or absent."""
        return self._native.blocks()

    def stats(self) -> dict[str, int]:
        """Its share of `Store.stats`."""
        return self._native.stats()

    def scan(
        self,
        columns: Iterable[Column] | None = None,
        filter: AnyFilter | None = None,
        *,
        partitions: Iterable[int] | None = None,
        limit: int | None = None,
        dictionaries: bool = False,
    ) -> Scan:
        """Some columns of the rows that pass a filter, to be read later. It sees no later append.

        A filter is a list of conditions that must all hold, such as `("delay", ">", 60)`,
        `("origin", "in", ["JFK", "LGA"])` or `("tail", "is_null")`. The operators are
        `==`, `!=`, `<`, `<=`, `>`, `>=`, `between`, `in`, `not in`, `is_null`, `is_not_null`,
        `starts_with`, `ends_with`, `contains` and `like`. A condition may also be
        `("or", [conditions])`, `("and", [conditions])` or `("not", condition)`. Nulls follow SQL's
        logic, -0.0 equals 0.0, NaN equals NaN and is above every number, and strings compare by
        bytes. Ordered categories compare in their order.

        A filter may instead be a `pyarrow.compute.Expression`. It gives the rows that
        `Table.filter` would, by pyarrow's rules and not by those above.

        A field of a struct is `("address", "city")`, or "address.city" if no column has that name.
        Among `columns`, it comes out as a column named "address.city".

        With `partitions`, it reads and computes only those, in the order given.

        With `limit`, it stops after so many rows that pass, and reads and computes no more than
        they need. Its counts and aggregates are of those rows. If the schema is not known yet, the
        scan has the types of the partitions that it needs.

        With `dictionaries`, text columns that have few distinct values come as Arrow dictionaries,
        and are never expanded. Which they are is judged from the first rows of the first partition,
        and does not depend on the columns, the filter or the limit.
        """
        rows = self._snapshot()
        scan = Scan._of(rows, columns, filter, partitions, limit=limit, dictionaries=dictionaries)
        if (columns is not None or filter is not None) and self._native.knows_schema():
            scan._check()  # Reports a bad column or value now, where it was written.
        return scan

    def take(self, rows: RowNumbers, columns: Iterable[Column] | None = None) -> pa.Table:
        """The rows that have these numbers, from 0, in this order, with any repeats.

        `rows` is a list, a range, or a NumPy or Arrow array of integers. Only those rows are
        decoded, and from disk only the chunks and columns that hold them are read. Partitions are
        computed only up to the last that is needed; if the schema is not known yet, the table has
        the types of those computed so far. A row that the dataset lacks is an error.
        """
        names = check_columns(columns)
        if isinstance(rows, range) and rows:
            # One that is far too long is refused before it is spelled out.
            self._take([rows[0], rows[-1]], []).close()
        return self._take(rows, names).read_all()

    def count(self, filter: AnyFilter | None = None) -> int:
        """The number of rows, or of those that pass a filter. With none, reads only metadata."""
        return self._rows(filter).count()

    def sum(self, column: Column, filter: AnyFilter | None = None) -> Any:
        """The sum of a column's values, or None if it has none. Only floats are rounded."""
        return self._rows(filter).sum(column)

    def mean(self, column: Column, filter: AnyFilter | None = None) -> float | None:
        """The mean of a column's numbers, or None if it has none. Nulls are left out.

        Integers and decimals are added exactly, and the result is the nearest float.
        """
        return self._rows(filter).mean(column)

    def min(self, column: Column, filter: AnyFilter | None = None) -> Any:
        """The least of a column's values, or None if it has none."""
        return self._rows(filter).min(column)

    def max(self, column: Column, filter: AnyFilter | None = None) -> Any:
        """The greatest of a column's values, or None if it has none. NaN is above every number."""
        return self._rows(filter).max(column)

    def batches(
        self,
        batch_rows: int | None = None,
        *,
        shuffle: bool | None = None,
        seed: int | None = None,
        share: tuple[int, int] | None = None,
        format: Format = "arrow",
    ) -> Iterator[Any]:
        """One pass over the rows. Every batch but the last has exactly `batch_rows`.

        With no `batch_rows`, a chunk is a batch, which is quickest.

        With `shuffle=True`, every row comes once, and any row may come anywhere. The order depends
        only on `seed` and the number of rows, so give each epoch its own seed. With none, it is new
        each time. The first batch waits for a whole pass, and what does not fit in the budget waits
        in a spill file.

        `share=(worker, workers)` gives one part of that pass, numbered from 0. The parts have no
        row in common, and their lengths differ by at most one row. All must have the same seed.

        A batch is a `pyarrow.RecordBatch`; or with `format="numpy"`, a dict of writable arrays, in
        which a column of fixed-size lists or tensors has the shape `(rows, ...)`. There a null
        number is NaN, so integers are doubles in a batch that has one.
        """
        return self._rows().batches(
            batch_rows, shuffle=shuffle, seed=seed, share=share, format=format
        )

    def head(self, rows: int = 5) -> pa.Table:
        """The first rows."""
        return self._rows().head(rows)

    def to_arrow(self) -> pa.Table:
        """Every row, decoded. The table belongs to the caller and is not charged to the store."""
        return self._rows().to_arrow()

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        """Every row, as a data frame. The options are those of `pyarrow.Table.to_pandas`.

        Integers with nulls become doubles, as in pyarrow, unless that could round one. Then
        `integer_object_nulls=True` is the default, and they are Python ints.
        """
        return self._rows().to_pandas(**options)

    def to_duckdb(
        self, connection: "duckdb.DuckDBPyConnection | None" = None
    ) -> "duckdb.DuckDBPyRelation":
        """A relation on the connection, or on DuckDB's default one. See `Scan.to_duckdb`."""
        return self._rows().to_duckdb(connection)

    def to_polars(self) -> "pl.LazyFrame":
        """A lazy frame. See `Scan.to_polars`."""
        return self._rows().to_polars()

    def append(self, source: Source, *, schema: Any = None) -> None:
        """Adds the rows of a source as new partitions, all or none, and encodes no old row again.

        The source and `schema` are as in `Store.persist`, and the types widen as they do there. By
        default, `schema` is the one that the dataset was made with, if any.

        Every handle then sees the rows. Scans, relations, lazy frames and pickles that were made
        before keep the rows and types that they had. A job's stage takes no rows, and nor does a
        dataset in a worker process.
        """
        if self._store is None:
            raise InvalidArgumentError(
                f"cannot append to {self.name!r}: it was unpickled, as if in another process"
            )
        self._store._append(self, source, schema)

    def save(self, directory: Path) -> None:
        """Writes a directory of block files and a manifest, and returns once they are durable.

        Whatever happens, an earlier save there or this one is left whole. Blocks that the earlier
        one has are not written again. A directory that holds other files is refused.
        """
        with self._progress_line() as report:
            self._native.save(check_path(directory, "directory"), report)

    def unpersist(self) -> None:
        """Frees its name now, and its blocks once open passes end. Does nothing a second time."""
        self._native.unpersist()
        if self._store is not None and not self._handles.is_borrowed:
            self._store._forget(self.name, self._computation)
            self._store._forget_schema(self._native)

    def __arrow_c_schema__(self) -> object:
        """Its columns, for any library that speaks Arrow."""
        if has_duckdb_1():
            return self._held_schemas.lend(self.schema)
        return self._rows().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new pass over every row."""
        rows = self._rows()
        if self._held_schemas:
            self._held_schemas.check(self.name, rows.schema)
        return rows.__arrow_c_stream__(requested_schema)

    def _progress_line(self) -> AbstractContextManager[Reporter | None]:
        shown = self._store is not None and self._store._progress and not self._handles.is_borrowed
        return progress_line(self.name, shown) if shown else nullcontext()

    def _take(self, rows: RowNumbers, columns: list[str] | None) -> Stream:
        _, numbers = to_row_numbers(rows).__arrow_c_array__()
        failure = Failure()
        return Stream(self._native.take(numbers, columns, failure, self), failure)

    def _rows(self, filter: AnyFilter | None = None) -> Scan:
        return Scan._of(self._snapshot(), None, filter)

    def _snapshot(self) -> "Dataset":
        """The dataset as it is now, whatever is appended later."""
        snapshot = Dataset.__new__(Dataset)
        vars(snapshot).update(vars(self), _handles=self._handles.snapshot())
        return snapshot
