"""Giving a PySpark session the jar that suits it, and the plugin."""

import functools
import importlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from colstash._errors import InvalidArgumentError, UnsupportedError

Builder = TypeVar("Builder")

JARS = Path(__file__).parent / "jars"
_PLUGIN = "colstash.spark.Plugin"
_SERIALIZER = "colstash.spark.CacheSerializer"


def configure(builder: Builder) -> Builder:
    """Makes the session that `builder` starts keep its cache in colstash, and returns `builder`.

    ```python
    spark = colstash.spark.configure(SparkSession.builder).getOrCreate()
    ```

    As the session starts, the jar for this PySpark is added to `spark.jars` and the plugin to
    `spark.plugins`. Your own are kept, whether they were set on the builder, before or after this
    call, in `spark-defaults.conf` or by `spark-submit`.

    Raises `UnsupportedError` for Spark Connect or if there is no jar for this PySpark, and
    `InvalidArgumentError` if Spark is already running without colstash.
    """
    if not hasattr(builder, "getOrCreate"):
        raise InvalidArgumentError(
            f"configure() takes SparkSession.builder, not a {type(builder).__name__}"
        )
    jar = _jar_for(importlib.import_module("pyspark").__version__)
    _refuse_connect(builder)
    _is_running()
    for name in ("getOrCreate", "create"):
        setattr(builder, name, _preparing(builder, jar, getattr(builder, name)))
    return builder


def _jar_for(version: str) -> Path:
    if version.startswith(("3.5.", "4.0.")):
        jar = JARS / f"colstash-spark-{version[:3]}.jar"
    elif version.startswith("4."):
        jar = JARS / "colstash-spark.jar"
    else:
        raise UnsupportedError(f"colstash needs PySpark 3.5 or 4, but this is PySpark {version}")
    if not jar.is_file():
        raise UnsupportedError(
            f"this colstash package was built without {jar.name}. Install one of the wheels that "
            f"`./dev dist` builds, or give Spark that jar and spark.plugins={_PLUGIN} yourself"
        )
    return jar.resolve()


def _refuse_connect(builder: Any) -> None:
    options = builder._options
    util = importlib.import_module("pyspark.util")
    mode = options.get("spark.api.mode", os.environ.get("SPARK_API_MODE", "")).lower()
    if mode not in ("classic", "connect") and hasattr(util, "default_api_mode"):
        mode = util.default_api_mode()
    if (
        mode == "connect"
        or "spark.remote" in options
        or os.environ.keys() & {"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"}
        or type(builder).__module__.startswith("pyspark.sql.connect")
        or not hasattr(importlib.import_module("pyspark"), "SparkContext")
    ):
        raise UnsupportedError(
            "a Spark Connect client cannot set up its server. Start the server with colstash's jar "
            f"and spark.plugins={_PLUGIN}, and leave out configure()"
        )


def _is_running() -> bool:
    """Whether Spark is running. If it is, it must have colstash, since it is too late to add it."""
    context = importlib.import_module("pyspark").SparkContext._active_spark_context
    if context is None:
        return False
    if context._jsc.sc().conf().get("spark.sql.cache.serializer", "") != _SERIALIZER:
        raise InvalidArgumentError(
            "Spark is already running without colstash. Call spark.stop() first, or start it with "
            f"colstash's jar and spark.plugins={_PLUGIN}"
        )
    return True


def _preparing(builder: Any, jar: Path, start: Callable[[], Any]) -> Callable[[], Any]:
    @functools.wraps(start)
    def prepare_and_start() -> Any:
        _refuse_connect(builder)
        if not _is_running():
            _prepare(builder, jar)
        return start()

    return prepare_and_start


def _prepare(builder: Any, jar: Path) -> None:
    # Only the JVM knows what spark-submit's flags, its defaults and its packages came to.
    jvm = _start_jvm(builder._options)
    inherited = jvm.SparkConf(True)

    def add(key: str, value: str) -> None:
        listed = builder._options.get(key, inherited.get(key, "")) or ""
        own = [each for each in re.split(r"\s*,\s*", listed.strip()) if each and each != value]
        builder.config(key, ",".join([*own, value]))

    if _load_in_driver(jvm, jar):
        add("spark.jars", jar.as_uri())
    add("spark.plugins", _PLUGIN)


def _start_jvm(options: dict[str, Any]) -> Any:
    """Starts it as the builder is about to, unless it is running."""
    pyspark = importlib.import_module("pyspark")
    if pyspark.SparkContext._jvm is None:
        conf = pyspark.SparkConf().setAll(list(options.items()))
        pyspark.SparkContext._ensure_initialized(conf=conf)
    return pyspark.SparkContext._jvm


def _load_in_driver(jvm: Any, jar: Path) -> bool:
    """Does what `--jars` would have. Returns False if the user has given Spark a jar already."""
    loader = jvm.Thread.currentThread().getContextClassLoader()
    found = loader.getResource("colstash/spark/CacheSerializer.class")
    if found is not None:
        return unquote(found.getPath()).startswith(f"file:{jar}!")
    if not jvm.Class.forName("org.apache.spark.util.MutableURLClassLoader").isInstance(loader):
        raise InvalidArgumentError(
            "Spark's JVM is already running without colstash, and takes no more jars. Start it "
            f"with --jars {jar}"
        )
    loader.addURL(jvm.java.io.File(str(jar)).toURI().toURL())
    return True
