package colstash.spark.internal.files

import java.io.IOException
import java.util.concurrent.{CountDownLatch, FutureTask, TimeUnit}

import scala.util.{Random, Using}

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.functions._

import colstash.spark._
import colstash.spark.internal.files.ObjectStore._

/** What loadColumnar asks of a file system. */
final class RangeReadSuite extends SparkFixture {
  override protected def settings: Map[String, String] = Map(
    "spark.hadoop.fs.store.impl" -> classOf[ObjectStore].getName,
    "spark.hadoop.fs.store.impl.disable.cache" -> "true"
  )

  private val Path = "store://client/ranges"
  private val Rows = 400000L

  /** An id, and 8 columns that do not compress. One partition of it is two files. */
  private def source: DataFrame = {
    val noise = (0 until 8).map(index => xxhash64(col("id"), lit(index)) as s"c$index")
    spark.range(0, Rows, 1, 1).select(col("id") +: noise: _*)
  }

  private lazy val written = {
    objects.clear()
    source.saveColumnar(Path)
    objects.toMap
  }

  private def blockFiles = objects.keys.filter(_.endsWith(".block")).toSeq.sorted
  private def storedBytes = blockFiles.map(objects(_).bytes.length.toLong).sum
  private def endBytes = blockFiles.length * (16L + 8192)
  private def table = spark.loadColumnar(Path)
  private def digest(of: DataFrame): Row = of.select(bit_xor(xxhash64(col("*")))).head()

  private def bytesFor(body: => Any): Long = {
    val before = bytesRead.get
    body
    bytesRead.get - before
  }

  private def onFirstFile(edit: Array[Byte] => Array[Byte]): String = {
    val name = blockFiles.head
    objects(name) = objects(name).copy(bytes = edit(objects(name).bytes))
    name
  }

  private def rangeTest(name: String)(body: => Unit): Unit = test(name) {
    val files = written
    objects.clear()
    objects ++= files
    try body
    finally beforeRead = _ => ()
    eventually(s"$streams streams and $instances file systems were not closed") {
      streams.get == 0 && instances.get == 0
    }
  }

  rangeTest("a full scan reads every byte once") {
    val bytes = bytesFor(assert(digest(table) == digest(source)))
    assert(blockFiles.length > 1 && bytes >= 64 * Rows && bytes <= storedBytes)
  }

  rangeTest("one column of many costs its own bytes") {
    val bytes = bytesFor(assert(digest(table.select("c3")) == digest(source.select("c3"))))
    assert(bytes >= 8 * Rows && bytes < 1.1 * 8 * Rows)
  }

  rangeTest("other columns are read only of the chunk in which a row matched") {
    val chunk = 64L * 65536
    val row = source.where("id = 70000").head()
    val byBounds = bytesFor(assert(table.where("id = 70000").collect().toSeq == Seq(row)))
    assert(byBounds < 1.1 * chunk)
    val test = col("c5") === row.getAs[Long]("c5")
    val byValues = bytesFor(assert(table.where(test).collect().toSeq == Seq(row)))
    assert(byValues > 8 * Rows && byValues < 8 * Rows + chunk)
  }

  rangeTest("a count reads only the ends of the files") {
    assert(bytesFor(assert(table.count() == Rows)) <= endBytes)
  }

  rangeTest("so does a count of records, unless they are to be kept") {
    val context = spark.sparkContext
    context.parallelize(0 until 100000, 1).map(new Random(_).nextLong()).saveColumnar(Path)
    def records = context.loadColumnar[Long](Path)
    assert(bytesFor(assert(records.count() == 100000)) <= endBytes)

    val cached = records.cache()
    assert(bytesFor(cached.count()) > 4 * endBytes && bytesFor(cached.sum()) == 0)
    context.setCheckpointDir(scratchDirectory().toString)
    val checkpointed = records
    checkpointed.checkpoint()
    assert(checkpointed.count() == 100000 && checkpointed.isCheckpointed)
  }

  rangeTest("a changed byte is an error that names the file, if its column is read") {
    val name = onFirstFile(bytes => bytes.updated(100000, (~bytes(100000)).toByte))
    assert(failureOf(digest(table.select("c0"))).contains(s"store://client$name, chunk 0"))
    assert(digest(table.select("c1")) == digest(source.select("c1")))
  }

  rangeTest("a file that was cut short is named") {
    val name = onFirstFile(_.dropRight(100000))
    assert(failureOf(table.count()).contains(s"$name is shorter than the manifest says"))
  }

  rangeTest("what a read throws reaches the task unchanged") {
    for (first <- Seq(0L, 16L, 5000000L); thrown <- Seq(new IOException("gone"), new Stopped)) {
      beforeRead = offset => if (offset >= first && offset < 6000000) throw thrown
      assert(intercept[Exception](digest(table)).getCause.toString == thrown.toString)
    }
  }

  rangeTest("the ranges of one chunk are fetched at the same time") {
    val together = new CountDownLatch(3)
    beforeRead = offset =>
      if (offset > 0 && offset < 3000000) {
        together.countDown()
        assert(together.await(60, TimeUnit.SECONDS))
      }
    assert(table.head() == source.head())
  }

  rangeTest("a reader that stops early closes its streams") {
    assert(table.select("c2").head() == source.select("c2").head())
  }

  rangeTest("a task that waits for a read can be interrupted") {
    val (waiting, release) = (new CountDownLatch(1), new CountDownLatch(1))
    val loaded = table
    beforeRead = offset =>
      if (offset == 16) {
        waiting.countDown()
        release.await()
      }
    val context = spark.sparkContext
    val query = new FutureTask(() => {
      context.setJobGroup("stuck", "stuck", interruptOnCancel = true)
      failureOf(digest(loaded))
    })
    new Thread(query).start()
    try {
      assert(waiting.await(60, TimeUnit.SECONDS))
      context.cancelJobGroup("stuck")
      assert(query.get().contains("cancelled"))
      eventually("the task has not ended")(instances.get == 0)
    } finally release.countDown()
  }

  rangeTest("another thread may pull the records that a task has begun") {
    val path = scratchDirectory().toString
    spark.sparkContext.parallelize(0L until 200000L, 1).saveColumnar(path)
    val sums = spark.sparkContext.loadColumnar[Long](path).mapPartitions { records =>
      val first = records.next()
      val rest = new FutureTask(() => records.sum)
      new Thread(rest).start()
      Iterator(first + rest.get())
    }
    assert(sums.collect().toSeq == Seq((0L until 200000L).sum))
  }

  rangeTest("little is fetched ahead of a reader, however much is announced") {
    Using.resource(Directory(spark, Path).open()) { files =>
      val saved = files.manifest().get.blocks.head
      assert(saved.bytes > (12 << 20))
      val bytes = bytesFor(Using.resource(files.blockFile(saved)) { file =>
        val before = bytesRead.get
        file.willRead(0, saved.bytes)
        eventually("nothing was fetched")(bytesRead.get - before > (7 << 20))
        Thread.sleep(200)
      })
      assert(bytes <= (9 << 20))
    }
  }
}

private final class Stopped extends RuntimeException("stopped")
