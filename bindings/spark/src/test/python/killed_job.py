"""Run by KilledJobSuite through spark-submit, with the jar and none of colstash's settings.

It checks jobs from Python, and then waits in the middle of a save to be killed.
"""

import os
import signal
import sys
import threading
import time
import uuid
from pathlib import Path

import pytest
from pyspark.sql import DataFrame, SparkSession, functions

import colstash

root = Path(sys.argv[1])
spark = SparkSession.builder.getOrCreate()


def reasons(source: DataFrame, factor: int, *, keep: bool = True) -> tuple[DataFrame, list]:
    with colstash.spark.job(spark, root, "edited", keep=keep) as job:
        first = job.stage("first", lambda: source.select("id"))
        second = job.stage("second", lambda: first.select((first.id * factor).alias("n")))
        assert job.stage("first", lambda: source.select("id")) is first
    return second, [job.why_computed(name) for name in ("first", "second")]


def small(limit: int) -> DataFrame:
    return spark.range(0, 9, 1, 2).where(functions.col("id") < limit)


def listed(count: int) -> DataFrame:
    return spark.createDataFrame([(number,) for number in range(count)], "id long")


# A stage counts by its function, and by the plans of the DataFrames that it uses.
reasons(small(3), 2)
_, why = reasons(small(3), 5)
assert why[0] is None, why
assert why[1].startswith("the variable factor "), why
_, why = reasons(listed(3), 5)
assert why[0].startswith("the variable source"), why
_, why = reasons(listed(4), 5)
assert why[0].startswith("the variable source"), why
second, why = reasons(listed(4), 5, keep=False)
assert why == [None, None], why
assert not (root / "edited").exists()
assert [row.n for row in second.unpersist().collect()] == [0, 5, 10, 15]


def shifted(step: int) -> tuple[int, bool]:
    column = functions.udf(lambda number: number + step, "long")("id")
    with colstash.spark.job(spark, root, "column", keep=True) as job:
        return job.stage("a", lambda: small(1).select(column)).head()[0], not job.why_computed("a")


# A column counts by the code of its functions.
assert [shifted(1), shifted(1), shifted(9)] == [(1, False), (1, True), (9, False)]

with pytest.raises(colstash.InvalidArgumentError, match="must be a SparkSession"):
    colstash.spark.job(spark.sparkContext, root, "id")
with pytest.raises(colstash.InvalidArgumentError, match="the id of a job is empty"):
    colstash.spark.job(spark, root, "")

with colstash.spark.job(spark, root, "stopped") as job:
    with pytest.raises(colstash.AlreadyExistsError, match="already running"):
        colstash.spark.job(spark, root, "stopped")
    with pytest.raises(colstash.InvalidArgumentError, match="must return a DataFrame"):
        job.stage("none", lambda: None)
    with pytest.raises(colstash.InvalidArgumentError, match="by its own function"):
        job.stage("self", lambda: job.stage("self", lambda: small(1)))
    with pytest.raises(colstash.NotFoundError, match="does not exist"):
        job.stage("missing", lambda: small(1), inputs=root / "missing")


def press_ctrl_c() -> None:
    while not spark.sparkContext.statusTracker().getActiveJobsIds():
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)


threading.Thread(target=press_ctrl_c).start()
with pytest.raises(KeyboardInterrupt), colstash.spark.job(spark, root, "stopped") as job:
    job.stage("endless", lambda: spark.range(1 << 60).where("xxhash64(id) = id"))
assert not (root / "stopped").exists()

noise = functions.udf(lambda: str(uuid.uuid4())).asNondeterministic()
with colstash.spark.job(spark, f"gated://{root}", "job") as job:
    saved = job.stage("saved", lambda: small(9).withColumn("noise", noise()), version="")
    job.wait()
    job.stage("cut", lambda: saved.select("noise"), version="")
    (root / "seen").write_text(" ".join(row.noise for row in saved.collect()))
    (root / "ready").touch()
    time.sleep(600)
