package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types.{DataType, VariantType}

/** Matches the variant type. */
private[sql] object Variants {
  def unapply(dataType: DataType): Boolean = dataType.isInstanceOf[VariantType]

  /** A variant's value and its metadata. */
  def parts(source: SpecializedGetters, ordinal: Int): InternalRow = {
    val variant = source.getVariant(ordinal)
    InternalRow(variant.getValue, variant.getMetadata)
  }
}
