package colstash.spark.internal.sql

import java.util.OptionalLong

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.LongAccumulator

import colstash.spark.internal.files.{Directory, SavedDataset, SavedPartition}
import colstash.spark.internal.jni.Condition

/**
 * One query's reading of a saved dataset. Spark shares the work of scans that are equal.
 *
 * @param table the columns of `readSchema`, with only the fields that it has
 */
private[internal] final case class SavedScan(
    saved: SavedDataset,
    readSchema: StructType,
    table: Table,
    filter: Seq[Condition])(context: SparkContext)
    extends SupportsReportStatistics
    with Batch {

  override def description(): String = s"ReadSchema: ${readSchema.catalogString}"
  override def toBatch: Batch = this

  override def planInputPartitions(): Array[InputPartition] =
    saved.partitions.map(SavedScan.Partition(_)).toArray

  override def createReaderFactory(): PartitionReaderFactory =
    new SavedScan.Readers(saved.directory, table, filter, Table.skippedChunks(context))

  override def estimateStatistics(): Statistics = new Statistics {
    override def numRows(): OptionalLong = OptionalLong.of(saved.rows)
    override def sizeInBytes(): OptionalLong = OptionalLong.of(SavedScan.size(saved, readSchema))
  }
}

private[internal] object SavedScan {

  /** What Spark's planner adds to the size of a row's values. */
  private val RowBytes = 8

  /** The files' size alone would have Spark broadcast a large table that compresses well. */
  def size(saved: SavedDataset, columns: StructType): Long =
    saved.bytes.max(saved.rows * (RowBytes + columns.defaultSize))

  private final case class Partition(files: SavedPartition) extends InputPartition

  private final class Readers(
      directory: Directory,
      table: Table,
      filter: Seq[Condition],
      skipped: LongAccumulator)
      extends PartitionReaderFactory {

    override def createReader(partition: InputPartition): PartitionReader[InternalRow] = {
      val blocks = partition.asInstanceOf[Partition].files.open(directory)
      new Reader(table.readRows(blocks.map(Table.Source(_, filter, Some(table.field))), skipped))
    }
  }

  /** The rows close their own files and scans, after the last or when the task ends. */
  private final class Reader(private var rows: Iterator[InternalRow])
      extends PartitionReader[InternalRow] {
    private var row: InternalRow = _

    override def next(): Boolean = {
      if (rows.hasNext) row = rows.next() else close()
      row != null
    }

    override def get(): InternalRow = row

    // Spark keeps every reader until its task ends, and one task may read thousands.
    override def close(): Unit = {
      rows = Iterator.empty
      row = null
    }
  }
}
