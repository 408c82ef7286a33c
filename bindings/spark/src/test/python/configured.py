"""Run by ConfigureSuite: colstash.spark.configure, with the jars of this build, on a master."""

import re
import sys
import tempfile
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import colstash
from colstash.spark import _configure

master, jar, own_jar = sys.argv[1:]
OWN_PLUGIN = "colstash.spark.OwnPlugin"
_configure.JARS = Path(jar).parent


def builder() -> SparkSession.Builder:
    return SparkSession.builder.master(master).config("spark.driver.host", "127.0.0.1")


def check(spark: SparkSession) -> None:
    conf = spark.sparkContext.getConf()
    assert conf.get("spark.plugins").split(",") == [OWN_PLUGIN, "colstash.spark.Plugin"]
    jars = [Path(each).name for each in conf.get("spark.jars").split(",")]
    assert jars == [Path(own_jar).name, Path(jar).name], jars
    assert spark._jvm.System.getProperty(OWN_PLUGIN) == "started"
    frame = spark.range(0, 1000, 1, 2).cache()
    assert frame.where("id < 10").count() == 10
    cached = frame.select("*")._jdf.queryExecution().optimizedPlan().cacheBuilder()
    assert cached.serializer().getClass().getName() == "colstash.spark.CacheSerializer"


def run_opening_example(page: str, names: dict, scratch: str) -> None:
    text = (Path(__file__).resolve().parents[5] / "docs" / page).read_text(encoding="utf-8")
    listing = re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0]
    exec(listing.replace("hdfs://", scratch), names)


def check_the_manual(scratch: str) -> None:
    names: dict = {"expensive": lambda spark: spark.range(4).selectExpr("id % 2 as word")}
    run_opening_example("spark.md", names, scratch)
    spark = names["spark"]
    names["frame"] = spark.range(3)
    run_opening_example("spark-files.md", names, scratch)
    assert names["people"].count() == 3
    run_opening_example("spark-jobs.md", names, scratch)
    assert sorted(spark.read.parquet(f"{scratch}/counts").collect()) == [(0, 2), (1, 2)]
    spark.stop()


# The suite has named the user's own jar and plugin to Spark, in one of its ways.
configured = colstash.spark.configure(builder())
spark = configured.getOrCreate()
check(spark)
assert colstash.spark.configure(builder()).getOrCreate() is spark
spark.stop()

if master.startswith("local["):
    # The JVM lives on. What is set on the builder is kept too, even after configure().
    later = colstash.spark.configure(builder().config("spark.jars", own_jar))
    spark = later.config("spark.plugins", OWN_PLUGIN).getOrCreate()
    check(spark)
    spark.stop()

    too_late = colstash.spark.configure(builder())
    spark = builder().getOrCreate()
    for call in (too_late.getOrCreate, lambda: colstash.spark.configure(builder())):
        with pytest.raises(colstash.InvalidArgumentError, match="already running without"):
            call()
    spark.stop()

    with tempfile.TemporaryDirectory() as directory:
        check_the_manual(directory)
print("done")
