"""Run by ClusterSuite through spark-submit: PySpark and SQL use the format with only the jar."""

import sys

from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
path = sys.argv[1]
spark.range(3).write.format("colstash").save(path)
spark.range(3, 5).write.save(path, format="colstash", mode="append")
frame = spark.read.format("colstash").load(path)
is_odd = functions.udf(lambda number: number % 2 == 1, "boolean")
assert [row.id for row in frame.where(is_odd("id")).where("id > 1").collect()] == [3]
assert spark.sql(f"select id from colstash.`{path}` where id > 3").collect() == [(4,)]
print("done")
