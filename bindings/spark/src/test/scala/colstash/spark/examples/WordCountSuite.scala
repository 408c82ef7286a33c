package colstash.spark.examples

import java.io.ByteArrayOutputStream
import java.nio.file.Files

import colstash.spark.SparkFixture

final class WordCountSuite extends SparkFixture {
  test("the word count resumes after a failure, and counts a file again once it changes") {
    val directory = scratchDirectory()
    val (first, second) = (directory.resolve("first.txt"), directory.resolve("second.txt"))

    /** The totals, and the files that were counted. */
    def run(): (Seq[String], Seq[String]) = {
      val progress = new ByteArrayOutputStream
      val totals = Console.withErr(progress) {
        WordCount.count(spark, s"$directory/saved", Seq(first, second).map(_.toString))
      }
      val counted = progress.toString.linesIterator.map(_.stripPrefix(s"counting $directory/"))
      (totals.collect().toSeq.map(_.mkString(" ")), counted.toSeq)
    }

    Files.writeString(first, "to be or\n not to be")
    assert(failureOf(run()).contains("second.txt"))
    Files.writeString(second, "be")
    assert(run() == (Seq("3 be", "2 to", "1 not", "1 or") -> Seq("second.txt")))
    assert(run() == (Seq("3 be", "2 to", "1 not", "1 or") -> Nil))
    Files.writeString(first, "to")
    assert(run() == (Seq("1 be", "1 to") -> Seq("first.txt")))
  }
}
