"""Calling the Spark adapter through Py4J."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from colstash._errors import InvalidArgumentError, UnsupportedError, from_code

_LONGEST_SLEEP = 0.05


def jobs_package(spark: Any) -> Any:
    """The adapter's `internal.jobs`, in the JVM of this session."""
    classes = {f"{kind.__module__}.{kind.__name__}" for kind in type(spark).__mro__}
    if "pyspark.sql.connect.session.SparkSession" in classes:
        raise UnsupportedError(
            "a job runs in Spark's driver, which a Spark Connect session cannot reach. "
            "Start the session with a master, not with a remote"
        )
    if "pyspark.sql.session.SparkSession" not in classes:
        raise InvalidArgumentError(f"spark must be a SparkSession, not {type(spark).__name__}")
    package = spark._jvm.colstash.spark.internal.jobs
    # Py4J takes any name that it cannot find for that of a package.
    if type(package.JobRun).__name__ != "JavaClass":
        raise UnsupportedError(
            "this Spark was started without colstash's jar. Make the session with "
            "colstash.spark.configure(SparkSession.builder), or give spark-submit --jars"
        )
    return package


@contextmanager
def own_errors() -> Iterator[None]:
    """Raises a ColstashException as the colstash.Error of its code. Spark's pass through."""
    try:
        yield
    except Exception as error:
        thrown = getattr(error, "java_exception", None)
        if thrown is None or thrown.getClass().getName() != "colstash.spark.ColstashException":
            raise
        message = thrown.getMessage().encode(errors="backslashreplace")
        raise from_code(thrown.code(), message, 0) from error


def result_of(step: Any) -> Any:
    """Waits for a Step, which Ctrl-C cancels.

    It sleeps in Python, since a call that Py4J is interrupted in would go on in the JVM.
    """
    pause = 0.001
    try:
        while not step.isDone():
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_SLEEP)
    except BaseException:
        step.cancel()
        raise
    with own_errors():
        return step.join()
