"""Jobs that resume from the stages that they had finished."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from types import TracebackType
from typing import Any, TypeAlias

from colstash._arguments import Level, Path, check_count, check_path, check_schema, check_text
from colstash._computation import Computation
from colstash._conversion import is_partial
from colstash._dataset import Dataset, Owner
from colstash._errors import Error, InvalidArgumentError
from colstash._fingerprint import fingerprint
from colstash._following import Follower
from colstash._items import Description, check_items, describe_items
from colstash._native import Dataset as NativeDataset
from colstash._native import Job as NativeJob
from colstash._progress import progress_line
from colstash._source_types import Source
from colstash._writing import Piece

_Pieces: TypeAlias = Callable[..., Iterator[Piece]]


class Job:
    """Keeps a checkpoint of each of its stages, so that a run that fails can be resumed.

    Made by `Store.job`, for use in a `with` statement. Leaving that without an error removes the
    checkpoints, unless the job was made with `keep`; leaving it by an exception keeps them. Its
    datasets stay readable either way.
    """

    _store: Owner
    _native: NativeJob
    _id: str
    _results: set[str]  # The names of its stages' datasets.
    _keep: bool
    _ended = False

    def __init__(self) -> None:
        raise TypeError("a Job comes from Store.job")

    @classmethod
    def _wrap(cls, store: Owner, native: NativeJob, id: str, *, keep: bool) -> "Job":
        job = cls.__new__(cls)
        job._store = store
        job._native = native
        job._id = id
        job._keep = keep
        job._results = set()
        return job

    def __repr__(self) -> str:
        return f"<colstash.Job {self.id!r} in {self.directory!r}{', ended' * self._ended}>"

    @property
    def id(self) -> str:
        """What tells it from other jobs, and from one run to the next stays the same."""
        return self._id

    @property
    def directory(self) -> str:
        """Where its checkpoints are."""
        return os.fsdecode(self._native.directory())

    def stage(
        self,
        name: str,
        compute: Callable[..., Source | None],
        *,
        over: Iterable[Any] | Dataset | None = None,
        partitions: int | None = None,
        version: str | int | None = None,
        inputs: Iterable[Dataset | Path] | Dataset | Path | None = None,
        schema: Any = None,
        level: Level = "memory_and_disk",
    ) -> Dataset:
        """Loads the stage if it has a finished checkpoint, and otherwise computes it.

        `compute()` returns anything that `Store.persist` takes, or None for no rows. The call
        returns as soon as that is cached, and it is saved in the background. With `partitions`,
        `compute(partition)` runs on several threads, and only for the partitions that have no
        checkpoint.

        With `over`, the stage has a partition for each item of a list, which `compute(item)` makes;
        or for each partition of a dataset, which `compute` gets as a `Scan`. Checkpoints then go by
        item, so only new and changed items are computed. An item counts by its type and value, and
        any path or text in it that names a file or directory by those files' sizes and times. A
        function that uses the whole list, or a whole stage, is stale when that changes.

        A checkpoint is stale, and is replaced, if its code, its `schema` or what it reads has
        changed. Its code is `compute`, with the plain values and your own functions that it uses;
        or `version`, if that is given. What it reads is every stage of the job that has returned,
        and the files that `compute` caches; or `inputs`, the datasets, files and directories that
        you name in their place. With `over`, only those stages count that `compute` uses, or whose
        rows were read outside any stage; and with a `version` too, all that have been read in any
        way, other than as items.

        With no `version`, these count as its code:

        - The function's bytecode and defaults, so a new minor version of Python is a change.
        - Your own functions, classes and modules that it uses, at any depth.
        - The values that those close over or read as globals: numbers, text, containers, your own
          objects, arrays, tables, frames and datasets. Those of pyarrow count by their files.

        These do not:

        - Comments, docstrings, line numbers and file names.
        - The code of the standard library and of installed packages.
        - Other objects of libraries, such as connections, readers and loggers.
        - Containers that it only appends to.
        - The environment, the command line, and files that it opens with other libraries.
        """
        declared = check_schema(schema)
        computation = Computation(compute, declared, f"the stage {name!r}")
        if partitions is not None and over is not None:
            raise InvalidArgumentError("a stage takes either partitions or over, not both")
        shape, function = (
            _numbered(computation, partitions)
            if over is None
            else self._mapped(computation, over, with_code=version is None)
        )
        parts = {}
        if version is None:
            # A mapped stage may use another through a cache, with no read for the job to see.
            followed = self._results if over is None else ()
            parts = fingerprint(compute, lambda read: inputs is not None or read in followed)
        if declared is not None and is_partial(declared):
            parts["schema"] = declared.serialize().to_pybytes().hex()
        follower = Follower(function, shape if isinstance(shape, list) else [])
        with (
            follower.listening() if inputs is None else nullcontext(),
            progress_line(check_text(name, "a stage's name"), self._store._progress) as report,
        ):
            native = self._native.stage(
                name,
                shape,
                follower.run,
                "" if version is None else check_text(str(version), "version"),
                parts,
                None if inputs is None else _check_inputs(inputs),
                computation.schema_capsule(),
                check_text(level, "level"),
                report,
            )
        self._results.add(native.name())
        return Dataset._wrap(self._store, native)

    def why_computed(self, name: str) -> str | None:
        """Why the stage's function was called, such as "stage 'days' has changed".

        None if the stage was loaded. It is known before the function starts.
        """
        reason = self._native.why_computed(check_text(name, "a stage's name"))
        return None if reason is None else os.fsdecode(reason)

    def wait(self) -> None:
        """Returns once all that was staged is durable. Raises if something could not be saved."""
        self._native.wait()

    def succeed(self) -> None:
        """Ends the job and removes its checkpoints. Raises instead if a save has failed.

        A stage that is costly to copy keeps its files in the job's directory, as no checkpoint,
        until it is unpersisted or the store closes.
        """
        self._ended = True
        self._native.succeed()

    def close(self) -> None:
        """Ends the job once all that was staged is saved, and keeps its checkpoints."""
        self._ended = True
        self._native.close()

    def __enter__(self) -> "Job":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None and not self._ended and not self._keep:
            try:
                self.succeed()
            finally:
                self.close()  # A job that could not clean up is still running, and holds its id.
            return
        try:
            self.close()
        except Error as failure:
            if error is None:
                raise
            # The caller's own exception matters more, and must not be replaced.
            warnings.warn(f"job {self.id!r}: {failure}", RuntimeWarning, stacklevel=2)

    def _mapped(
        self, computation: Computation, over: Iterable[Any] | Dataset, *, with_code: bool
    ) -> tuple[list[Description] | NativeDataset, _Pieces]:
        if isinstance(over, Dataset):
            # Reading its own item does not make the function depend on the whole dataset.
            source = Dataset._wrap(self._store, NativeJob.unheard(over._native), over._computation)
            return source._native, lambda at: computation.part(at, source.scan(partitions=[at]))
        items = check_items(over)
        return describe_items(items, with_code=with_code), lambda at: computation.item(items[at])


def _numbered(computation: Computation, partitions: int | None) -> tuple[int | None, _Pieces]:
    if partitions is None:
        return None, computation.whole
    return check_count(partitions, "partitions"), computation.partition


def _check_inputs(inputs: Iterable[Dataset | Path] | Dataset | Path) -> list[NativeDataset | bytes]:
    if isinstance(inputs, Dataset | str | bytes | os.PathLike):
        inputs = [inputs]
    if not isinstance(inputs, Iterable):
        raise InvalidArgumentError(f"inputs must be a list of datasets and paths, not {inputs!r}")
    if isinstance(inputs, set | frozenset):  # Their order counts, and a set's varies by process.
        inputs = sorted(inputs, key=lambda one: one.name if isinstance(one, Dataset) else str(one))
    return [
        one._native
        if isinstance(one, Dataset)
        else check_path(one, "an input that is not a colstash.Dataset")
        for one in inputs
    ]
