package colstash.spark.internal

import scala.collection.convert.{DecorateAsJava, DecorateAsScala}

/** `asJava` and `asScala`, which each Scala keeps in another place. */
private[colstash] object Converters extends DecorateAsJava with DecorateAsScala
