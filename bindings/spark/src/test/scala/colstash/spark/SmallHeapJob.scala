package colstash.spark

import java.io.OutputStream

import org.apache.spark.{SparkContext, SparkEnv, TaskContext}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.storage.{RDDBlockId, StorageLevel}

import colstash.spark.ClusterJob.{awaitExecutors, onEachExecutor}
import colstash.spark.internal.Using
import colstash.spark.internal.storage.CachedBlock

/** Moves partitions of 360 MB between two executors, each with a heap of 300 MB and 450 MB off it. */
object SmallHeapJob {
  private val Longs = 45000000L
  private val Bytes = 8 * Longs

  def main(arguments: Array[String]): Unit = {
    require(arguments.isEmpty)
    val spark = SparkSession.builder().getOrCreate()
    val context = spark.sparkContext
    try {
      awaitExecutors(context)
      val table = spark.range(0, Longs, 1, 1).selectExpr("xxhash64(id)")
      table.persist(StorageLevel.OFF_HEAP).head()
      val tableId = context.getPersistentRDDs.keys.head
      assert(copies(tableId) == Seq("memory"))
      assert(rowsOnEachExecutor(context, tableId) == Seq(Longs, Longs)) // one of them remotely

      // Its two copies leave no room for the table, which is then fetched from disk.
      val records = context.range(0, Longs / 1000, 1, 1).map { seed =>
        Tuple1(new java.util.SplittableRandom(seed).longs(1000).toArray)
      }
      assert(records.persistColumnar(StorageLevel.MEMORY_AND_DISK_2).count() == Longs / 1000)
      val recordsId = context.getPersistentRDDs.keys.max
      assert(copies(recordsId) == Seq("memory", "memory"))
      assert(rowsOnEachExecutor(context, recordsId) == Seq.fill(2)(Longs / 1000))
      assert(copies(tableId) == Seq("disk"))
      assert(rowsOnEachExecutor(context, tableId) == Seq(Longs, Longs))
    } finally spark.stop()
    println("done")
  }

  private def copies(rddId: Int): Seq[String] = {
    val statuses = SparkEnv.get.blockManager.master.getBlockStatus(RDDBlockId(rddId, 0))
    statuses.values.toList.map { status =>
      assert(status.memSize + status.diskSize > Bytes)
      if (status.memSize > 0) "memory" else "disk"
    }
  }

  /** Reads every byte of the partition, which compares its checksums. */
  private def rowsOnEachExecutor(context: SparkContext, rddId: Int): Seq[Long] = {
    val stored = context.getPersistentRDDs(rddId)
    val partition = stored.partitions.head
    onEachExecutor(context) {
      val rows = stored.iterator(partition, TaskContext.get()).map { element =>
        Using.resource(CachedBlock.open(element.asInstanceOf[CachedBatch])) { block =>
          block.write(OutputStream.nullOutputStream)
          block.rows
        }
      }
      val total = rows.sum
      assert(Runtime.getRuntime.maxMemory < Bytes)
      total
    }
  }
}
