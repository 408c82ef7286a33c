package colstash.spark.internal.sql

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.vectorized.ColumnarBatch

import colstash.spark.internal.jni.Condition
import colstash.spark.internal.storage.CachedBlock

/** Plans the writing and reading of a cached table, on the driver. */
private[colstash] final class CachedTable(attributes: Seq[Attribute]) {
  import CachedTable._

  // Spark's names may repeat, and change with each alias, so columns are stored by position.
  private val storedNames = attributes.map(_.exprId).zip(attributes.indices.map(_.toString)).toMap

  def write(rows: RDD[InternalRow]): RDD[CachedBatch] = {
    val columns = attributes.zipWithIndex.map { case (column, at) =>
      at.toString -> column.dataType
    }
    new CachedBlocks(rows, Table.named(columns))
  }

  /** Only marks each block with the filter. Its scan then skips chunks and rows. */
  def filter(predicates: Seq[Expression]): (Int, Iterator[CachedBatch]) => Iterator[CachedBatch] = {
    val conditions = new Filters(find)(predicates)
    (_, batches) => batches.map(Filtered(_, conditions))
  }

  def readBatches(cached: RDD[CachedBatch], selected: Seq[Attribute]): RDD[ColumnarBatch] = {
    val table = projection(selected)
    val skipped = Table.skippedChunks(cached.sparkContext)
    cached.mapPartitions(batches => table.readBatches(batches.map(source), skipped))
  }

  def readRows(cached: RDD[CachedBatch], selected: Seq[Attribute]): RDD[InternalRow] = {
    val table = projection(selected)
    val skipped = Table.skippedChunks(cached.sparkContext)
    cached.mapPartitions(batches => table.readRows(batches.map(source), skipped))
  }

  private def find(column: Attribute, fields: Seq[String]): Option[Filters.Stored] =
    storedNames.get(column.exprId).map(name => Filters.Stored((name +: fields).mkString(".")))

  private def projection(selected: Seq[Attribute]): Table =
    Table.named(selected.map(column => storedNames(column.exprId) -> column.dataType))
}

private object CachedTable {
  private final case class Filtered(batch: CachedBatch, filter: Seq[Condition])
      extends CachedBatch {
    override def numRows: Int = batch.numRows
    override def sizeInBytes: Long = batch.sizeInBytes
  }

  private def source(batch: CachedBatch): Table.Source = batch match {
    case Filtered(whole, filter) => Table.Source(CachedBlock.open(whole), filter)
    case whole => Table.Source(CachedBlock.open(whole), Nil)
  }
}
