package org.apache.spark.storage

import org.apache.spark.{SparkConf, SparkEnv}
import org.apache.spark.internal.config
import org.apache.spark.rdd.{MapPartitionsRDD, RDD}
import org.apache.spark.util.KnownSizeEstimation

/** All that colstash needs for its blocks that is private to Spark. It is no API. */
object ColstashAccess {

  /** An object that tells Spark its size, and whose fields Spark then leaves uncounted. */
  trait KnownSize extends KnownSizeEstimation

  /** The objects that this executor's memory store holds for a block, if it holds any. */
  def storedValues(block: BlockId): Iterator[Any] =
    try manager.flatMap(_.memoryStore.getValues(block)).getOrElse(Iterator.empty)
    catch { case _: IllegalArgumentException => Iterator.empty } // it holds bytes instead

  def isBeingWritten(block: BlockId): Boolean =
    manager.flatMap(_.blockInfoManager.get(block)).exists { info =>
      info.synchronized(info.writerTask != BlockInfo.NO_WRITER)
    }

  /** Unlike RDD.dependencies, takes no lock, and so is safe while partitions are being listed. */
  def isMapOver(rdd: RDD[_], parent: RDD[_]): Boolean = rdd match {
    case mapped: MapPartitionsRDD[_, _] => mapped.prev eq parent
    case _ => false
  }

  /** Each executor's off-heap pool, or 0 if it is disabled. */
  def offHeapBytes(conf: SparkConf): Long =
    if (conf.get(config.MEMORY_OFFHEAP_ENABLED)) conf.get(config.MEMORY_OFFHEAP_SIZE) else 0

  private def manager: Option[BlockManager] = Option(SparkEnv.get).map(_.blockManager)
}
