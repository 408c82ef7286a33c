package colstash.spark.internal.rdd

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.columnar.CachedBatch

import colstash.spark.internal.Support
import colstash.spark.internal.records.RecordWriter
import colstash.spark.internal.storage.{BlockSize, EncodedBlock, StoredRDD, WorkingMemory}

/** The blocks of an RDD's records. This is what Spark persists, and shows in its Storage tab. */
private[rdd] final class RecordBlocks(records: RDD[_]) extends StoredRDD(records) {
  Support.check()

  override protected def getPartitions: Array[Partition] = firstParent[Any].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[CachedBatch] = {
    val input = firstParent[Any].iterator(split, context)
    // A save keeps its blocks on disk, and then makes a file of each.
    val wanted = if (getStorageLevel.useMemory) BlockSize.usual else BlockSize.generous
    val memory = new WorkingMemory
    // A sort or an aggregation before this has taken its own memory once it has a record.
    val blockBytes = if (input.hasNext) memory.blockBytes(wanted) else wanted
    val blocks = Partitions.encode(input)(new RecordWriter(_, blockBytes, _))
    memory.closeAfter(blocks.map { case (block, rawBytes) => EncodedBlock(block, rawBytes) })
  }
}
