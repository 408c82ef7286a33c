package colstash.spark.internal.sql

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.{ColstashRDD, RDD}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.columnar.CachedBatch

import colstash.spark.internal.JavaBytes
import colstash.spark.internal.columns.Field
import colstash.spark.internal.storage.{BlockSize, EncodedBlock, StoredRDD, WorkingMemory}

/**
 * A cached table's blocks. Spark does not persist this RDD, but maps it, to gather statistics, and
 * persists the result. So that result is made a [[StoredRDD]].
 */
private[colstash] final class CachedBlocks(rows: RDD[InternalRow], layout: Table)
    extends ColstashRDD[CachedBatch](rows) {
  SetUp.expectExtensions(sparkContext)

  /* Every query sends this RDD to its tasks, which seldom compute it, and a wide table is many
   * objects. */
  private val packedLayout = JavaBytes.of(layout)

  override protected def mapped(result: RDD[_]): RDD[_] = new CachedBlocks.Stored(result)

  override protected def getPartitions: Array[Partition] = firstParent[InternalRow].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[CachedBatch] = {
    val input = firstParent[InternalRow].iterator(split, context)
    val table = JavaBytes.read[Table](packedLayout, Thread.currentThread.getContextClassLoader)
    val wanted = BlockSize.forWidth(CachedBlocks.leaves(table.field))
    val memory = new WorkingMemory
    memory.closeAfter {
      table.write(input, memory.blockBytes(wanted)).map { writer =>
        EncodedBlock(writer.finish(), writer.rawBytes)
      }
    }
  }
}

private object CachedBlocks {
  private def leaves(field: Field): Int = field.children.map(leaves).sum.max(1)

  private final class Stored(blocks: RDD[_]) extends StoredRDD(blocks) {
    override protected def getPartitions: Array[Partition] = firstParent[CachedBatch].partitions

    override def compute(split: Partition, context: TaskContext): Iterator[CachedBatch] =
      firstParent[CachedBatch].iterator(split, context)
  }
}
