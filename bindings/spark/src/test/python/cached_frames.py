"""Run by ClusterSuite through spark-submit: PySpark caches native blocks with settings alone."""

import datetime
import decimal

from pyspark import StorageLevel
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
rows = [
    (
        number,
        f"id-{number}" if number % 7 else None,
        decimal.Decimal(number) / 4,
        datetime.date(2020, 1, 1) + datetime.timedelta(number),
        {"tags": [number, None]},
        Vectors.dense(number, 0.5),
    )
    for number in range(2000)
]
frame = spark.createDataFrame(rows, ["number", "name", "price", "day", "extra", "features"])
halve = functions.udf(lambda number: number // 2, "long")


def cached_packages() -> list:
    cached = spark._jsc.getPersistentRDDs().values()
    return [rdd.rdd().getClass().getName().split(".")[0] for rdd in cached]


for level in [StorageLevel.MEMORY_ONLY, StorageLevel.MEMORY_AND_DISK_DESER, StorageLevel.OFF_HEAP]:
    frame.persist(level)
    assert [tuple(row) for row in frame.select("*").collect()] == rows
    assert cached_packages() == ["colstash"]
    frame.unpersist(blocking=True)

frame.createOrReplaceTempView("people")
spark.sql("cache table people")
assert spark.sql("select count(name) from people where number < 70").first()[0] == 60
assert spark.table("people").select(halve("number")).take(3) == [(0,), (0,), (1,)]
print("done")
