package colstash.spark.internal.rdd

import scala.reflect.ClassTag

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records.RecordReader

/** The records of a saved dataset's blocks. */
private[rdd] final class LoadedRDD[T: ClassTag](
    @transient private val blocks: RDD[Block],
    saved: RecordReader.Saved)
    extends RDD[T](blocks) {
  private var checkpointing = false

  /** From the footers, unless the records are to be kept: programs count them to that end. */
  override def count(): Long =
    if (checkpointing || getStorageLevel != StorageLevel.NONE) super.count()
    else LoadedRDD.countRows(blocks)

  override def checkpoint(): Unit = {
    super.checkpoint()
    checkpointing = true
  }

  override protected def getPartitions: Array[Partition] = firstParent[Block].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[T] =
    Partitions.decode[T](firstParent[Block].iterator(split, context), Some(saved))
}

private object LoadedRDD {
  private def countRows(blocks: RDD[Block]): Long = {
    val rows = (run: Iterator[Block]) => run.map(Using.resource(_)(_.rows)).sum
    blocks.sparkContext.runJob(blocks, rows).sum
  }
}
