package colstash.spark

import org.apache.spark.SPARK_VERSION

/** The Spark that the tests run on. */
object Running {

  /** Whether it has collations and variants, and Scala 2.13. */
  val isSpark4: Boolean = !SPARK_VERSION.startsWith("3.")

  val hasTimeType: Boolean = isSpark4 && !SPARK_VERSION.startsWith("4.0.")

  /** The versions of the runs before this one, which have left their jars and saved files. */
  val earlier: Seq[String] =
    sys.env.getOrElse("COLSTASH_EARLIER_SPARKS", "").split(' ').toSeq.filter(_.nonEmpty)
}
