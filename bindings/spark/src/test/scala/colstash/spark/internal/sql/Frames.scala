package colstash.spark.internal.sql

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.unsafe.types.CalendarInterval

/** Looking at what a query gave, and how. */
object Frames extends AdaptiveSparkPlanHelper {

  /** Each way that Spark has to read a cached table, as the settings that choose it. */
  val ReadPaths: Seq[Map[String, String]] = Seq(
    Map(),
    Map("spark.sql.inMemoryColumnarStorage.enableVectorizedReader" -> "false"),
    Map(
      "spark.sql.adaptive.enabled" -> "false",
      "spark.sql.codegen.wholeStage" -> "false",
      "spark.sql.codegen.factoryMode" -> "NO_CODEGEN")
  )

  /** The rows as sorted text that tells every two different values apart. */
  def contents(frame: DataFrame): Seq[String] = frame.collect().toSeq.map(exact).sorted

  def readsCache(frame: DataFrame): Boolean =
    operators(frame).exists {
      case _: InMemoryTableScanExec | _: WideScanExec => true
      case _ => false
    }

  def operators(frame: DataFrame): Seq[SparkPlan] =
    collect(frame.queryExecution.executedPlan) { case operator => operator }

  def withConf[Result](frame: DataFrame, settings: Map[String, String])(body: => Result): Result = {
    val conf = frame.sparkSession.conf
    settings.foreach { case (key, value) => conf.set(key, value) }
    try body
    finally settings.keys.foreach(conf.unset)
  }

  private def exact(value: Any): String = value match {
    case null => "null"
    case row: Row => row.toSeq.map(exact).mkString("(", ",", ")")
    case values: Iterable[_] => values.map(exact).toSeq.mkString("[", ",", "]")
    case (key, mapped) => s"${exact(key)}->${exact(mapped)}"
    case bytes: Array[Byte] => bytes.mkString("x", ".", "")
    case variant if variant.getClass.getSimpleName == "VariantVal" =>
      Seq("getValue", "getMetadata")
        .map(variant.getClass.getMethod(_).invoke(variant))
        .map(exact)
        .mkString
    case time: CalendarInterval => s"${time.months}/${time.days}/${time.microseconds}"
    case other => s"'$other'"
  }
}
