package colstash.spark.internal.storage

import java.io._
import java.util.concurrent.CountDownLatch

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.functions._
import org.apache.spark.storage.StorageLevel
import org.apache.spark.util.SizeEstimator

import colstash.spark.{ColstashException, SparkFixture}
import colstash.spark.internal.Using
import colstash.spark.internal.jni.{Block, NativeLibrary, NativeResource}

/** The fixture fails any of these that leaves a native object behind. */
final class LifetimeSuite extends SparkFixture {
  import LifetimeSuite._

  override protected def settings: Map[String, String] =
    Map("spark.memory.offHeap.size" -> "16m", "spark.buffer.pageSize" -> "256k")

  /** Eight bytes a row, which no encoding can shrink. */
  private def noise(megabytes: Int, partitions: Int = 1, salt: Int = 0): DataFrame =
    spark
      .range(0, megabytes * RowsPerMegabyte, 1, partitions)
      .select(xxhash64(col("id") + salt) as "v")

  private def digest(table: DataFrame): Row = table.agg(count("v"), bit_xor(col("v"))).head()

  private def cachedBatches = spark.sparkContext.getPersistentRDDs.values.head
    .asInstanceOf[RDD[CachedBatch]]

  private def storedBytes: (Long, Long) = {
    val stored = spark.sparkContext.getRDDStorageInfo
    (stored.map(_.memSize).sum, stored.map(_.diskSize).sum)
  }

  test("Spark is charged for the native bytes, even of more than 400 uneven blocks") {
    withSettings("spark.memory.offHeap.size" -> "128m") {
      val uneven = when(col("id") % (50 * 32768) < 32768, xxhash64(col("id"))).otherwise(0L)
      spark.range(0, 450 * 32768, 1, 1).select(uneven).cache().count()
      val blocks =
        cachedBatches.map(batch => Using.resource(Hosting.open(batch))(_.bytes)).collect()
      assert(blocks.length > 400 && blocks.max > 20 * blocks.min)
      eventually("no size was reported")(storedBytes._1 > 0)
      assert(storedBytes._1 >= blocks.sum && storedBytes._1 < blocks.sum + 400L * blocks.length)
    }
  }

  test("the charge is as exact when a task takes turns between two partitions") {
    val uneven = when(col("id") < 32768, xxhash64(col("id"))).otherwise(0L)
    spark.range(0, 2 * 32768, 1, 1).select(uneven).cache().count()
    val hosting = Hosting(spark.sparkContext, StorageLevel.MEMORY_ONLY)
    val sizes = cachedBatches.mapPartitions { batches =>
      Using.resources(Hosting.open(batches.next()), Hosting.open(batches.next())) {
        (large, small) =>
          def handles(rddId: Int) = {
            val blocks =
              Iterator.tabulate(1000)(at => (if (at == 500) large else small).pin() -> 0L)
            hosting.hostBlocks(blocks, rddId, partition = 0)
          }
          val kept = handles(-1).zip(handles(-2)).map(_._1).toArray
          Iterator((large.bytes + 999 * small.bytes, SizeEstimator.estimate(kept)))
      }
    }
    val (native, charged) = sizes.first()
    assert(charged >= native + 256 * 1000 && charged < native + 400 * 1000)
  }

  test("a partition that cannot be unrolled is recomputed, and none of it stays") {
    val expected = digest(noise(40))
    val table = noise(40).persist(StorageLevel.MEMORY_ONLY)
    for (_ <- 1 to 2) {
      assert(digest(table) == expected)
      assert(NativeResource.count == 0)
    }
  }

  test("a partition ten times the pool is spilled, and is never all in memory") {
    val expected = digest(noise(160))
    val table = noise(160).persist(StorageLevel.MEMORY_AND_DISK)
    assert(digest(table) == expected)
    assert(NativeResource.count == 0)
    eventually("nothing was spilled")(storedBytes._2 > (160L << 20))
    val held = table.select("v").queryExecution.toRdd.map(_ => NativeResource.count).max()
    assert(held < 16 * 4 + 20) // blocks are 256 KiB, and Spark checks the pool at every 16th
  }

  test("tables that evict each other stay right") {
    for (level <- Seq(StorageLevel.MEMORY_ONLY, StorageLevel.OFF_HEAP)) {
      val tables = (1 to 4).map(salt => noise(6, partitions = 4, salt))
      val expected = tables.map(digest)
      tables.foreach(_.persist(level))
      for (_ <- 1 to 2) assert(tables.map(digest) == expected)
      assert(NativeResource.count > 0 && NativeResource.count <= 16 * 4)
      tables.foreach(_.unpersist(blocking = true))
      assert(NativeResource.count == 0)
    }
  }

  test("reading one row and stopping leaves nothing open") {
    for (level <- Seq(StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY); megabytes <- Seq(1, 20)) {
      val table = noise(megabytes).persist(level)
      for (_ <- 1 to 3) assert(table.select("v").take(1).length == 1)
      val fits = level.useMemory && megabytes == 1
      assert(NativeResource.count == (if (fits) 4 else 0))
      table.unpersist(blocking = true)
    }
  }

  test("a task that fails while caching frees what it wrote") {
    val table = spark
      .range(0, 500000, 1, 1)
      .select(when(col("id") < 400000, col("id"))
        .otherwise(raise_error(lit("bad row"))) as "v")
    assert(failureOf(table.cache().count()).contains("bad row"))
    eventually("blocks are still held")(NativeResource.count == 0)
  }

  test("a task that is killed while caching frees what it wrote") {
    val stall = udf { (id: Long) =>
      if (id == 400000) {
        reached.countDown()
        while (!TaskContext.get().isInterrupted()) Thread.sleep(1)
      }
      id
    }
    val job = Future(spark.range(0, 5000000, 1, 1).select(stall(col("id"))).cache().count())
    reached.await()
    assert(NativeResource.count > 10)
    spark.sparkContext.cancelAllJobs()
    assert(failureOf(Await.result(job, 1.minute)).contains("cancel"))
    eventually("blocks are still held")(NativeResource.count == 0)
  }

  test("a reader keeps its block after Spark has dropped it") {
    val table = noise(1).cache()
    val expected = digest(table)
    val read = cachedBatches.mapPartitions { batches =>
      val pins = batches.map(Hosting.open).toList // Spark's read lock ends with the iterator
      drained.countDown()
      dropped.await()
      pins.iterator.map(Using.resource(_)(block =>
        Integer.signum(block.toBytes.length) * block.rows))
    }
    val job = Future(read.collect().sum)
    drained.await()
    table.unpersist(blocking = true)
    dropped.countDown()
    assert(Await.result(job, 1.minute) == expected.getLong(0))
  }

  test("a handle that is used after it was freed throws") {
    val table = noise(1).cache()
    table.count()
    cachedBatches.foreach(batch => escaped = batch)
    table.unpersist(blocking = true)
    assert(intercept[ColstashException](Hosting.open(escaped)).getMessage.contains("freed"))
  }

  test("a replica that is deserialized outside any task, and not stored, is freed") {
    val table = noise(1).cache()
    table.count()
    val bytes = cachedBatches.map(serialize).collect()
    table.unpersist(blocking = true)
    val replica = bytes.map(deserialize)
    eventually("the replica is still held")(NativeResource.count == 0)
    assert(replica.map(_.numRows).sum == RowsPerMegabyte)
  }

  test("a damaged block is an exception, whichever byte is wrong") {
    spark.range(0, 20, 1, 1).selectExpr("id", "string(id)").cache().count()
    val bytes = cachedBatches.map(batch => Using.resource(Hosting.open(batch))(_.toBytes)).first()
    for (at <- bytes.indices) {
      val altered = bytes.updated(at, (bytes(at) ^ 0x10).toByte)
      intercept[ColstashException](Block.fromBytes(altered))
      intercept[ColstashException](Block.fromBytes(bytes.take(at)))
    }
  }

  test("an unsupported platform is named, with what to do") {
    val message = failureOf(NativeLibrary.resourceFor("Mac OS X", "aarch64"))
    assert(message.contains("no native library for mac os x-aarch64"))
  }
}

private object LifetimeSuite {
  private val RowsPerMegabyte = 131072L

  // Tasks run in this JVM, and meet the tests here.
  private val reached, drained, dropped = new CountDownLatch(1)
  @volatile private var escaped: CachedBatch = _

  private def serialize(batch: CachedBatch): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    Using.resource(new ObjectOutputStream(bytes))(_.writeObject(batch))
    bytes.toByteArray
  }

  private def deserialize(bytes: Array[Byte]): CachedBatch =
    new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject().asInstanceOf[CachedBatch]
}
