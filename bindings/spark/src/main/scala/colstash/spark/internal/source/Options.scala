package colstash.spark.internal.source

import java.util.Locale

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap

import colstash.spark.ColstashException

/** What a reader, a writer or a table says besides its schema. Nothing that is said is ignored. */
private[source] object Options {
  val Format = "colstash"

  /** Hive's metastore adds the second to every table. */
  private val Known = Set("path", "serialization.format")
  private val Layouts = Set("__partition_columns", "__clustering_columns")
  private val HadoopPrefixes = Seq("fs.", "dfs.")

  def location(session: SparkSession, options: Map[String, String]): Option[Location] =
    options.collectFirst { case (key, path) if lower(key) == "path" => at(session, path, options) }

  def at(session: SparkSession, path: String, options: Map[String, String]): Location = {
    // The map's iterator has its keys in lower case, and Hadoop's settings are not all so.
    val original = options match {
      case cased: CaseInsensitiveMap[String] => cased.originalMap
      case plain => plain
    }
    val (hadoop, others) = original.partition { case (key, _) =>
      HadoopPrefixes.exists(key.startsWith)
    }
    others.foreach {
      case (key, columns) if Layouts(lower(key)) => if (columns != "[]") throw noLayout
      case (key, _) if !Known(lower(key)) =>
        throw new ColstashException(
          s"the format colstash has no option '$key'. It takes only 'path', and Hadoop's " +
            "settings that begin with 'fs.' or 'dfs.'")
      case _ =>
    }
    if (path.isEmpty) throw noPath
    new Location(session, path, hadoop)
  }

  def noPath: ColstashException = new ColstashException(
    "the format colstash needs exactly one path: give it to load or save, or as a table's " +
      "LOCATION. To read several datasets, load each and use union. In SQL, write " +
      "colstash.`path` in full")

  def noLayout: ColstashException = new ColstashException(
    "a colstash dataset cannot be partitioned, bucketed or clustered by columns. Sort the rows " +
      "instead: a filter then skips the chunks that cannot match")

  private def lower(key: String) = key.toLowerCase(Locale.ROOT)
}
