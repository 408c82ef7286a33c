package colstash.spark.examples

import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID

import org.apache.hadoop.fs.Path
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD

import colstash.spark._

final case class WordCount(word: String, count: Long)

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
    val context = new SparkContext(new SparkConf().setAppName("word count"))
    try {
      val totals = count(context, arguments.head, arguments.toSeq.tail)
      totals.toLocalIterator.foreach(each => println(s"${each.count} ${each.word}"))
    } finally context.stop()
  }

  /** The most frequent first. Each file's counts are saved, and not counted again. */
  def count(context: SparkContext, checkpoints: String, files: Seq[String]): RDD[WordCount] = {
    val byFile = files.map { file =>
      val saved = s"$checkpoints/${versionOf(context, file)}.stash"
      if (!context.hasColumnar(saved)) {
        Console.err.println(s"counting $file")
        val words = context.textFile(file).flatMap(_.split("\\s+")).filter(_.nonEmpty)
        addUp(words.map(WordCount(_, 1))).saveColumnar(saved)
      }
      context.loadColumnar[WordCount](saved)
    }
    addUp(context.union(byFile)).sortBy(each => (-each.count, each.word))
  }

  private def addUp(counts: RDD[WordCount]): RDD[WordCount] =
    counts.map(each => each.word -> each.count).reduceByKey(_ + _).map { case (word, count) =>
      WordCount(word, count)
    }

  // The counts of another file, or of one that has changed since, must not be used.
  private def versionOf(context: SparkContext, file: String): UUID = {
    val path = new Path(file)
    val status = path.getFileSystem(context.hadoopConfiguration).getFileStatus(path)
    val version = s"${status.getPath} ${status.getLen} ${status.getModificationTime}"
    UUID.nameUUIDFromBytes(version.getBytes(UTF_8))
  }
}
