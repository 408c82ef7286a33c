package colstash.spark

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.columnar.{CachedBatch, CachedBatchSerializer}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.Support
import colstash.spark.internal.sql.{CachedTable, Types}

/** For `spark.sql.cache.serializer`: keeps cached tables as encoded blocks. */
final class CacheSerializer extends CachedBatchSerializer {
  Support.check()

  /** Never: tables are cached from their rows. */
  override def supportsColumnarInput(schema: Seq[Attribute]): Boolean = false

  /** Whether Spark can read every column from vectors. */
  override def supportsColumnarOutput(schema: StructType): Boolean =
    schema.forall(column => Types.suitsVectors(column.dataType))

  /** Encodes the rows as blocks. */
  override def convertInternalRowToCachedBatch(
      input: RDD[InternalRow],
      schema: Seq[Attribute],
      storageLevel: StorageLevel,
      conf: SQLConf): RDD[CachedBatch] =
    new CachedTable(schema).write(input)

  /** Not supported, and never called by Spark. */
  override def convertColumnarBatchToCachedBatch(
      input: RDD[ColumnarBatch],
      schema: Seq[Attribute],
      storageLevel: StorageLevel,
      conf: SQLConf): RDD[CachedBatch] =
    throw new UnsupportedOperationException("colstash asks Spark for rows, not for batches")

  /** Gives each block the part of the filter that its scan can apply. */
  override def buildFilter(
      predicates: Seq[Expression],
      cachedAttributes: Seq[Attribute]): (Int, Iterator[CachedBatch]) => Iterator[CachedBatch] =
    new CachedTable(cachedAttributes).filter(predicates)

  /** Decodes the selected columns. Each batch lasts until the next is asked for. */
  override def convertCachedBatchToColumnarBatch(
      input: RDD[CachedBatch],
      cacheAttributes: Seq[Attribute],
      selectedAttributes: Seq[Attribute],
      conf: SQLConf): RDD[ColumnarBatch] =
    new CachedTable(cacheAttributes).readBatches(input, selectedAttributes)

  /** Decodes the selected columns. Each row lasts until the next is asked for. */
  override def convertCachedBatchToInternalRow(
      input: RDD[CachedBatch],
      cacheAttributes: Seq[Attribute],
      selectedAttributes: Seq[Attribute],
      conf: SQLConf): RDD[InternalRow] =
    new CachedTable(cacheAttributes).readRows(input, selectedAttributes)
}
