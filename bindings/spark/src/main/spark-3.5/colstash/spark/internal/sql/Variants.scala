package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.DataType

/** Spark 3.5 has no variant type. */
private[sql] object Variants {
  def unapply(dataType: DataType): Boolean = false

  def parts(source: SpecializedGetters, ordinal: Int): InternalRow =
    throw new UnsupportedOperationException("Spark 3.5 has no variants")
}
