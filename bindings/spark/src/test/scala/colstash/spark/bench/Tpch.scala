package colstash.spark.bench

import java.nio.file.Files

import org.apache.spark.sql.SparkSession

import colstash.spark.Programs

/**
 * TPC-H on cached tables. Takes a directory of the tables as Parquet, and then the numbers of the
 * queries to run, if not all. Those get more rounds.
 */
object Tpch extends TableContest {
  private val Tables =
    Seq("lineitem", "orders", "part", "partsupp", "customer", "supplier", "nation", "region")

  private val ScanHeavy = Set(1, 6, 12, 14, 19)

  private def queries: Seq[(Int, String)] = {
    val text = Files.readString(Programs.Root.resolve("bench/engines/tpch.sql"))
    text.trim.split(';').toSeq.zipWithIndex.map { case (query, at) => (at + 1, query) }
  }

  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val tables = Tables.map { table =>
      val rows = spark.read.parquet(s"${arguments.head}/$table.parquet")
      rows.createOrReplaceTempView(table)
      rows.cache()
    }
    time("caching, cold", rounds = 1, warmUps = 0)(tables.map(_.count()))
    reportBytes(spark)
    val chosen = arguments.tail.map(_.toInt)
    val times =
      for ((number, query) <- queries if chosen.isEmpty || chosen.contains(number)) yield {
        // The short queries need the most runs before the compiler has done with them.
        val isThorough = chosen.nonEmpty || (ScanHeavy(number) && number != 1)
        val (rounds, warmUps) = if (isThorough) (7, 6) else (3, 1)
        number -> time(s"query $number", rounds, warmUps)(spark.sql(query).collect().mkString)
      }
    reportMean("mean of the scan-heavy", times.filter(time => ScanHeavy(time._1)).map(_._2))
    reportMean("mean of all", times.map(_._2))
  }

  private def reportMean(figure: String, times: Seq[Double]): Unit =
    if (times.nonEmpty) {
      report(s"$figure, ms", math.exp(times.map(math.log).sum / times.length))
    }
}
