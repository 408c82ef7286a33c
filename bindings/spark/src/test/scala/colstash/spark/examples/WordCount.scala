package colstash.spark.examples

import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions._

import colstash.spark._

/**
 * Counts the words of text files, and resumes where it stopped if it is killed.
 *
 * {{{
 * spark-submit --jars colstash-spark.jar --class colstash.spark.examples.WordCount \
 *   colstash-spark-tests.jar CHECKPOINT_DIRECTORY FILE...
 * }}}
 */
object WordCount {

  def main(arguments: Array[String]): Unit = {
    if (arguments.length < 2) {
      Console.err.println("usage: WordCount CHECKPOINT_DIRECTORY FILE...")
      sys.exit(2)
    }
    val spark = SparkSession.builder().appName("word count").getOrCreate()
    try {
      val totals = count(spark, arguments.head, arguments.toSeq.tail)
      totals.toLocalIterator().forEachRemaining(row => println(row.mkString(" ")))
    } finally spark.stop()
  }

  /** The most frequent first. Each file's counts are kept, until the file changes. */
  def count(spark: SparkSession, checkpoints: String, files: Seq[String]): DataFrame =
    spark.job(checkpoints, "word-count", keep = true) { job =>
      val byFile = files.map { file =>
        job.stage(file, inputs = Seq(file)) {
          Console.err.println(s"counting $file")
          val words = spark.read.text(file).select(explode(split(col("value"), "\\s+")).as("word"))
          words.where(col("word") =!= "").groupBy("word").count()
        }
      }
      val totals = byFile.reduce(_.union(_)).groupBy("word").agg(sum("count").as("count"))
      totals.select("count", "word").orderBy(desc("count"), asc("word"))
    }
}
