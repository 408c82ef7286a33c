package colstash.spark.internal.rdd

import scala.reflect.ClassTag

import org.apache.spark.{Partition, Partitioner, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.storage.StorageLevel

import colstash.spark.ColstashException
import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block
import colstash.spark.internal.storage.CachedBlock

/**
 * The records of persisted blocks. It passes for persisted itself by forwarding to them, and Spark
 * finds their executors through the dependency.
 */
private[colstash] final class ColumnarRDD[T: ClassTag] private (
    @transient private val stored: RecordBlocks,
    @transient override val partitioner: Option[Partitioner])
    extends RDD[T](stored) {
  private var checkpointing = false

  /** Pins, which whoever pulls them must close. */
  private[rdd] def blocks: RDD[Block] = ColumnarRDD.opened(stored)

  private[rdd] def isStored: Boolean = getStorageLevel != StorageLevel.NONE

  override def count(): Long =
    if (checkpointing) super.count() else ColumnarRDD.countRows(stored)

  // `stored` is not sent to tasks, so that a checkpoint cuts it off.
  override def getStorageLevel: StorageLevel =
    Option(stored).fold(StorageLevel.NONE)(_.getStorageLevel)

  override def persist(level: StorageLevel): this.type = {
    stored.persist(level)
    this
  }

  override def unpersist(blocking: Boolean): this.type = {
    stored.unpersist(blocking)
    this
  }

  override def setName(newName: String): this.type = {
    stored.setName(newName)
    super.setName(newName)
  }

  // Only a job on this very RDD is followed by its checkpoint.
  override def checkpoint(): Unit = {
    super.checkpoint()
    checkpointing = true
  }

  override def localCheckpoint(): this.type = {
    if (!isStored) {
      persist(StorageLevel.MEMORY_AND_DISK)
    }
    stored.localCheckpoint()
    this
  }

  override def isCheckpointed: Boolean =
    super.isCheckpointed || Option(stored).exists(_.isCheckpointed)

  override protected def getPartitions: Array[Partition] = firstParent[CachedBatch].partitions

  override def compute(split: Partition, context: TaskContext): Iterator[T] =
    Partitions.decode[T](firstParent[CachedBatch].iterator(split, context).map(CachedBlock.open))
}

private[colstash] object ColumnarRDD {

  def persist[T: ClassTag](records: RDD[T], level: StorageLevel): ColumnarRDD[T] = records match {
    case _ if !level.isValid =>
      throw new ColstashException(s"persistColumnar needs memory, disk or both, but got $level")
    case columnar: ColumnarRDD[T] => columnar.persist(level)
    case _ =>
      val columnar = new ColumnarRDD[T](new RecordBlocks(records), records.partitioner)
      columnar.persist(level).setName(Option(records.name).getOrElse(s"Columns of $records"))
  }

  // The closures are here so that they hold no RDD.
  private def opened(stored: RecordBlocks): RDD[Block] = stored.map(CachedBlock.open)

  private def countRows(stored: RecordBlocks): Long = {
    val rows = (elements: Iterator[CachedBatch]) =>
      elements.map(element => Using.resource(CachedBlock.open(element))(_.rows)).sum
    stored.sparkContext.runJob(stored, rows).sum
  }
}
