package colstash.spark.internal

import scala.collection.convert.{AsJavaExtensions, AsScalaExtensions}

/** `asJava` and `asScala`, which each Scala keeps in another place. */
private[colstash] object Converters extends AsJavaExtensions with AsScalaExtensions
