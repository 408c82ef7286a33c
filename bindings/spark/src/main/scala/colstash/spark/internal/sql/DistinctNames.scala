package colstash.spark.internal.sql

import org.apache.spark.sql.types._

/**
 * Spark prunes a table's columns and fields by name, ignoring case, and so mixes up those that
 * share one. This numbers the fields of every struct in which some do.
 */
private[internal] object DistinctNames {

  def apply(struct: StructType): StructType = {
    val names = struct.fieldNames.map(_.map(_.toUpper.toLower))
    val clash = names.distinct.length < names.length
    StructType(struct.fields.zipWithIndex.map { case (field, index) =>
      val name = if (clash) s"${field.name}_$index" else field.name
      field.copy(name = name, dataType = within(field.dataType))
    })
  }

  private def within(dataType: DataType): DataType = dataType match {
    case struct: StructType => apply(struct)
    case ArrayType(element, nulls) => ArrayType(within(element), nulls)
    case MapType(key, value, nulls) => MapType(within(key), within(value), nulls)
    case other => other
  }
}
