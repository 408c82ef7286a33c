package colstash.spark.internal.sql

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec
import org.apache.spark.sql.functions.{col, udf}

import colstash.spark.SparkFixture
import colstash.spark.internal.sql.Frames._

/** Joins of cached tables that are too large to broadcast until they are filtered. */
final class JoinsSuite extends SparkFixture {
  private val Limit = "spark.sql.autoBroadcastJoinThreshold"

  override protected def settings: Map[String, String] = Map(Limit -> "32k")

  private def cached(table: DataFrame): DataFrame = {
    table.cache().count()
    table
  }

  private def orders: DataFrame =
    cached(spark.range(0, 20000, 1, 5).selectExpr("id", "int(id % 100) kind", "id * 2 twice"))

  private def lines: DataFrame =
    cached(spark.range(0, 40000, 1, 3).selectExpr("id div 2 as id", "int(id % 7) amount"))

  /** Runs a join, and gives its rows, its shuffles and its broadcasts. */
  private def run(join: DataFrame): (Int, Int, Int) = {
    val rows = join.collect().length
    val shuffles = operators(join).count(_.isInstanceOf[ShuffleExchangeExec])
    (rows, shuffles, operators(join).count(_.isInstanceOf[BroadcastHashJoinExec]))
  }

  test("what a filter leaves is broadcast from either side, and nothing is shuffled") {
    val (few, many) = (orders.where("kind = 3"), lines)
    assert(run(few.join(many, "id")) == ((400, 0, 1)))
    assert(run(many.join(few, "id")) == ((400, 0, 1)))
    assert(run(many.join(few, Seq("id"), "left_anti")) == ((39600, 0, 1)))
    val pair = few.where("id = 103").join(many, "id").select("twice", "amount")
    assert(pair.collect().toSet == Set(Row(206L, 3), Row(206L, 4)))
  }

  test("rows that are too many are shuffled, wherever in the table they are") {
    val (table, many) = (orders, lines)
    assert(run(table.where("kind < 50").join(many, "id")) == ((20000, 2, 0)))
    // The first wave of tasks reads partitions 0 and 3, and finds nothing.
    assert(run(table.where("id between 4000 and 7999").join(many, "id")) == ((8000, 2, 0)))
  }

  test("few rows that are long are shuffled") {
    val notes = cached(spark.range(2000).selectExpr("id", "repeat('a', if(id < 9, 9000, 1)) note"))
    assert(run(notes.where("note > 'a'").join(lines, "id")) == ((18, 2, 0)))
  }

  test("a join's type, its hints and a limit of -1 are respected") {
    val (few, many) = (orders.where("kind = 3"), lines)
    assert(run(few.join(many, Seq("id"), "left_outer")) == ((400, 2, 0)))
    assert(run(few.hint("merge").join(many, "id")) == ((400, 2, 0)))
    withConf(few, Map("spark.sql.adaptive.autoBroadcastJoinThreshold" -> "-1")) {
      assert(run(few.join(many, "id")) == ((400, 2, 0)))
    }
  }

  test("a user's function is not called to measure") {
    val calls = spark.sparkContext.longAccumulator
    val even = udf { (id: Long) =>
      calls.add(1)
      id % 200 == 4
    }
    assert(run(orders.where(col("kind") === 4 && even(col("twice"))).join(lines, "id"))._2 == 0)
    assert(calls.value == 200)
  }

  test("a table that Spark meant to broadcast still is, beside one that is measured") {
    val kinds = cached(spark.range(100).selectExpr("int(id) kind", "repeat('a', 99) unread"))
    val wide = cached(kinds.selectExpr("kind" +: (1 to 40).map(at => s"unread as text$at"): _*))
    val join = orders.where("kind = 3").join(lines, "id").join(wide.select("kind"), "kind")
    assert(run(join) == ((400, 0, 2)))
  }
}
