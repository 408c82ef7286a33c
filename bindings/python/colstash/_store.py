"""The store."""

import atexit
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from colstash import _native
from colstash._appending import Declarations, append
from colstash._arguments import (
    Level,
    Path,
    check_count,
    check_path,
    check_schema,
    check_size,
    check_text,
)
from colstash._computation import Computation
from colstash._dataset import Dataset
from colstash._errors import ClosedError, InvalidArgumentError, NotFoundError
from colstash._files.reading import TextOptions
from colstash._following import follow_files
from colstash._job import Job
from colstash._native import format_size
from colstash._progress import progress_line
from colstash._source_types import ArrowFiles, Source
from colstash._sources import exportable, is_foreign_stream
from colstash._writing import pieces_of

if TYPE_CHECKING:
    from colstash._files.cached import CachedFiles


class Store:
    """Datasets within one budget of memory, and a disk behind it.

    Any number of threads may use a store at once. Long calls release the GIL, and Ctrl-C stops
    them. In a forked child, calls on the parent's store raise `ClosedError`, but its datasets
    can be read.

    Args:
        memory_limit: Bytes, or text such as "2GiB". By default, a share of what the machine or its
            cgroup allows.
        spill_dir: Where blocks go that do not fit. By default, a temporary directory.
        disk_limit: The most that spilled blocks may take, as bytes or text.
        threads: The most threads that one call uses; 1 is the caller's only. By default, one
            for each core.
        progress: Whether long calls show a progress line when standard error is a terminal.
    """

    def __init__(
        self,
        memory_limit: int | str | None = None,
        *,
        spill_dir: Path | None = None,
        disk_limit: int | str | None = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        self._progress = progress
        self._computations: dict[str, Computation] = {}
        self._declarations = Declarations()
        self._naming = threading.RLock()  # Keeps `_computations` in step with the names.
        self._jobs: weakref.WeakSet[Job] = weakref.WeakSet()
        self._native = _native.Store(
            0 if memory_limit is None else _check_memory_limit(memory_limit),
            b"" if spill_dir is None else check_path(spill_dir, "spill_dir"),
            None if disk_limit is None else check_size(disk_limit, "disk_limit"),
            0 if threads is None else check_count(threads, "threads"),
            _warn,
        )
        _stores.add(self)

    def __repr__(self) -> str:
        try:
            stats = self.stats()
        except ClosedError:
            return "<colstash.Store: closed>"
        total = len(stats["datasets"])
        return (
            f"<colstash.Store: {total} dataset{'s' * (total != 1)}, "
            f"{format_size(stats['memory_used'])} of {format_size(stats['memory_limit'])} "
            f"in memory, {format_size(stats['disk_used'])} on disk>"
        )

    def persist(
        self,
        name: str,
        source: Source,
        *,
        level: Level = "memory_and_disk",
        schema: Any = None,
        replace: bool = False,
    ) -> Dataset:
        """Reads the source now, once, and keeps it. If this raises, nothing is kept.

        A source is converted a few MiB at a time, so large rows, matrices and nulls keep to the
        budget. A generator may refill the objects that it has yielded, at any depth.

        Ints are int64, or uint64 or a decimal if they need it. For a column that has both negative
        ints and those from 2**63 to 2**64, declare a decimal. An enum is stored as its value.
        Polars' 128-bit integers, for which Arrow has no type, become decimals of 38 digits, and its
        Object columns are refused.

        A pandas index is stored as columns, unless it is a RangeIndex with no name. Any other index
        with no name becomes `__index_level_0__`, so call `reset_index(drop=True)` on filtered
        frames that are parts of one dataset. Objects in columns, indexes and categories get their
        types as rows do. Column labels become text, and a frame that repeats one is refused.

        With a schema, rows may be plain tuples, and a dict may be a map. A key that the schema
        lacks is an error, and so is a time that would gain or lose a zone other than UTC.

        Args:
            name: What `store[name]` finds it by.
            source: Anything with `__arrow_c_stream__` or `__arrow_c_array__`; a pyarrow dataset,
                scanner or `ParquetFile`; a Polars `LazyFrame`; a dict of columns; or an iterable
                of batches, frames, dicts, dataclasses, named tuples or plain values.
                The types of an iterable widen to hold whatever comes late in it.
            level: "memory_only" raises `OverBudgetError` if the data does not fit,
                "memory_and_disk" spills what does not, and "disk_only" goes straight to disk.
            schema: The columns, as anything that `pyarrow.schema` takes. A value that would be
                changed or dropped to fit them is an error. To name only some columns, end with
                `...`, as in `{"zip": pa.string(), ...: ...}` or `[("zip", pa.string()), ...]`.
            replace: Take the name from a dataset that has it, once the new one is complete.
        """
        check_text(name, "a dataset's name")
        declared = check_schema(schema)
        superseded = self._computations.get(name)
        with progress_line(name, self._progress) as report:
            options = (check_text(level, "level"), bool(replace), report)
            source = exportable(source, declared)
            if declared is None and is_foreign_stream(source):
                native = self._native.persist(name, source.__arrow_c_stream__(), *options)
            else:
                native = self._native.persist_pieces(name, pieces_of(source, declared), *options)
        self._forget(name, superseded)
        self._declarations.add(native, declared)
        return Dataset._wrap(self, native)

    def dataset(
        self,
        name: str,
        partitions: int,
        compute: Callable[[int], Source | None],
        *,
        level: Level = "memory_and_disk",
        schema: Any = None,
        replace: bool = False,
    ) -> Dataset:
        """A dataset whose partitions are computed when they are first read, and again if lost.

        `compute(partition)` returns anything that `persist` takes, or None for no rows, and the
        same rows each time. It may run on several threads at once, and may read other datasets.
        What it raises reaches the reader. The types widen to hold every partition, so without a
        whole `schema`, all are computed before a scan yields its first row.
        """
        declared = check_schema(schema)
        computation = Computation(compute, declared, f"the dataset {name!r}")
        with self._naming:
            native = self._native.dataset(
                check_text(name, "a dataset's name"),
                check_count(partitions, "partitions"),
                computation.weakly(),
                computation.schema_capsule(),
                check_text(level, "level"),
                bool(replace),
            )
            self._computations[name] = computation
        self._declarations.add(native, declared)
        return Dataset._wrap(self, native, computation)

    def cache(
        self,
        source: Path | Iterable[Path] | ArrowFiles,
        name: str | None = None,
        *,
        level: Level = "memory_and_disk",
        schema: Any = None,
        replace: bool = False,
        encoding: str = "utf-8",
        delimiter: str | None = None,
        quote: str = '"',
        skip: int | None = None,
        header: bool | None = None,
        decimal: Literal["point", "comma"] | None = None,
        dates: Literal["day-first", "month-first"] | None = None,
    ) -> Dataset:
        """A dataset of files, whose partitions are read when first used, and again if lost.

        Only the list of files and their footers are read now. The dataset is of the files as they
        are now: to need a partition whose file has changed since is a `LostError`. The same call
        again gives the same dataset, unless a file has come, gone or changed. Then it gives a new
        one, and frees earlier ones that are no longer held. With a `name`, it replaces the old one.

        Args:
            source: A file, a directory or a glob, as a path or a URI; a list of those; or a
                `pyarrow.dataset.Dataset`. Paths may be of Parquet, Arrow, ORC, CSV or JSON, and
                directories such as `year=2024` become columns.
            name: By default, the path.
            level: As in `persist`, but with "memory_only" what is evicted is read again from the
                files, and not kept on disk.
            schema: As in `persist`. Without it, the types widen to hold every file.
            replace: Read the files anew, and take the name from any dataset that has it.
            encoding: Of text, such as "windows-1252" or "utf-16".
            delimiter: Of CSV. This and those below are needed only where a file is ambiguous.
            quote: Either kind of quote, or "" if quotes mean nothing.
            skip: The number of lines above the table.
            header: Whether a row names the columns.
            decimal: The decimal mark.
            dates: How to read 01/02/2024.
        """
        from colstash._files.cached import CachedFiles  # noqa: PLC0415 - slow to import

        options = TextOptions.checked(
            encoding=encoding,
            delimiter=delimiter,
            quote=quote,
            skip=skip,
            header=header,
            decimal=decimal,
            dates=dates,
        )
        declared = check_schema(schema)
        files = CachedFiles(follow_files(source), options, declared)
        with self._naming:
            if name is None:
                name = self._name_for(files, level, replace=replace)
                files.is_unnamed = True
            earlier = self._cached_as(check_text(name, "a dataset's name"))
            if earlier and (earlier.request != files.request or self[name].level != level):
                earlier = None
            if earlier and earlier.stamps == files.stamps and not replace:
                return self[name]
            computation = Computation(files, files.schema, f"the dataset {name!r}")
            native = self._native.dataset(
                name,
                files.partitions,
                computation.weakly(),
                computation.schema_capsule(),
                check_text(level, "level"),
                bool(replace) or earlier is not None,
                rows=files.rows,
            )
            self._computations[name] = computation
        self._declarations.add(native, declared)
        return Dataset._wrap(self, native, computation)

    def load(
        self,
        directory: Path,
        name: str | None = None,
        *,
        level: Level = "memory_and_disk",
        replace: bool = False,
    ) -> Dataset:
        """The dataset that `Dataset.save` wrote, by default under the directory's own name.

        Only the manifest is read now. A file that is missing or damaged raises `CorruptError`,
        which names it, when it is read.
        """
        superseded = self._computations.copy()
        native = self._native.load(
            check_path(directory, "directory"),
            "" if name is None else check_text(name, "a dataset's name"),
            check_text(level, "level"),
            bool(replace),
        )
        self._forget(native.name(), superseded.get(native.name()))
        return Dataset._wrap(self, native)

    def job(self, directory: Path, id: str, *, keep: bool = False) -> Job:
        """Starts or resumes a job, which keeps its checkpoints in a subdirectory of `directory`.

        With `keep`, leaving `with` never removes them. That is for a job that runs again over more
        items, such as each day.

        Raises `AlreadyExistsError` if that job is running, in this process or another.
        """
        native = self._native.job(check_path(directory, "directory"), check_text(id, "a job's id"))
        job = Job._wrap(self, native, id, keep=keep)
        self._jobs.add(job)
        return job

    def names(self) -> list[str]:
        """The names of its datasets, sorted."""
        return self._native.names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())

    def __bool__(self) -> bool:
        return True

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._native.find(check_text(name, "a name")) is not None

    def __getitem__(self, name: str) -> Dataset:
        native = self._native.find(check_text(name, "a dataset's name"))
        if native is None:
            raise NotFoundError(f"the store has no dataset {name!r}")
        return Dataset._wrap(self, native, self._computations.get(name))

    def stats(self) -> dict[str, Any]:
        """Bytes, peaks, hits, misses, evictions, spills and pins; and under "datasets", by name."""
        return self._native.stats()

    @property
    def memory_limit(self) -> int:
        """In bytes. Setting it, to bytes or text, evicts down to the new limit."""
        return self._native.memory_limit()

    @memory_limit.setter
    def memory_limit(self, size: int | str) -> None:
        self._native.set_memory_limit(_check_memory_limit(size))

    @property
    def closed(self) -> bool:
        """Whether calls on it raise `ClosedError`."""
        return self._native.closed()

    def close(self) -> None:
        """Stops computations, and removes every dataset and spill file. What was read stays valid.

        Jobs that are still open first save what they have staged, and keep their checkpoints.
        """
        try:
            with suppress(ClosedError):
                self._native.close()  # First, since a job waits for the stages that this stops.
            for job in list(self._jobs):
                with suppress(ClosedError):
                    job.close()
        finally:
            self._computations.clear()

    def __reduce__(self) -> NoReturn:
        raise InvalidArgumentError(
            "a store cannot be pickled; hand the worker one of its datasets, or a scan"
        )

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _append(self, dataset: Dataset, source: Source, schema: Any) -> None:
        made_with = self._declarations.find(dataset._native)
        append(dataset, source, made_with if schema is None else check_schema(schema))

    def _name_for(self, files: "CachedFiles", level: Level, *, replace: bool) -> str:
        """That of the same call's dataset, or a free one once those that it outdates have gone."""
        cached = {name: self._cached_as(name) for name in list(self._computations)}
        unnamed = {name: each for name, each in cached.items() if each and each.is_unnamed}
        for name, earlier in unnamed.items():
            if files.outdates(earlier):
                self._unpersist_unless_held(name)
        for name, earlier in unnamed.items():
            is_wanted = earlier.request == files.request and (
                replace or not files.outdates(earlier)
            )
            if is_wanted and name in self and self[name].level == level:
                return name
        names = (files.name if n == 1 else f"{files.name}#{n}" for n in count(1))
        return next(name for name in names if name not in self)

    def _unpersist_unless_held(self, name: str) -> None:
        """Every handle and scan of a computed dataset refers to its computation."""
        reference = weakref.ref(self._computations.pop(name))
        if (computation := reference()) is None:
            self[name].unpersist()
        else:
            self._computations[name] = computation

    def _cached_as(self, name: str) -> "CachedFiles | None":
        """Those of the dataset, if it came from `cache` and has had nothing appended."""
        from colstash._files.cached import CachedFiles  # noqa: PLC0415 - slow to import

        earlier = getattr(self._computations.get(name), "_function", None)
        if not isinstance(earlier, CachedFiles):
            return None
        return earlier if name in self and self[name].partitions == earlier.partitions else None

    def _forget_schema(self, dataset: _native.Dataset) -> None:
        self._declarations.remove(dataset)

    def _forget(self, name: str, computation: object) -> None:
        """Lets go of the function of a dataset that has lost its name."""
        if computation is not None:
            with self._naming:
                if self._computations.get(name) is computation:
                    del self._computations[name]


def _check_memory_limit(size: int | str) -> int:
    if limit := check_size(size, "memory_limit"):
        return limit
    raise InvalidArgumentError("memory_limit must be more than 0")


def _warn(message: bytes) -> None:
    warnings.warn(message.decode(errors="backslashreplace"), RuntimeWarning, stacklevel=1)


_stores: "weakref.WeakSet[Store]" = weakref.WeakSet()


@atexit.register
def _close_stores() -> None:
    """Removes spill files and ends threads while those can still run Python code."""
    with ExitStack() as closing:
        for store in list(_stores):
            closing.callback(store.close)
