package colstash.spark.internal.files

import java.io.IOException
import java.util.concurrent.{CountDownLatch, FutureTask, TimeUnit}

import scala.util.Random

import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.functions._

import colstash.spark._
import colstash.spark.internal.Using
import colstash.spark.internal.files.ObjectStore._
import colstash.spark.internal.sql.Frames.{contents, operators, readsCache, withConf}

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

  private type Query = DataFrame => DataFrame

  private def reloaded(frame: DataFrame): DataFrame = {
    frame.saveColumnar(Path)
    table
  }

  /** Each query is of a view, `t`. */
  private def assertSameAnswers(frame: DataFrame, queries: Seq[String]): Unit = {
    def answers(from: DataFrame) = {
      from.createOrReplaceTempView("t")
      queries.map(spark.sql).map(result => (result.schema.catalogString, contents(result)))
    }
    queries.zip(answers(reloaded(frame)).zip(answers(frame))).foreach {
      case (query, (found, expected)) => assert(found == expected, query)
    }
  }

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

  rangeTest("so does one field of a wide struct, however deep it is") {
    val rows = 50000
    val nested = source
      .where(col("id") < rows)
      .selectExpr("if(id % 100 = 0, null, struct(*)) s")
      .selectExpr("s", "named_struct('in', s) deep", "array(s) list", "map(1, s) keyed")
    val loaded = reloaded(nested)
    val leaves = Seq("s.c3", "deep.in.c3", "list.c3", "list[0].c3", "keyed[1].c3")
    val queries = leaves.map(leaf => (_: DataFrame).selectExpr(leaf)) ++ Seq[Query](
      _.where("s IS NOT NULL AND s.c3 > 0").select("s.c3"),
      _.selectExpr("explode(list) item").select("item.c3"))
    for ((query, index) <- queries.zipWithIndex) withClue(s"query $index: ") {
      val bytes = bytesFor(assert(digest(query(loaded)) == digest(query(nested))))
      assert(bytes > 7 * rows && bytes < 1.1 * 8 * rows + endBytes)
    }
  }

  rangeTest("some fields of structs have the values and nulls that they have in the whole") {
    val inner = "if(id % 3 = 0, null, named_struct('x', nullif(id % 5, 0), 'y.z', string(id)))"
    val nested = spark
      .range(0, 210, 1, 2)
      .selectExpr("id", s"if(id % 7 = 0, null, named_struct('n', id, 'in', $inner)) s")
      .selectExpr(
        "*",
        "s AS `s.in`",
        "if(id % 4 = 0, null, slice(array(s, null, s), 1, id % 5)) list",
        "if(id % 2 = 0, null, map(named_struct('k', 1, 'l', id), s)) keyed"
      )
    val selections = Seq("s.in.x", "s.in.`y.z`, s.n", "s IS NULL", "s.in IS NULL, s.n") ++
      Seq("s IS NULL, s.in IS NULL, S.IN.X", "s.in, s.in.x", "`s.in`.n, s.in.x", "list.in.x") ++
      Seq("size(list), get(list, 2).n", "map_values(keyed).in.x", "map_keys(keyed).l")
    val filters = Seq("s IS NULL", "s.in IS NULL", "s.in.x IS NULL", "s.in.x = 2 OR s.n < 9")
    assertSameAnswers(
      nested,
      selections.map(columns => s"SELECT id, $columns FROM t") ++
        filters.map(filter => s"SELECT id, s.in.`y.z` FROM t WHERE $filter") :+
        "SELECT id, item.in.x FROM t LATERAL VIEW OUTER explode(list) AS item" :+
        "SELECT a.s.in.x, b.s.n FROM t a JOIN t b ON a.s.n = b.s.in.x"
    )
  }

  rangeTest("fields and columns whose names differ at most in case are not mixed up") {
    val twins = spark
      .range(3)
      .selectExpr("id a", "string(-id) A")
      .crossJoin(spark.sql("SELECT named_struct('x', 1, 'x', 2, 'X', 'three', 'y', 4) s"))
    assertSameAnswers(twins, Seq("*", "s.*", "s.y").map(columns => s"SELECT $columns FROM t"))
  }

  rangeTest("a loaded frame is read once if it is cached") {
    val loaded = reloaded(spark.range(100).selectExpr("struct(id, -id AS minus) s")).cache()
    assert(loaded.count() == 100 && readsCache(loaded.select("s.minus")))
    assert(bytesFor(assert(loaded.select(sum("s.minus")).head() == Row(-4950L))) == 0)
  }

  rangeTest("equal scans in one query share their work, and others do not") {
    val loaded = reloaded(spark.range(100).selectExpr("string(id % 10) digit"))
    def shares(first: String, second: String): Boolean = {
      def side(digit: String) = loaded.where(col("digit") === digit).repartition(2)
      val both = side(first).union(side(second))
      assert(both.collect().toSeq == Seq(first, second).flatMap(Seq.fill(10)(_)).map(Row(_)))
      operators(both).exists(_.isInstanceOf[ReusedExchangeExec])
    }
    assert(shares("1", "1") && !shares("1", "2"))
  }

  rangeTest("the planner knows the rows, and does not take well compressed ones to be small") {
    val stats = withConf(table, Map("spark.sql.cbo.planStats.enabled" -> "true")) {
      table.queryExecution.optimizedPlan.collectLeaves().head.stats
    }
    assert(stats.rowCount.contains(BigInt(Rows)) && stats.sizeInBytes >= storedBytes)
    val zeros = reloaded(spark.range(Rows).selectExpr("0L zero"))
    assert(storedBytes < Rows && zeros.queryExecution.optimizedPlan.stats.sizeInBytes >= 8 * Rows)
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
