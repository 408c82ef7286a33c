package colstash.spark.internal.sql

import org.apache.spark.sql.types.DataType

/** Matches the time type, by name since only Spark 4.1 and later have it. */
private[sql] object TimesOfDay {
  def unapply(dataType: DataType): Boolean =
    dataType.getClass.getName == "org.apache.spark.sql.types.TimeType"
}
