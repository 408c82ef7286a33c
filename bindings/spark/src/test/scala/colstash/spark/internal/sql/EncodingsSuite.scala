package colstash.spark.internal.sql

import java.nio.charset.StandardCharsets.ISO_8859_1
import java.nio.file.Files

import org.apache.spark.sql.DataFrame

import colstash.spark._
import colstash.spark.internal.Converters._
import colstash.spark.internal.Using
import colstash.spark.internal.sql.Frames._

/** Tables that are large and regular enough for the encodings that small ones never get. */
final class EncodingsSuite extends SparkFixture {
  private def draw(stream: Any, bound: Int, of: String = "id") =
    s"pmod(xxhash64($of, $stream), $bound)"
  private def word(number: String) =
    s"translate(substr(md5(string($number)), 1, 7), '0123456789', 'ghijklmnop')"

  private def check(
      rows: Int,
      columns: Seq[String],
      filters: Seq[String],
      features: String*): Unit = {
    // Each call gives another plan, so that only one of them is cached.
    def table(): DataFrame =
      spark.range(0, rows, 1, 1).selectExpr("id" +: columns: _*).localCheckpoint()
    val reference = table()
    val cached = table().cache()
    val directory = scratchDirectory()
    reference.saveColumnar(directory.toString)
    val saved = spark.loadColumnar(directory.toString)
    assert(readsCache(cached) && !readsCache(reference))

    // A block's footer names the encodings that version 1 lacks.
    val stored = Using.resource(Files.walk(directory)) { paths =>
      paths.iterator.asScala
        .filter(Files.isRegularFile(_))
        .map(path => new String(Files.readAllBytes(path), ISO_8859_1))
        .mkString
    }
    assert(features.filterNot(stored.contains(_)).isEmpty)

    for (filter <- "true" +: filters) withClue(s"$filter: ") {
      def digests(frame: DataFrame) = contents(frame.where(filter).selectExpr("id", "xxhash64(*)"))
      val expected = digests(reference)
      assert(expected.nonEmpty)
      assert(digests(cached) == expected)
      assert(digests(saved) == expected)
    }
    cached.unpersist()
  }

  test("skewed numbers, and columns that follow from others") {
    val columns = Seq(
      s"${draw(1, 2000)} AS shipped",
      s"if(${draw(2, 50)} = 0, null, ${draw(1, 2000)} + ${draw(3, 4)}) AS received",
      s"int(${draw(4, 200)}) AS code",
      s"${word(draw(4, 200))} AS town",
      s"if(${draw(5, 4)} = 0, ${draw(6, 60000)}, ${draw(6, 4)}) AS skewed"
    )
    val filters = Seq("received = 1000", "received IS NULL", "town < 'b'", "skewed > 59000")
    check(20000, columns, filters, "numbers.formula", "numbers.mapped", "numbers.bins")
  }

  test("prose, logs and text with a shape") {
    val prose = (1 to 8).map(place => word(draw(place, 300))).mkString("concat_ws(' ', ", ", ", ")")
    val recent = (1 to 5).map(place => s"md5(string(id div 20 + ${draw(place, 3)}))")
    val columns = Seq(
      s"$prose AS prose",
      s"concat_ws(' ', ${word("id")}, ${recent.mkString(", ")}) AS line",
      s"string(timestamp_seconds(1700000000 + 100 * id + ${draw(1, 100)})) AS time",
      "md5(string(id)) AS digest"
    )
    val filters = Seq("prose LIKE '%ab%c%'", "line < 'ab'", "time LIKE '%:07'", "digest >= 'ff'")
    check(10000, columns, filters, "strings.tokens", "strings.lz")
  }

  test("long values that recur") {
    val pieces = s"transform(sequence(1, 600), i -> ${word(s"1000 * ${draw(1, 10)} + i")})"
    val text = s"repeat(array_join($pieces, ''), 4) AS text"
    check(700, Seq(text), Seq("text < 'h'", "id = 650"), "strings.shared")
  }
}
