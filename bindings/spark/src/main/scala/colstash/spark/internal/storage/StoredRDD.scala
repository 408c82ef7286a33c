package colstash.spark.internal.storage

import scala.annotation.tailrec

import org.apache.spark.{InterruptibleIterator, Partition, SparkEnv, TaskContext}
import org.apache.spark.memory.ColstashPool
import org.apache.spark.rdd.{ColstashRDD, RDD}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.storage.{ColstashSlot, StorageLevel}
import org.apache.spark.storage.ColstashSlot.{Found, InFile, InMemory, InStream}
import org.slf4j.LoggerFactory

/**
 * An RDD that computes [[EncodedBlock]]s. While it is persisted, it gives Spark each partition as
 * plain bytes, and reads those where they are. Spark's own way would pass every byte through its
 * serializer and its codec on every read.
 */
private[colstash] abstract class StoredRDD(parent: RDD[_])
    extends ColstashRDD[CachedBatch](parent) {
  import StoredRDD._

  private val offHeap = ColstashPool.isOffHeap(SparkEnv.get.conf)

  override def persist(level: StorageLevel): this.type = super.persist(asBytes(level, offHeap))

  // A local checkpoint adds the disk to the level, but drops its off-heap flag.
  override def getStorageLevel: StorageLevel = asBytes(super.getStorageLevel, offHeap)

  override protected def persisted(
      split: Partition,
      task: TaskContext): Option[Iterator[CachedBatch]] =
    if (!isSupported) None
    else {
      val slot = new ColstashSlot(id, split.index, task)
      val blocks = getOrStore(slot, () => computed(split, task).map(_.asInstanceOf[EncodedBlock]))
      Some(new InterruptibleIterator[CachedBatch](task, blocks))
    }

  @tailrec
  private def getOrStore(
      slot: ColstashSlot,
      compute: () => Iterator[EncodedBlock]): Iterator[CachedBlock] = {
    val visible = slot.isVisible
    val local = slot.lockLocal().map(read(slot, _, () => slot.unlock()))
    local.orElse(slot.fetch().map(read(slot, _, () => ()))) match {
      case Some(blocks) =>
        if (!visible) {
          compute().foreach(_ => ()) // for its accumulators, as Spark does
          slot.makeVisibleOnSuccess()
        }
        blocks.map { block =>
          slot.countRead(block.length, 1)
          block
        }
      case None if slot.lockNew(getStorageLevel) =>
        new PartitionWriter(slot, getStorageLevel).write(compute()).getOrElse {
          if (!visible) {
            slot.makeVisibleOnSuccess()
          }
          if (getStorageLevel.replication > 1) {
            slot.replicate(getStorageLevel.replication)
          }
          read(slot, slot.published, () => slot.unlock())
        }
      case None => getOrStore(slot, compute) // Another task stored it first.
    }
  }
}

private object StoredRDD {
  private lazy val isSupported = ColstashSlot.isSupported || {
    val log = LoggerFactory.getLogger(getClass)
    log.warn("colstash does not know this Spark's block manager, so its cache is slower to read.")
    false
  }

  /** Every level that uses memory uses the pool that is enabled. */
  private def asBytes(level: StorageLevel, offHeap: Boolean): StorageLevel =
    StorageLevel(
      level.useDisk,
      level.useMemory,
      useOffHeap = level.useMemory && offHeap,
      deserialized = false,
      level.replication)

  private def read(slot: ColstashSlot, found: Found, release: () => Unit): Iterator[CachedBlock] =
    found match {
      case InMemory(chunks) => new RangeReader(slot.name, new ChunkedBytes(chunks), release)
      case InFile(file, start, size) =>
        new RangeReader(slot.name, new FileBytes(slot.name, file, start, size), release)
      case InStream(stream, size) => new StreamReader(slot.name, stream, size, release)
    }
}
