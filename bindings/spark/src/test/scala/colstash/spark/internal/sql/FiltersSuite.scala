package colstash.spark.internal.sql

import scala.util.Random

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.types.StructType

import colstash.spark._
import colstash.spark.internal.Converters._
import colstash.spark.internal.sql.Frames._

final class FiltersSuite extends SparkFixture {
  private val texts = Seq("", "a", "ab", "AB", "a%b", "a_b", "a\\b", "é", "a\uD83D\uDE00", "\uFFFD")
    .map(_.getBytes("UTF-8")) ++ Seq(Array[Byte](97, -128), Array[Byte](-61), null)
  private val numbers = Seq[Any](Double.NaN, -0.0, 0.0, 1.0, 2.5, Double.PositiveInfinity, null)

  // Each call gives another plan, so that only one of them is cached.
  private def table(): DataFrame = {
    val values = for (text <- texts; x <- numbers; n <- Seq[Any](1, 2, null)) yield Seq(text, x, n)
    val rows = values.zipWithIndex.map { case (row, id) => Row.fromSeq(id +: row) }
    val schema = StructType.fromDDL("id INT, bytes BINARY, x DOUBLE, n INT")
    val plain = spark
      .createDataFrame(rows.asJava, schema)
      .selectExpr("id", "cast(bytes AS STRING) AS t", "x", "n")
      .selectExpr(
        "*",
        if (Running.isSpark4) "t COLLATE UTF8_LCASE AS folded" else "t AS folded",
        "n + 1 AS `s.n`",
        "if(x = 1, null, named_struct('n', n, 'in.x', n, 'in', struct(t, x))) AS s"
      )
    plain.coalesce(1).localCheckpoint()
  }

  private val long = (3 to 14).mkString(", ")
  private val tests =
    Seq("n = 1", "n <=> 2", "s.n <=> 2", "s.n < 2", "`s.n` = 2", "s.`in.x` = 1") ++
      Seq("s IS NULL", "s.in IS NULL", "s.in.t IS NULL", "n % 2 = 0", "n IN (1, null)") ++
      Seq(s"n IN (1, $long)", s"n IN (1, null, $long)", "folded = 'ab'", "folded LIKE '%b%'") ++
      Seq("x", "s.in.x").flatMap { x =>
        Seq(s"$x > 1", s"$x <= 0", s"$x = double('NaN')", s"$x BETWEEN 0 AND 2.5D") ++
          Seq(s"$x IN (0D, double('NaN'))", s"$x IN (0D, double('NaN'), $long)")
      } ++
      Seq("t", "s.in.t").flatMap { t =>
        val patterns =
          Seq("a_", "_", "__", "%a%b%", "%a%\\\\%%", "%a%\\\\\\\\%", "%a%\uD83D\uDE00%")
        (patterns :+ "%%\uFFFD%%%" :+ "%\uFFFD%_%").map(pattern => s"$t LIKE '$pattern'") ++
          Seq(s"$t LIKE '%a#_%b' ESCAPE '#'", s"$t LIKE '%a\\\\%b%' ESCAPE '#'") ++
          Seq(s"endswith($t, 'b')", s"contains($t, '%')", s"$t >= 'ab'")
      }

  private def tree(random: Random, depth: Int): String =
    if (depth == 0) tests(random.nextInt(tests.length))
    else {
      val parts = Seq.fill(2)(tree(random, random.nextInt(depth)))
      val joined = parts.mkString("(", if (random.nextBoolean()) " AND " else " OR ", ")")
      if (random.nextInt(3) == 0) s"(NOT $joined)" else joined
    }

  test("filters keep the rows that Spark's own keep") {
    val random = new Random(1)
    val filters = tests ++ tests.map(test => s"NOT ($test)") ++ Seq.fill(30)(tree(random, 3))
    val reference = table()
    val cached = table().cache()
    val directory = scratchDirectory().toString
    reference.saveColumnar(directory)
    val saved = spark.loadColumnar(directory)
    assert(readsCache(cached) && !readsCache(reference))
    // Generating code for each query would take most of the time.
    withConf(cached, ReadPaths.last) {
      val answers = reference.selectExpr("id" +: filters: _*).collect().toSeq
      for ((filter, at) <- filters.zipWithIndex) withClue(s"$filter: ") {
        val expected = answers.filter(_.get(at + 1) == true).map(_.getInt(0)).sorted
        def kept(frame: DataFrame) =
          frame.where(filter).select("id").collect().toSeq.map(_.getInt(0)).sorted
        assert(kept(cached) == expected)
        if (at % 5 == 0 || filter.contains("s.n")) assert(kept(saved) == expected)
      }
    }
  }
}
