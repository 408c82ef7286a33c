package colstash.spark.internal.storage

import org.apache.spark.{SparkContext, SparkEnv}
import org.apache.spark.rdd.RDD
import org.apache.spark.serializer.KryoSerializer
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.DefaultCachedBatch
import org.apache.spark.storage.{ColstashAccess, RDDBlockId, StorageLevel}
import org.slf4j.LoggerFactory

import colstash.spark.{ColstashException, Registrator}
import colstash.spark.internal.Support
import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block

/**
 * How one RDD's blocks are given to Spark to keep. It is chosen on the driver, and sent to tasks.
 *
 * @param native whether Spark gets handles on native blocks, rather than copies of their bytes
 * @param level what to persist them at
 * @param blockBytes how large a block should be, before encoding
 */
private[colstash] final case class Hosting(native: Boolean, level: StorageLevel, blockBytes: Long) {

  /**
   * The elements of a partition of the RDD `rddId`, which is the one that is persisted.
   *
   * @param blocks each with its size before encoding; they are taken over
   */
  def hostBlocks(
      blocks: Iterator[(Block, Long)],
      rddId: Int,
      partition: Int): Iterator[CachedBatch] = {
    val charge = new Charge
    blocks.zipWithIndex.map { case ((block, rawBytes), position) =>
      if (native)
        BlockHandle(block, Place(RDDBlockId(rddId, partition), position), rawBytes, charge)
      else Using.resource(block)(Hosting.copyOf(_, rawBytes))
    }
  }
}

private[colstash] object Hosting {
  private val log = LoggerFactory.getLogger(getClass)

  /** Blocks stop getting faster to write or read at about this size. */
  val LargestBlock: Long = 16L << 20
  private val SmallestBlock = 256L << 10

  /** Checks that this Spark can keep blocks at `asked`, and throws advice if it cannot. */
  def apply(context: SparkContext, asked: StorageLevel): Hosting = {
    Support.check()
    val pool = ColstashAccess.offHeapBytes(context.getConf)
    if (asked.useMemory && pool == 0) {
      throw new ColstashException(
        "colstash keeps blocks in Spark's off-heap memory, which is disabled. Start Spark with " +
          "--conf spark.memory.offHeap.enabled=true --conf spark.memory.offHeap.size=SIZE")
    }
    // Spark asks for memory only at every 16th block, so blocks are a small share of the pool.
    val blockBytes =
      if (asked.useMemory) (pool / 512).max(SmallestBlock).min(LargestBlock) else LargestBlock
    if (canSerializeHandles) Hosting(native = true, nativeLevel(asked), blockBytes)
    else Hosting(native = false, asked, blockBytes)
  }

  /** A pin on the block of an element that hostBlocks() made. Each is opened once per read. */
  def open(element: CachedBatch): Block = element match {
    case handle: BlockHandle => handle.take()
    case copy: DefaultCachedBatch => Block.fromBytes(copy.buffers.head)
    case other => throw new ColstashException(s"${other.getClass} was not cached by colstash")
  }

  /** Whether it could. unpersist() and persist() would do, but only once every executor replied. */
  def setLevel(rdd: RDD[_], level: StorageLevel): Boolean =
    try {
      val persist = classOf[RDD[_]].getDeclaredMethod("persist", level.getClass, classOf[Boolean])
      persist.setAccessible(true)
      persist.invoke(rdd, level, java.lang.Boolean.TRUE)
      true
    } catch { case _: ReflectiveOperationException => false }

  // At this level, which has no name, Spark keeps the objects, but charges its off-heap pool.
  private def nativeLevel(asked: StorageLevel): StorageLevel =
    if (!asked.useMemory) asked
    else {
      StorageLevel(
        asked.useDisk,
        useMemory = true,
        useOffHeap = true,
        deserialized = true,
        asked.replication)
    }

  // Spark registers this class with Kryo, and sums every fifth statistic for its size.
  private def copyOf(block: Block, rawBytes: Long): CachedBatch = {
    val rows = Math.toIntExact(block.rows)
    DefaultCachedBatch(rows, Array(block.toBytes), InternalRow(null, null, 0, rows, rawBytes))
  }

  private def canSerializeHandles: Boolean = SparkEnv.get.serializer match {
    case serializer: KryoSerializer =>
      val kryo = serializer.newKryo()
      val refused = kryo.isRegistrationRequired &&
        kryo.getClassResolver.getRegistration(classOf[BlockHandle]) == null
      if (refused) {
        log.warn(
          "spark.kryo.registrationRequired is set, so colstash gives Spark copies of its blocks, " +
            s"which are slower to read. Add ${classOf[Registrator].getName} to " +
            "spark.kryo.registrator to avoid that.")
      }
      !refused
    case _ => true
  }
}
