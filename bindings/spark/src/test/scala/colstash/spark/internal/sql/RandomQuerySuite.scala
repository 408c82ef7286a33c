package colstash.spark.internal.sql

import org.apache.spark.sql.DataFrame

import colstash.spark._
import colstash.spark.internal.sql.Frames._

final class RandomQuerySuite extends SparkFixture {
  override protected def settings: Map[String, String] = Map(
    "spark.sql.datetime.java8API.enabled" -> "true",
    "spark.memory.offHeap.size" -> "128m"
  ) // for several blocks in a partition

  private val rounds = sys.env.get("COLSTASH_TEST_ROUNDS").fold(6)(_.toInt)

  test("random queries give the same rows cached, saved and neither") {
    for (round <- 0 until rounds) withClue(s"seed $seed, round $round: ") {
      val tables = new RandomTables(seed * 1000 + round)
      val schema = tables.schema()
      val rows = tables.rows(schema, if (round % 4 == 0) 9000 else 200)
      // Parallelized rows would be serialized again for each task of each query.
      val halves = spark.sparkContext.broadcast(rows.grouped(rows.length / 2).toVector)
      val partitions = spark.sparkContext.parallelize(0 to 1, 2).flatMap(halves.value(_))
      val source = spark.createDataFrame(partitions, schema)
      val queries = Seq.fill(4)((tables.filter(schema, rows), tables.columns(schema)))
      val expected = contents(source) +: queries.map { case (filter, columns) =>
        contents(source.where(filter).select(columns: _*))
      }

      def check(table: DataFrame): Unit = {
        assert(contents(table.select("*")) == expected.head, schema.simpleString)
        for (((filter, columns), rows) <- queries.zip(expected.tail)) {
          val query = table.where(filter).select(columns: _*)
          assert(contents(query) == rows, s"$filter on ${schema.simpleString}")
        }
      }

      source.cache()
      assert(readsCache(source.select("*")))
      for (path <- ReadPaths) withClue(s"$path: ")(withConf(source, path)(check(source)))

      val directory = scratchDirectory().toString
      source.saveColumnar(directory)
      assert(spark.loadColumnar(directory).schema == schema)
      check(spark.loadColumnar(directory))
      source.unpersist()
    }
  }
}
