package colstash.spark.internal

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.ColstashException

final class SupportSuite extends AnyFunSuite {
  private def refusal(spark: String, scala: String): String =
    intercept[ColstashException](Support.checkVersions(spark, scala)).getMessage

  test("a Spark that has no jar is named, with those that have one") {
    val versions = Seq("3.4.4" -> "2.12.17", "3.5.9" -> "2.13.8", "5.0.0" -> "2.13.18")
    for ((spark, scala) <- versions) {
      val message = refusal(spark, scala)
      assert(message.contains(s"this is Spark $spark with Scala $scala"))
      assert(message.contains("needs Spark 3.5 with Scala 2.12, or Spark 4 with Scala 2.13"))
    }
  }

  test("vendors' and later versions are told their jar") {
    val versions = Seq(
      ("3.5", "3.5.6-amzn-1", "2.12.18", "colstash-spark-3.5.jar"),
      ("4.0", "4.0.0", "2.13.16", "colstash-spark-4.0.jar"),
      ("4.1", "4.10.0-SNAPSHOT", "2.13.18", "colstash-spark.jar")
    )
    for ((line, spark, scala, jar) <- versions) {
      if (line == Build.SPARK) Support.checkVersions(spark, scala)
      else assert(refusal(spark, scala).contains(s"needs $jar in the place of"))
    }
  }
}
