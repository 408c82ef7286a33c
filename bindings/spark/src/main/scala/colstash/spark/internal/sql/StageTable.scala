package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.LongAccumulator

import colstash.spark.internal.Failures
import colstash.spark.internal.columns.Field
import colstash.spark.internal.jni.Block
import colstash.spark.internal.storage.Hosting

/** The whole rows of a job's stage, to and from the blocks that SavedTable would make of them. */
private[colstash] final class StageTable(schema: StructType) extends Serializable {
  for (repeated <- schema.names.diff(schema.names.distinct).headOption) {
    throw Failures.invalid(s"several columns are named '$repeated': rename them to save")
  }

  /** For the manifest. */
  @transient val field: Field = Field.table(schema.map(SavedTypes.field))

  private val table = Table.named(schema.map(column => column.name -> column.dataType))

  def write(rows: Iterator[InternalRow]): Iterator[Block] =
    table.write(rows, Hosting.LargestBlock).map(_.finish())

  /** Closes the blocks. */
  def read(blocks: Iterator[Block]): Iterator[InternalRow] =
    table.readRows(blocks.map(Table.Source(_, Nil)), new LongAccumulator)
}
