package colstash.spark.bench

import scala.util.Try

/** A contest between Spark's ways to cache a DataFrame. */
abstract class TableContest extends Contest {
  private val ArrowCache = "org.apache.spark.sql.execution.columnar.ArrowCachedBatchSerializer"

  override protected def contenders: Seq[(String, Map[String, String])] = {
    val colstash = Map(
      "spark.sql.cache.serializer" -> "colstash.spark.CacheSerializer",
      "spark.sql.extensions" -> "colstash.spark.Extensions")
    val arrow = Try(Class.forName(ArrowCache)).toOption.map { _ =>
      "Arrow cache" -> Map("spark.sql.cache.serializer" -> ArrowCache)
    }
    Seq("stock" -> Map.empty[String, String], "colstash" -> colstash) ++ arrow
  }
}
