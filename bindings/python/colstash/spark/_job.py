"""Jobs of Spark's DataFrames, which resume from the stages that they had finished."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING, Any

from colstash._arguments import Path, check_path, check_text
from colstash._errors import Error, InvalidArgumentError
from colstash._fingerprint import fingerprint
from colstash.spark._jvm import jobs_package, own_errors, result_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession  # type: ignore[import-not-found, unused-ignore]


def job(spark: "SparkSession", directory: Path, id: str, *, keep: bool = False) -> "Job":
    """Begins a run of the job `id`, for use in a `with` statement.

    Its checkpoints go under `directory`, on any of Hadoop's file systems that the driver and the
    executors all reach. A run that succeeds removes them, unless `keep` is set. Raises
    `AlreadyExistsError` if another run with this id is alive.
    """
    return Job(spark, _check_location(directory, "directory"), check_text(id, "id"), keep=keep)


class Job:
    """Keeps a checkpoint of each of its stages, so that a run that fails can be resumed.

    Made by `colstash.spark.job`. Leaving its `with` statement without an error removes the
    checkpoints, and leaving it by an exception keeps them. Its DataFrames stay readable either way.
    """

    def __init__(self, spark: "SparkSession", directory: str, id: str, *, keep: bool) -> None:
        self._jobs = jobs_package(spark)
        self._spark = spark
        self._id = id
        self._keep = keep
        self._inside = threading.local()  # Its `call` is the stage whose function is running.
        self._frames: dict[str, DataFrame] = {}
        with own_errors():
            self._run = self._jobs.JobRun(spark._jsparkSession, directory, id)
        try:
            self._directory: str = self._run.directory()
            result_of(self._run.start())
        except BaseException:
            self._run.abandon()
            raise

    def __repr__(self) -> str:
        return f"<colstash.spark job {self.id!r} in {self.directory!r}>"

    @property
    def id(self) -> str:
        """What tells it from other jobs, and from one run to the next stays the same."""
        return self._id

    @property
    def directory(self) -> str:
        """The URI of the directory that holds its checkpoints."""
        return self._directory

    def stage(
        self,
        name: str,
        compute: Callable[[], "DataFrame"],
        *,
        version: str | int | None = None,
        inputs: "Iterable[DataFrame | Path] | DataFrame | Path | None" = None,
    ) -> "DataFrame":
        """Loads the stage if it has a finished checkpoint, and otherwise calls `compute()`.

        The call returns as soon as the rows are cached, and they are saved in the background.

        A checkpoint is stale, and is replaced, if its code or what it reads has changed. Its code
        is `compute`, as for `colstash.Job.stage`, with the plans of the DataFrames that it uses; or
        `version`, if that is given. What it reads is every stage of the job that has returned, and
        the files that its DataFrame scans; or `inputs`, the DataFrames, files, directories and
        globs that you name in their place.
        """
        check_text(name, "a stage's name")
        if not callable(compute):
            raise InvalidArgumentError(
                f"the stage {name!r} needs a function that returns a DataFrame, "
                f"not a {type(compute).__name__}"
            )
        named = None if inputs is None else _check_inputs(inputs)
        parts = fingerprint(compute, readers=self._readers()) if version is None else {}
        label = "" if version is None else check_text(str(version), "version")
        asker = self._asker()
        call = self._run.call(name, asker)
        try:
            rows = result_of(self._jobs.PythonCalls.find(call, label, parts, named))
            if rows is None:
                self._inside.call = call
                rows = result_of(call.compute(_check_result(name, compute())))
        finally:
            self._inside.call = asker
            call.close()
        return self._frame(name, rows)

    def why_computed(self, name: str) -> str | None:
        """Why the stage's function was called, such as "stage 'days' has changed".

        None if the stage was loaded. It is known before the function starts.
        """
        with own_errors():
            reason = self._run.whyComputed(check_text(name, "a stage's name"))
        return str(reason.get()) if reason.isDefined() else None

    def wait(self) -> None:
        """Returns once all that was staged is durable. Raises if something could not be saved."""
        result_of(self._run.awaitSaves())

    def succeed(self) -> None:
        """Ends the job and removes its checkpoints. Raises instead if a save has failed."""
        self._end(succeeded=True)

    def close(self) -> None:
        """Ends the job once all that was staged is saved, and keeps its checkpoints.

        Ctrl-C cancels the saves.
        """
        self._end(succeeded=False)

    def __enter__(self) -> "Job":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self._end(succeeded=not self._keep and not self._run.hasEnded())
            return
        try:
            self.close()
        except Error as failure:
            # The caller's own exception matters more, and must not be replaced.
            warnings.warn(f"job {self.id!r}: {failure}", RuntimeWarning, stacklevel=2)

    def _asker(self) -> Any:
        return getattr(self._inside, "call", None)

    def _end(self, *, succeeded: bool) -> None:
        with own_errors():
            step = self._run.end(succeeded, self._asker())
        try:
            result_of(step)
        finally:
            self._run.abandon()
            self._frames.clear()

    def _frame(self, name: str, rows: Any) -> "DataFrame":
        if name not in self._frames or not rows.equals(self._frames[name]._jdf):
            self._frames[name] = import_module("pyspark.sql").DataFrame(rows, self._spark)
        return self._frames[name]

    def _readers(self) -> dict[str, Callable[[Any], Iterable[object]]]:
        """What PySpark's objects count by, among the values that a function uses."""
        return {
            "pyspark.Broadcast": lambda shared: [shared.value],
            "pyspark.Column": lambda column: [self._jobs.PythonCalls.describe(column._jc)],
            "pyspark.DataFrame": lambda frame: [result_of(self._run.describe(frame._jdf))],
            "pyspark.DataType": lambda kind: [kind.json()],
            "pyspark.GroupedData": lambda groups: [groups.count()],
            "pyspark.WindowSpec": lambda window: [_any_column().over(window)],
        }


def _any_column() -> Any:
    return import_module("pyspark.sql.functions").row_number()


def _is_frame(value: object) -> bool:
    return "_jdf" in getattr(value, "__dict__", ())


def _check_result(name: str, result: Any) -> Any:
    if not _is_frame(result):
        raise InvalidArgumentError(
            f"the function of stage {name!r} must return a DataFrame of Spark's, "
            f"not {type(result).__name__}"
        )
    return result._jdf


def _check_location(path: Any, what: str) -> str:
    return check_text(os.fsdecode(check_path(path, what)), what)


def _check_inputs(inputs: Any) -> list[Any]:
    if _is_frame(inputs) or isinstance(inputs, str | bytes | os.PathLike):
        inputs = [inputs]
    if not isinstance(inputs, Iterable):
        raise InvalidArgumentError(f"inputs must be a list of DataFrames and paths, not {inputs!r}")
    if isinstance(inputs, set | frozenset):  # Their order counts, and a set's varies by process.
        inputs = sorted(inputs, key=str)
    return [
        one._jdf if _is_frame(one) else _check_location(one, "an input that is not a DataFrame")
        for one in inputs
    ]
