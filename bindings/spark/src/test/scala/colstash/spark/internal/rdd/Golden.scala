package colstash.spark.internal.rdd

import java.time.{Duration, Instant, LocalDate}

import scala.collection.mutable

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.ml.linalg.Vectors

import colstash.spark._

/**
 * The records of tests/golden/spark-records-1.stash, which has every form of the layout. They use
 * only classes of libraries, whose names stay the same. A new layout saves its own with main().
 */
object Golden {
  val Records: Seq[Any] = Seq(
    null,
    None,
    Some(null),
    (true, 1.toByte, 2.toShort, 'c', 3, 4L, 5.5f, 6.5, "text", Array[Byte](7)),
    (1, 2L),
    List(Some("a"), None),
    Array("a", null),
    Map("key" -> Vector(1.5)),
    Vectors.sparse(3, Array(1), Array(2.0)),
    BigDecimal("1.50"),
    LocalDate.of(2000, 1, 2),
    Instant.ofEpochSecond(1, 2),
    java.time.DayOfWeek.MONDAY,
    "well formed",
    s"${0xd800.toChar}",
    Duration.ofSeconds(5),
    new java.util.TreeMap[String, Duration](java.util.Map.of("key", Duration.ZERO)),
    mutable.LinkedHashSet(2, 1)
  )

  def main(arguments: Array[String]): Unit = {
    val context = new SparkContext(new SparkConf().setAll(SparkFixture.Settings))
    try context.parallelize(0 until 1, 1).flatMap(_ => Records).saveColumnar(arguments.head)
    finally context.stop()
  }
}
