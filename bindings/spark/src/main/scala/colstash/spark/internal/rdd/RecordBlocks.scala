package colstash.spark.internal.rdd

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.records.RecordWriter
import colstash.spark.internal.storage.Hosting

/** The blocks of an RDD's records. This is what Spark persists, and shows in its Storage tab. */
private[rdd] final class RecordBlocks(records: RDD[_]) extends RDD[CachedBatch](records) {
  private var hosting: Hosting = _

  /** As with any RDD, the level cannot be changed while it has one. */
  def keep(level: StorageLevel): Unit = {
    val chosen = Hosting(sparkContext, level)
    persist(chosen.level)
    hosting = chosen
  }

  override protected def getPartitions: Array[Partition] = firstParent[Any].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[CachedBatch] = {
    val blocks = Partitions.encode(firstParent[Any].iterator(split, context)) { (catalog, emit) =>
      new RecordWriter(catalog, hosting.blockBytes, emit)
    }
    hosting.hostBlocks(blocks, id, split.index)
  }
}
