package colstash.spark.internal.storage

import colstash.spark.ColstashException
import colstash.spark.internal.jni.NativeLibrary

/** Where the adapter can run. */
private[colstash] object Support {
  private val Version = raw"(\d+)\.(\d+).*".r

  /** Throws, with advice, unless it can run on this platform and with this version of Spark. */
  def check(sparkVersion: String): Unit = sparkVersion match {
    case Version("4", minor) if minor.toInt >= 1 => NativeLibrary.load()
    case _ =>
      throw new ColstashException(
        s"this colstash jar needs Spark 4.1 or a later 4.x, but this is Spark $sparkVersion. " +
          "Use such a Spark, or remove the colstash settings")
  }
}
