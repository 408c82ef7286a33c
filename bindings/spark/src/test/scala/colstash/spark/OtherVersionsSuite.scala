package colstash.spark

import java.nio.file.Path

import scala.util.{Failure, Success, Try}

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.DataFrame

import colstash.spark.internal.rdd.Exactly.assertSame
import colstash.spark.internal.rdd.Travellers
import colstash.spark.internal.rdd.Travellers._
import colstash.spark.internal.sql.Frames.contents

/** Saves files for the runs on other Sparks, and loads those that they and this one have saved. */
final class OtherVersionsSuite extends SparkFixture {
  override protected def settings: Map[String, String] =
    Map("spark.sql.datetime.java8API.enabled" -> "true")

  private def context = spark.sparkContext

  private def path(version: String, name: String): String =
    Path.of(Programs.Jar).resolveSibling(s"exchange/$version/$name").toString

  private def table: DataFrame = spark
    .range(0, 50, 1, 2)
    .selectExpr(
      "id",
      "if(id % 5 = 0, null, concat('é', id)) text",
      "cast(id / 7 as decimal(30, 5)) price",
      "date_add(date '1500-01-01', int(id)) day",
      "timestamp_micros(id * 1001) stamp",
      "cast(timestamp_seconds(id) as timestamp_ntz) plain",
      "make_dt_interval(int(id)) span",
      "make_ym_interval(int(id)) months",
      "map(id, array(named_struct('x', id / 2, 'bytes', binary('a')))) nested"
    )

  // Made in the task, so that Spark's serializers do not change them on the way.
  private def save(name: String, records: () => Seq[Any]): Unit =
    context.parallelize(Seq(0), 1).flatMap(_ => records()).saveColumnar(path(SPARK_VERSION, name))

  override protected def beforeAll(): Unit = {
    table.saveColumnar(path(SPARK_VERSION, "table"))
    save("orders", () => Travellers.orders)
    save("columns", () => Travellers.portable)
    save("kryo", () => Travellers.portable.map(Travellers.inKryo))
    for (index <- doubtful.indices) save(s"doubtful-$index", () => Seq(Travellers.doubtful(index)))
  }

  for (version <- SPARK_VERSION +: Running.earlier) {
    test(s"a table that Spark $version saved loads") {
      val loaded = spark.loadColumnar(path(version, "table"))
      assert(loaded.schema.catalogString == table.schema.catalogString)
      assert(contents(loaded) == contents(table))
    }

    test(s"records that Spark $version saved load") {
      assert(context.loadColumnar[Order](path(version, "orders")).collect().toSeq == orders)
      assertSame(context.loadColumnar[Any](path(version, "columns")).collect().toSeq, portable)
      val nodes = context.loadColumnar[Node](path(version, "kryo")).collect().toSeq
      assertSame(nodes, portable.map(inKryo))
    }

    test(s"other collections that Spark $version saved are right, or refused for their Scala") {
      val isSameScala = version.startsWith("3.") == SPARK_VERSION.startsWith("3.")
      // Even patch releases of Scala change how Java's serialization writes a class.
      val reason = if (isSameScala) "local class incompatible" else "saved with Scala 2.1"
      for ((expected, index) <- doubtful.zipWithIndex) withClue(s"$expected: ") {
        Try(context.loadColumnar[Any](path(version, s"doubtful-$index")).first()) match {
          case Success(loaded) => assertSame(Seq(loaded), Seq(expected))
          case Failure(refusal) =>
            assert(version != SPARK_VERSION && refusal.getMessage.contains(reason), refusal)
        }
      }
    }
  }
}
