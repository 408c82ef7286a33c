"""What colstash.spark.configure refuses before any JVM starts. Spark's tests run it for real."""

import sys
import types

import pytest

import colstash
from colstash.spark import _configure


class Builder:
    def __init__(self, **options):
        self._options = options

    def getOrCreate(self):  # noqa: N802
        pytest.fail("a session was started")

    create = getOrCreate


@pytest.fixture
def pyspark(monkeypatch, tmp_path):
    module = types.SimpleNamespace(
        __version__="4.1.0", SparkContext=types.SimpleNamespace(_active_spark_context=None)
    )
    monkeypatch.setitem(sys.modules, "pyspark", module)
    monkeypatch.setitem(sys.modules, "pyspark.util", types.SimpleNamespace())
    monkeypatch.setattr(_configure, "JARS", tmp_path)
    (tmp_path / "colstash-spark.jar").touch()
    return module


@pytest.mark.parametrize("version", ["3.4.4", "3.50.0", "5.0.0.dev0"])
def test_an_unsupported_pyspark_is_named(pyspark, version):
    pyspark.__version__ = version
    with pytest.raises(colstash.UnsupportedError, match=f"3.5 or 4, but this is PySpark {version}"):
        colstash.spark.configure(Builder())


@pytest.mark.parametrize(
    ("version", "jar"),
    [("3.5.6+amzn.1", "spark-3.5.jar"), ("4.0.0", "spark-4.0.jar"), ("4.10.1", "spark.jar")],
)
def test_a_package_without_jars_names_the_one_that_it_lacks(pyspark, tmp_path, version, jar):
    (tmp_path / "colstash-spark.jar").unlink()
    pyspark.__version__ = version
    with pytest.raises(colstash.UnsupportedError, match=f"built without colstash-{jar}"):
        colstash.spark.configure(Builder())


@pytest.mark.usefixtures("pyspark")
@pytest.mark.parametrize("option", [{"spark.remote": "local"}, {"spark.api.mode": "Connect"}])
def test_spark_connect_is_refused_even_if_it_is_chosen_afterwards(option):
    with pytest.raises(colstash.UnsupportedError, match="Spark Connect"):
        colstash.spark.configure(Builder(**option))
    builder = Builder()
    assert colstash.spark.configure(builder) is builder
    builder._options.update(option)
    with pytest.raises(colstash.UnsupportedError, match="Spark Connect"):
        builder.getOrCreate()


@pytest.mark.usefixtures("pyspark")
def test_spark_connect_is_refused_if_the_environment_chooses_it(monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", "local")
    with pytest.raises(colstash.UnsupportedError, match="Spark Connect"):
        colstash.spark.configure(Builder())


def test_only_a_builder_is_taken():
    with pytest.raises(colstash.InvalidArgumentError, match="builder, not a str"):
        colstash.spark.configure("local")
