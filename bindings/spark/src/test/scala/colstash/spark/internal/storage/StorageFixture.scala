package colstash.spark.internal.storage

import org.apache.spark.SparkEnv
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.functions._
import org.apache.spark.storage.RDDBlockId

import colstash.spark.SparkFixture

/** Tables of a known size, and what Spark holds of them. */
abstract class StorageFixture extends SparkFixture {
  protected val Megabyte: Long = 1L << 20

  override protected def settings: Map[String, String] =
    Map("spark.memory.offHeap.size" -> "16m", "spark.buffer.pageSize" -> "256k")

  /** Eight bytes a row, which no encoding can shrink. */
  protected def noise(megabytes: Int, partitions: Int = 1, salt: Int = 0): DataFrame =
    spark
      .range(0, megabytes * Megabyte / 8, 1, partitions)
      .select(xxhash64(col("id") + salt) as "v")

  protected def digest(table: DataFrame): Row = table.agg(count("v"), bit_xor(col("v"))).head()

  /** Of the one table that is cached. */
  protected def cachedBatches: RDD[CachedBatch] =
    spark.sparkContext.getPersistentRDDs.values.head.asInstanceOf[RDD[CachedBatch]]

  protected def firstPartition: RDDBlockId = RDDBlockId(cachedBatches.id, 0)

  /** The bytes of cached partitions in memory, and on disk. */
  protected def storedBytes: (Long, Long) = {
    val manager = SparkEnv.get.blockManager
    val stored = manager.getMatchingBlockIds(_.isRDD).distinct.flatMap(manager.getStatus(_))
    (stored.map(_.memSize).sum, stored.map(_.diskSize).sum)
  }

  protected def offHeapCharge: Long = {
    val manager = SparkEnv.get.memoryManager
    manager.offHeapStorageMemoryUsed + manager.offHeapExecutionMemoryUsed
  }
}
