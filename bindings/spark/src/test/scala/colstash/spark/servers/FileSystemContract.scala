package colstash.spark.servers

import java.util.concurrent.atomic.{AtomicBoolean, AtomicInteger}

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.TaskContext
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.functions._

import colstash.spark._
import colstash.spark.internal.Converters._
import colstash.spark.internal.Using
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.jobs.JobFixture
import colstash.spark.internal.source.Threads
import colstash.spark.internal.sql.Frames._

/** What colstash promises on any file system. A subclass says where, and how to reach it. */
abstract class FileSystemContract extends SparkFixture {
  import FileSystemContract._

  protected def base: String
  protected def hadoop: Map[String, String]

  override protected def settings: Map[String, String] =
    hadoop.map { case (key, value) =>
      s"spark.hadoop.$key" -> value
    } +
      ("spark.master" -> "local[2,2]")

  private val paths = new AtomicInteger
  private def newPath(): String = s"$base/data ${paths.incrementAndGet()}"

  private def system: FileSystem =
    new Path(base).getFileSystem(spark.sparkContext.hadoopConfiguration)

  private def names(path: String): Seq[String] =
    system.listStatus(new Path(path)).toSeq.map(_.getPath.getName).sorted

  private def numbers(from: Long, to: Long, partitions: Int = 2): DataFrame =
    spark.range(from, to, 1, partitions).selectExpr("id", "concat('id-', id) name")

  private def write(rows: DataFrame, path: String, mode: String = "error"): Unit =
    rows.write.format("colstash").mode(mode).save(path)

  private def read(path: String): DataFrame = spark.read.format("colstash").load(path)

  private def assertHolds(path: String, rows: DataFrame): Unit =
    assert(contents(read(path)) == contents(rows)): Unit

  private def awaitTasks(): Unit = eventually("a task is still running")(
    spark.sparkContext.statusTracker.getExecutorInfos.forall(_.numRunningTasks == 0))

  test("each save mode does what it says, and leaves only the dataset's files") {
    val path = newPath()
    assert(!spark.hasColumnar(path) && failureOf(read(path)).contains("has no manifest"))
    write(numbers(0, 10), path)
    assert(failureOf(write(numbers(0, 1), path)).contains("already holds a dataset"))
    write(numbers(0, 1), path, "ignore")
    write(numbers(10, 30).select("name", "id"), path, "append")
    assertHolds(path, numbers(0, 30))
    assert(names(path).length == 5, names(path))
    write(read(path).where("id < 7").coalesce(1), path, "overwrite")
    assertHolds(path, numbers(0, 7))
    assert(spark.hasColumnar(path) && names(path).length == 2, names(path))
  }

  test("appends that run at once keep each other's rows") {
    val path = newPath()
    val parts = (0L until 4L).map(writer => numbers(writer * 10, writer * 10 + 10, 1))
    Threads.together(parts.map(rows => () => (1 to 2).foreach(_ => write(rows, path, "append"))))
    assertHolds(path, numbers(0, 40).union(numbers(0, 40)))
    assert(names(path).length == 9, names(path))
  }

  test("a table takes inserts, and what is cached of it follows them") {
    val path = newPath()
    spark.sql(s"create table remote (id long, name string) using colstash location '$path'")
    spark.sql("cache table remote")
    spark.sql("insert into remote values (1, 'a'), (2, 'b')")
    spark.sql("insert overwrite remote select id * 10, name from remote")
    assert(spark.sql("select sum(id) from remote").head() == Row(30))
    spark.sql("drop table remote")
    assert(spark.sql(s"select sum(id) from colstash.`$path`").head() == Row(30))
  }

  test("a query reads ranges of large files, and no more than it needs") {
    val path = newPath()
    val wide = spark
      .range(0, 600000, 1, 2)
      .select(col("id") +: (1 to 6).map { salt =>
        xxhash64(col("id"), lit(salt)) as s"c$salt"
      }: _*)
    wide.saveColumnar(path)
    val size = system.getContentSummary(new Path(path)).getLength
    def cost(query: DataFrame => DataFrame): Long = {
      val before = bytesRead
      assert(contents(query(read(path))) == contents(query(wide)))
      bytesRead - before
    }
    assert(cost(_.selectExpr("bit_xor(c1 ^ c2 ^ c3 ^ c4 ^ c5 ^ c6)")) > size * 0.9)
    assert(cost(_.selectExpr("bit_xor(c4)")) < size / 4)
    assert(cost(_.where("id = 444444")) < size / 4)
    assert(cost(_.groupBy().count()) < size / 50)
  }

  private def bytesRead: Long = FileSystem.getGlobalStorageStatistics.iterator.asScala
    .filter(_.getName == system.getScheme)
    .map(_.getLong("bytesRead").longValue)
    .sum

  test("a task that fails once is retried, and one that always fails changes nothing") {
    val path = newPath()
    // The first block of each attempt is written before it fails.
    val flaky = udf { (id: Long) =>
      if (id == 2500000 && TaskContext.get().attemptNumber() == 0) sys.error("once") else id
    }
    write(spark.range(0, 2600000, 1, 1).select(flaky(col("id")) as "id"), path)
    val expected = Row(2600000L, 2600000L * 2599999 / 2)
    assert(read(path).selectExpr("count(*)", "sum(id)").head() == expected)
    assert(names(path).length == 3, names(path))
    for (mode <- Seq("append", "overwrite")) {
      val failing = spark.range(0, 10, 1, 2).where(assert_true(col("id") < 9).isNull).toDF()
      intercept[Exception](write(failing, path, mode))
      awaitTasks()
      assert(read(path).selectExpr("count(*)", "sum(id)").head() == expected)
    }
    write(numbers(0, 1, 1), path, "overwrite")
    assert(names(path).length == 2, names(path))
  }

  test("other files are left alone, and so is a file in the directory's place") {
    val path = newPath()
    val notes = new Path(path, "notes.txt")
    Using.resource(system.create(notes))(_.write(1))
    assert(failureOf(write(numbers(0, 1), path, "overwrite")).contains("notes.txt"))
    assert(failureOf(write(numbers(0, 1), notes.toString, "overwrite")).contains("notes.txt"))
    assert(names(path) == Seq("notes.txt") && system.getFileStatus(notes).getLen == 1)
  }

  test("a file that was replaced or cut is named") {
    val path = newPath()
    numbers(0, 1000, 1).saveColumnar(path)
    val (old, first) = (spark.loadColumnar(path), names(path).last)
    numbers(0, 2000, 1).saveColumnar(path)
    assert(failureOf(old.collect()).contains(s"$first is missing"))
    val second = new Path(path, names(path).last)
    val length = system.getFileStatus(second).getLen.toInt
    for (kept <- Seq(length - 1, 20)) {
      Using.resource(system.create(second, true))(_.write(new Array[Byte](kept)))
      assert(failureOf(read(path).collect()).contains(second.getName))
    }
  }

  test("a reader always finds a whole manifest while others replace it") {
    val path = newPath()
    write(numbers(0, 1, 1), path)
    val done = new AtomicBoolean
    def watch(): Unit = {
      var rows = 0L
      while (!done.get) {
        val now = SavedDataset.open(Directory(spark, path)).rows
        assert(now >= rows)
        rows = now
      }
    }
    def append(): Unit =
      try for (row <- 1L to 6L) write(numbers(row, row + 1, 1), path, "append")
      finally done.set(true)
    Threads.together(Seq(() => watch(), () => watch(), () => append()))
    assertHolds(path, numbers(0, 7))
  }

  test("a second application resumes a job that failed, and success removes its files") {
    val root = newPath()
    var seen = Seq.empty[String]
    withSettings("spark.app.name" -> "the first run") {
      val failure = failureOf(spark.job(root, "backfill") { job =>
        val noise = job.stage("noise")(JobFixture.noise(spark, 100))
        seen = contents(job.stage("even")(noise.where("id % 2 = 0")))
        assert(failureOf(spark.job(root, "backfill")(_ => ())).contains("already running"))
        throw new IllegalStateException("the pipeline failed")
      })
      assert(failure.contains("the pipeline failed"), failure)
    }
    assert(names(s"$root/backfill") == Seq("even.stage", "noise.stage"))
    val even = spark.job(root, "backfill") { job =>
      job.stage("noise")(fail("computed again"))
      val loaded = job.stage("even")(fail("computed again"))
      assert(job.stage("count")(loaded.groupBy().count()).head() == Row(50))
      loaded
    }
    assert(contents(even) == seen && !system.exists(new Path(root, "backfill")))
  }

  test("a job computes again a stage whose input has changed, or whose save did not finish") {
    val (root, input) = (newPath(), newPath())
    def run() = spark.job(root, "daily", keep = true) { job =>
      job.stage("rows")(read(input)).count() -> job.whyComputed("rows").nonEmpty
    }
    write(numbers(0, 5), input)
    assert(run() == (5 -> true) && run() == (5 -> false))
    write(numbers(5, 8), input, "append")
    assert(run() == (8 -> true))
    assert(system.delete(new Path(root, "daily/rows.stage/manifest"), false))
    assert(run() == (8 -> true) && run() == (8 -> false))
  }

  test("a dataset is still there after a crash between removing and renaming its manifest") {
    val path = newPath()
    write(numbers(0, 10), path)
    val staged = new Path(path, ".colstash-tmp-0123456700000000")
    assert(system.rename(new Path(path, "manifest"), staged))
    assertHolds(path, numbers(0, 10))
    write(numbers(0, 3), path, "overwrite")
    assertHolds(path, numbers(0, 3))
  }

  test("an RDD's records come back, in their partitions") {
    val path = newPath()
    val visits = spark.sparkContext.parallelize(0 until 5000, 3).map(n => Visit(n, s"page-$n"))
    visits.saveColumnar(path)
    val loaded = spark.sparkContext.loadColumnar[Visit](path)
    assert(loaded.getNumPartitions == 3 && loaded.collect().toSeq == visits.collect().toSeq)
    assert(read(path).where("user = 7").head() == Row(7, "page-7"))
  }
}

object FileSystemContract {
  final case class Visit(user: Int, page: String)
}
