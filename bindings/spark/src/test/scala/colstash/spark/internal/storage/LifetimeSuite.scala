package colstash.spark.internal.storage

import java.util.concurrent.CountDownLatch

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.sql.functions._
import org.apache.spark.storage.StorageLevel

import colstash.spark.ColstashException
import colstash.spark.internal.Using
import colstash.spark.internal.jni.{Block, NativeLibrary, NativeResource}

/** The fixture fails any of these that leaves a native object behind. */
final class LifetimeSuite extends StorageFixture {
  import LifetimeSuite._

  test("Spark is charged exactly, even for more than 400 uneven blocks") {
    val uneven = when(col("id") % (50 * 32768) < 32768, xxhash64(col("id"))).otherwise(0L)
    spark.range(0, 450 * 32768, 1, 1).select(uneven).cache().count()
    val blocks =
      cachedBatches.map(batch => Using.resource(CachedBlock.open(batch))(_.bytes)).collect()
    assert(blocks.length > 400 && blocks.max > 20 * blocks.min)
    assert(offHeapCharge == blocks.sum + Header.Size * (blocks.length + 1))
    eventually("the Storage tab differs") {
      spark.sparkContext.getRDDStorageInfo.map(_.memSize).sum == offHeapCharge
    }
  }

  test("a task that takes turns between two partitions stores both") {
    val tables = Seq(1, 2).map(salt => noise(2, salt = salt).cache().select("v").rdd)
    assert(tables.head.zip(tables.last).filter(pair => pair._1 == pair._2).count() == 0)
    assert(offHeapCharge == storedBytes._1 && offHeapCharge / Megabyte == 4)
  }

  test("a block is charged while it is written, and while it is read from disk") {
    val charged = udf((_: Long) => SparkEnv.get.memoryManager.offHeapExecutionMemoryUsed)
    val table = spark.range(0, 100000, 1, 1).select(charged(col("id")), xxhash64(col("id")))
    table.persist(StorageLevel.DISK_ONLY)
    assert(table.collect().last.getLong(0) == BlockSize.CopiesToWrite * BlockSize.Smallest)
    val reading = cachedBatches.map { batch =>
      Using.resource(CachedBlock.open(batch)) { block =>
        SparkEnv.get.memoryManager.offHeapExecutionMemoryUsed - block.bytes
      }
    }
    assert(reading.min() == 0 && offHeapCharge == 0)
  }

  test("a block is charged while it is saved") {
    val charged = udf((_: Long) => SparkEnv.get.memoryManager.offHeapExecutionMemoryUsed)
    val path = scratchDirectory().toString
    spark
      .range(0, 10, 1, 1)
      .select(charged(col("id")).as("bytes"))
      .write
      .format("colstash")
      .save(path)
    val bytes = spark.read.format("colstash").load(path).collect().last.getLong(0)
    assert(bytes == BlockSize.CopiesToWrite * BlockSize.generous)
    assert(SparkEnv.get.memoryManager.offHeapExecutionMemoryUsed == 0)
  }

  test("a sort that wants the whole pool is cached") {
    val expected = digest(noise(12))
    val table = noise(12).sortWithinPartitions("v").cache()
    assert(digest(table) == expected && digest(table.sortWithinPartitions(desc("v"))) == expected)
  }

  test("a partition that cannot be unrolled is recomputed, and none of it stays") {
    val expected = digest(noise(40))
    val table = noise(40).persist(StorageLevel.MEMORY_ONLY)
    for (_ <- 1 to 2) {
      assert(digest(table) == expected)
      assert(offHeapCharge == 0 && storedBytes == ((0, 0)))
    }
  }

  test("a partition ten times the pool is spilled, and is read a block at a time") {
    val expected = digest(noise(160))
    val table = noise(160).persist(StorageLevel.MEMORY_AND_DISK)
    assert(digest(table) == expected)
    assert(offHeapCharge == 0 && storedBytes._2 > 160 * Megabyte)
    assert(table.select("v").queryExecution.toRdd.map(_ => NativeResource.count).max() == 1)
  }

  test("tables that evict each other stay right") {
    for (level <- Seq(StorageLevel.MEMORY_ONLY, StorageLevel.OFF_HEAP)) {
      val tables = (1 to 4).map(salt => noise(6, partitions = 4, salt))
      val expected = tables.map(digest)
      tables.foreach(_.persist(level))
      for (_ <- 1 to 2) assert(tables.map(digest) == expected)
      assert(offHeapCharge > 0 && offHeapCharge == storedBytes._1)
      assert((storedBytes._2 > 0) == level.useDisk)
      tables.foreach(_.unpersist(blocking = true))
      assert(offHeapCharge == 0)
    }
  }

  test("a partition comes back from disk once there is room to spare, and not before") {
    val table = noise(6).cache()
    val expected = digest(table)
    val crowd = noise(13, salt = 1).cache()
    crowd.count()
    val crowded = storedBytes
    assert(crowded._2 / Megabyte == 6 && digest(table) == expected && storedBytes == crowded)
    crowd.unpersist(blocking = true)
    assert(digest(table) == expected && storedBytes._1 == crowded._2)
  }

  test("two jobs that want one partition at once compute it once") {
    val computed = spark.sparkContext.longAccumulator
    val slow = udf { (id: Long) =>
      computed.add(1)
      Thread.sleep(300)
      id
    }
    val rows = spark.range(0, 1, 1, 1).select(slow(col("id"))).cache().queryExecution.toRdd
    val jobs = Seq.fill(2)(Future(rows.count()))
    assert(jobs.map(Await.result(_, 1.minute)) == Seq(1, 1) && computed.value == 1)
  }

  test("reading one row and stopping leaves nothing open") {
    for (level <- Seq(StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY); megabytes <- Seq(1, 20)) {
      val table = noise(megabytes).persist(level)
      for (_ <- 1 to 3) assert(table.select("v").take(1).length == 1)
      val fits = level.useMemory && megabytes == 1
      assert(NativeResource.count == 0 && offHeapCharge / Megabyte == (if (fits) 1 else 0))
      table.unpersist(blocking = true)
    }
  }

  test("a task that fails while caching frees what it wrote") {
    for (level <- Seq(StorageLevel.MEMORY_AND_DISK, StorageLevel.DISK_ONLY)) {
      val table = spark
        .range(0, 500000, 1, 1)
        .select(when(col("id") < 400000, col("id"))
          .otherwise(raise_error(lit("bad row"))) as "v")
      assert(failureOf(table.persist(level).count()).contains("bad row"))
      eventually("blocks are still held")(offHeapCharge == 0 && storedBytes == ((0, 0)))
      table.unpersist(blocking = true)
    }
  }

  test("a task that is killed while caching frees what it wrote") {
    val stall = udf { (id: Long) =>
      if (id == 400000) {
        reached.countDown()
        while (!TaskContext.get().isInterrupted()) Thread.sleep(1)
      }
      id
    }
    val job =
      Future(spark.range(0, 5000000, 1, 1).select(xxhash64(stall(col("id")))).cache().count())
    reached.await()
    assert(offHeapCharge > 2 * Megabyte)
    spark.sparkContext.cancelAllJobs()
    assert(failureOf(Await.result(job, 1.minute)).contains("cancel"))
    eventually("blocks are still held")(offHeapCharge == 0)
  }

  test("Spark does not drop a partition until its last reader is done") {
    val table = noise(1).cache()
    val expected = digest(table)
    val read = cachedBatches.mapPartitions { batches =>
      val pins = batches.map(CachedBlock.open).toList
      drained.countDown()
      dropped.await()
      pins.iterator.map(Using.resource(_)(pin =>
        Using.resource(Block.fromBytes(pin.toBytes))(_.rows)))
    }
    val job = Future(read.collect().sum)
    drained.await()
    table.unpersist(blocking = false)
    Thread.sleep(200) // long enough for it to be dropped, if it could be
    assert(offHeapCharge > Megabyte)
    dropped.countDown()
    assert(Await.result(job, 1.minute) == expected.getLong(0))
    eventually("it was never dropped")(offHeapCharge == 0)
  }

  test("a block that is used after its task has ended throws") {
    val table = noise(1).cache()
    table.count()
    cachedBatches.foreach(batch => if (escaped == null) escaped = CachedBlock.open(batch))
    table.unpersist(blocking = true)
    Using.resource(escaped) { block =>
      assert(intercept[ColstashException](block.toBytes).getMessage.contains("freed"))
    }
  }

  test("a damaged block is an exception, whichever byte is wrong") {
    spark.range(0, 20, 1, 1).selectExpr("id", "string(id)").cache().count()
    val bytes =
      cachedBatches.map(batch => Using.resource(CachedBlock.open(batch))(_.toBytes)).first()
    def readInPlace(stored: Array[Byte]) =
      Using.resource(new EncodedBlock(20, 0, Array(stored)).open())(_.toBytes)
    assert(readInPlace(bytes).sameElements(bytes))
    for (at <- bytes.indices;
      damaged <- Seq(bytes.updated(at, (bytes(at) ^ 0x10).toByte), bytes.take(at))) {
      intercept[ColstashException](Block.fromBytes(damaged))
      intercept[ColstashException](readInPlace(damaged))
    }
  }

  test("an unsupported platform is named, with what to do") {
    val message = failureOf(NativeLibrary.resourceFor("Mac OS X", "aarch64"))
    assert(message.contains("no native library for mac os x-aarch64"))
  }
}

private object LifetimeSuite {

  // Tasks run in this JVM, and meet the tests here.
  private val reached, drained, dropped = new CountDownLatch(1)
  @volatile private var escaped: Block = _
}
