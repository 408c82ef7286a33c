package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.LongAccumulator

import colstash.spark.internal.Failures
import colstash.spark.internal.columns.Field
import colstash.spark.internal.jni.Block
import colstash.spark.internal.storage.WorkingMemory

/** Whole rows, to and from the blocks of a saved dataset or of a job's stage. */
private[colstash] final class SavedRows(schema: StructType) extends Serializable {
  for (repeated <- schema.names.diff(schema.names.distinct).headOption) {
    throw Failures.invalid(s"several columns are named '$repeated': rename them to save")
  }

  /** For the manifest. */
  @transient val field: Field = Field.table(schema.map(SavedTypes.field))

  private val table =
    Table.named(schema.map(column => column.name -> SavedTypes.withStandIns(column.dataType)))

  def write(rows: Iterator[InternalRow]): Iterator[Block] = {
    // Only an UnsafeRow gives a value as its stand-in.
    val readable = if (Types.isOpaque(schema)) rows.map(UnsafeProjection.create(schema)) else rows
    WorkingMemory.saving(table.write(readable, _).map(_.finish()))
  }

  /** Closes the blocks. */
  def read(blocks: Iterator[Block]): Iterator[InternalRow] =
    table.readRows(blocks.map(Table.Source(_, Nil)), new LongAccumulator)
}
