package colstash.spark.internal.storage

import java.io.RandomAccessFile

import org.apache.spark.SparkEnv
import org.apache.spark.sql.functions._
import org.apache.spark.storage.StorageLevel
import org.apache.spark.storage.StorageLevel._

import colstash.spark._
import colstash.spark.internal.Using

/** Where a partition's bytes may be: on the heap, on disk, encrypted. */
final class PlacesSuite extends StorageFixture {
  override protected def settings: Map[String, String] =
    super.settings ++ Map("spark.memory.offHeap.size" -> "64m", "spark.rdd.compress" -> "true")

  private def file = SparkEnv.get.blockManager.diskBlockManager.getFile(firstPartition)

  private def flipByte(at: Long): Unit = Using.resource(new RandomAccessFile(file, "rw")) { bytes =>
    bytes.seek(at)
    val byte = bytes.read()
    bytes.seek(at)
    bytes.write(byte ^ 1)
  }

  private def checkLevel(level: StorageLevel): Unit = withClue(level.description) {
    val expected = digest(noise(2, partitions = 2))
    val table = noise(2, partitions = 2).persist(level)
    val records = spark.sparkContext.range(0, 1000).map(id => (id, "n" + id)).persistColumnar(level)
    for (_ <- 1 to 2) {
      assert(digest(table) == expected)
      assert(records.collect().toSeq == (0L until 1000).map(id => (id, "n" + id)))
    }
    val (inMemory, onDisk) = storedBytes
    assert((if (level.useMemory) inMemory else onDisk) / Megabyte == 2 && inMemory * onDisk == 0)
    table.unpersist(blocking = true)
    records.unpersist(blocking = true): Unit
  }

  test("a wide table has thousands of rows a block, and a query reads only its columns from disk") {
    val columns = (0 until 300).map(number => xxhash64(col("id") + number).as(s"c$number"))
    val table = spark.range(0, 5000, 1, 1).select(columns: _*)
    val expected = table.agg(bit_xor(col("c0")), max("c299")).head()
    table.persist(DISK_ONLY).count()
    assert(cachedBatches.map(_.numRows).first() > 2000)

    flipByte(Megabyte) // in a column of the first block, about the 50th
    assert(table.agg(bit_xor(col("c0")), max("c299")).head() == expected)
    assert(failureOf(table.select("*").collect()).contains(s"cached partition $firstPartition"))
  }

  test("damage between the blocks of a file is an error, and a lost file is computed again") {
    val expected = digest(noise(1))
    val table = noise(1).persist(DISK_ONLY)
    table.count()
    for (at <- Seq(7, 11, file.length - 17)) {
      flipByte(at)
      assert(failureOf(digest(table)).contains("is damaged"))
      flipByte(at)
    }
    assert(file.delete())
    assert(digest(table) == expected && file.exists)
  }

  test("with off-heap memory disabled, every level is kept on the heap, and charged to it") {
    withSettings(
      "spark.memory.offHeap.enabled" -> "false",
      "spark.serializer" -> "colstash.spark.Serializer") {
      Seq(MEMORY_ONLY, MEMORY_AND_DISK, MEMORY_AND_DISK_SER_2, DISK_ONLY).foreach(checkLevel)
      noise(4).cache().count()
      val level = SparkEnv.get.blockManager.getStatus(firstPartition).get.storageLevel
      assert(!level.useOffHeap && offHeapCharge == 0)
      assert(SparkEnv.get.memoryManager.onHeapStorageMemoryUsed > 4 * Megabyte)

      val pairs = spark.sparkContext.range(0, 100000).map(id => (id, -id)).persist(MEMORY_ONLY_SER)
      assert(pairs.values.sum() == -pairs.keys.sum() && pairs.count() == 100000)
    }
  }

  test("an encrypted disk holds no plain block, and unseen partitions count their accumulators") {
    withSettings(
      "spark.io.encryption.enabled" -> "true",
      "spark.rdd.cache.visibilityTracking.enabled" -> "true") {
      Seq(OFF_HEAP, DISK_ONLY).foreach(checkLevel)
      val counted = spark.sparkContext.longAccumulator
      val records = spark.sparkContext.range(0, 10, 1, 1).map { id =>
        counted.add(1)
        Tuple1(id)
      }
      val cached = records.persistColumnar(DISK_ONLY)
      assert(failureOf(cached.foreach(_ => sys.error("a later step"))).contains("a later step"))
      assert(counted.value == 0 && cached.count() == 10 && counted.value == 10)
      assert(
        !new String(java.nio.file.Files.readAllBytes(file.toPath), "ISO-8859-1")
          .contains("COLSTASH"))
    }
  }
}
