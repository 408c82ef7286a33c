"""What colstash.spark.job refuses before it reaches Spark. Spark's own suites test the rest."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import colstash


def session(*modules: str) -> object:
    """An object whose classes are named as those of PySpark's sessions are."""
    bases = tuple(type("SparkSession", (), {"__module__": module}) for module in modules)
    return type("Session", bases, {})()


def test_importing_colstash_brings_jobs_and_not_pyspark() -> None:
    program = "import colstash, sys; colstash.spark.job; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
    assert "spark" not in colstash.__all__


def test_spark_connect_is_refused() -> None:
    with pytest.raises(colstash.UnsupportedError, match="Spark Connect"):
        colstash.spark.job(session("pyspark.sql.connect.session"), "checkpoints", "id")


def test_a_session_without_the_jar_is_told_how_to_get_it() -> None:
    spark = session("pyspark.sql.session")
    spark._jvm = type("JavaPackage", (), {"__getattr__": lambda self, _: self})()
    with pytest.raises(colstash.UnsupportedError, match=r"colstash\.spark\.configure"):
        colstash.spark.job(spark, "checkpoints", "id")


@pytest.mark.parametrize(
    ("directory", "id", "problem"),
    [("", "id", "must be a path"), ("checkpoints", 7, "must be a str"), ("a", "b", "SparkSession")],
)
def test_bad_arguments_are_named(directory: str, id: str, problem: str) -> None:
    with pytest.raises(colstash.InvalidArgumentError, match=problem):
        colstash.spark.job(SimpleNamespace(), directory, id)
