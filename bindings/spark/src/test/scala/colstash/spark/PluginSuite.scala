package colstash.spark

import java.io.StringWriter

import org.apache.logging.log4j.{Level, LogManager}
import org.apache.logging.log4j.core.Logger
import org.apache.logging.log4j.core.appender.WriterAppender
import org.apache.logging.log4j.core.config.Configurator
import org.apache.spark.SparkConf
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.execution.ColumnarToRowExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.scalatest.funsuite.AnyFunSuite

/** Each way to set colstash up, whole or half. */
final class PluginSuite extends AnyFunSuite {
  import PluginSuite._

  private def session[Result](settings: (String, String)*)(body: SparkSession => Result): Result = {
    val conf = new SparkConf().setAll(Plain ++ settings)
    val spark = SparkSession.builder().config(conf).getOrCreate()
    try body(spark)
    finally spark.stop()
  }

  /** Whether colstash keeps a table, whether it is read by columns, and the warnings. */
  private def cache(spark: SparkSession): (Boolean, Boolean, String) = {
    val warnings = new StringWriter
    val name = "colstash.spark.internal.sql.SetUp$"
    val appender = WriterAppender.createAppender(null, null, warnings, "warnings", false, true)
    appender.start()
    Configurator.setLevel(name, Level.WARN)
    val logger = LogManager.getLogger(name).asInstanceOf[Logger]
    logger.addAppender(appender)
    logger.setAdditive(false)
    try {
      val query = spark.range(100).cache().where("id > 9")
      assert(query.collect().length == 90)
      val plan = query.queryExecution.executedPlan
      val serializer =
        plan.collect { case scan: InMemoryTableScanExec => scan.relation.cacheBuilder.serializer }
      val byColumns = plan.exists(_.isInstanceOf[ColumnarToRowExec])
      (serializer.head.isInstanceOf[CacheSerializer], byColumns, warnings.toString)
    } finally logger.removeAppender(appender)
  }

  test("the plugin alone sets colstash up, and keeps the user's extensions and registrators") {
    session(
      WithPlugin,
      "spark.sql.extensions" -> classOf[OwnExtensions].getName,
      "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
      "spark.kryo.registrator" -> classOf[Registrator].getName,
      "spark.kryo.registrationRequired" -> "true"
    ) { spark =>
      assert(cache(spark) == ((true, true, "")) && ownApplied)
      assert(spark.conf.get("spark.kryo.registrator") == classOf[Registrator].getName)
    }
  }

  test(
    "half a set-up says what is missing, and the plugin mends a JVM that chose the stock cache") {
    try {
      val (kept, _, warning) = session(WithExtensions)(cache)
      assert(!kept && warning.contains("spark.sql.cache.serializer is not colstash"))
      assert(session(WithExtensions, WithSerializer)(cache)._3.contains("once for each JVM"))
    } finally
      session(WithPlugin, WithExtensions, WithSerializer) { spark =>
        assert(cache(spark) == ((true, true, "")))
        assert(spark.conf.get(WithExtensions._1) == WithExtensions._2): Unit
      }
    val (kept, _, warning) = session(WithSerializer)(cache)
    assert(kept && warning.contains("spark.sql.extensions lacks colstash.spark.Extensions"))
  }

  test("another cache serializer is a conflict") {
    val failure = intercept[ColstashException] {
      session(WithPlugin, WithSerializer._1 -> "com.example.Cache")(cache)
    }
    assert(failure.getMessage.contains("spark.sql.cache.serializer is com.example.Cache"))
  }
}

object PluginSuite {
  private val WithPlugin = "spark.plugins" -> "colstash.spark.Plugin"
  private val WithSerializer = "spark.sql.cache.serializer" -> "colstash.spark.CacheSerializer"
  private val WithExtensions = "spark.sql.extensions" -> "colstash.spark.Extensions"

  private val Plain = Map(
    "spark.master" -> "local[1]",
    "spark.app.name" -> "colstash tests",
    "spark.driver.host" -> "127.0.0.1",
    "spark.ui.enabled" -> "false",
    "spark.sql.adaptive.enabled" -> "false"
  )

  @volatile private var ownApplied = false

  final class OwnExtensions extends (SparkSessionExtensions => Unit) {
    def apply(extensions: SparkSessionExtensions): Unit = ownApplied = true
  }
}
