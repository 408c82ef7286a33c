package colstash.spark.bench

import java.nio.file.{Files, Path}

import org.apache.spark.sql.{Column, SparkSession}
import org.apache.spark.sql.functions._

/**
 * Three columns of a table of 300, from its Parquet file and from caches of several sizes. Takes
 * the number of rows.
 */
object WideTable extends Contest {
  private val Uncached = "uncached Parquet"
  private val Width = 300

  override protected def contenders: Seq[(String, Map[String, String])] = {
    val pools = Seq("2g", "256m", "64m").map { size =>
      s"colstash, $size off the heap" -> (Contest.Plugin ++ Contest.offHeap(size))
    }
    val stock = Map.empty[String, String]
    Seq(Uncached -> stock, "stock" -> stock, "colstash" -> Contest.Plugin) ++ pools
  }

  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val rows = arguments.headOption.fold(200000L)(_.toLong)
    // Contenders start one at a time, in the same directory, so the first writes it for all.
    val file = Path.of(s"wide-$rows.parquet")
    if (!Files.exists(file)) {
      spark.range(rows).select((0 until Width).map(column): _*).write.parquet(file.toString)
    }
    val table = spark.read.parquet(file.toString)
    if (name != Uncached) {
      time("caching, cold", rounds = 1, warmUps = 0)(table.cache().count())
      reportBytes(spark)
    }
    // Most of the query is Spark's planner, which the compiler is still busy with after 100 runs.
    time("three columns", rounds = 101, warmUps = 200) {
      table.agg(sum("c0"), max("c152"), sum(length(col("c299")))).head()
    }: Unit
  }

  /** Of every six columns, two are counts, two are prices, one is an id and one a category. */
  private def column(number: Int): Column = {
    def below(limit: Long) = pmod(xxhash64(col("id"), lit(number)), lit(limit))
    val values = number % 6 match {
      case 0 | 1 => below(1000).cast("int")
      case 2 | 3 => below(1000000) / 100.0
      case 4 => below(1L << 40)
      case _ => concat(lit("category-"), below(200))
    }
    values.as(s"c$number")
  }
}
