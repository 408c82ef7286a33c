package colstash.spark.internal.source

import java.nio.file.{Files, Path}

import scala.util.Try

import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types.StructType

import colstash.spark._
import colstash.spark.internal.Converters._
import colstash.spark.internal.sql.{RandomTables, SavedScan, SavedTypes}
import colstash.spark.internal.sql.Frames._

final class SourceSuite extends SparkFixture {
  private lazy val warehouse = scratchDirectory()

  override protected def settings: Map[String, String] =
    Map("spark.sql.warehouse.dir" -> warehouse.toString)

  private def sql(text: String): DataFrame = spark.sql(text)
  private def newPath(): String = scratchDirectory().resolve("a dataset").toString
  private def read(path: String): DataFrame = spark.read.format("colstash").load(path)
  private def ids(rows: DataFrame): Seq[Long] = rows.collect().toSeq.map(_.getLong(0)).sorted
  private def fileCount(path: String): Int = Path.of(path).toFile.list().length

  private def numbers(from: Long, to: Long): DataFrame =
    spark.range(from, to, 1, 1).selectExpr("id", "named_struct('a', id * 2, 'b', string(id)) s")

  private def write(rows: DataFrame, path: String = newPath(), mode: String = "error"): String = {
    rows.write.format("colstash").mode(mode).save(path)
    path
  }

  private def scans(query: DataFrame): Seq[SavedScan] =
    collectWithSubqueries(query.queryExecution.executedPlan) { case scan: BatchScanExec =>
      scan.scan
    }.map(_.asInstanceOf[SavedScan])

  private def assertComesBack(rows: DataFrame): Unit = {
    val loaded = read(write(rows))
    assert(loaded.schema == SavedTypes.nullable(rows.schema))
    assert(contents(loaded) == contents(rows)): Unit
  }

  test("the four modes, on a new directory and on a dataset") {
    for (mode <- Seq("error", "ignore", "append", "overwrite")) {
      assert(ids(read(write(numbers(0, 2), mode = mode))) == Seq(0, 1))
    }
    val path = newPath()
    numbers(0, 2).write.format("colstash").save(path)
    assert(failureOf(write(numbers(5, 6), path)).contains("already holds a dataset"))
    assert(ids(read(write(numbers(5, 6), path, "ignore"))) == Seq(0, 1))
    assert(ids(read(write(read(path), path, "append"))) == Seq(0, 0, 1, 1))
    assert(ids(read(write(read(path).where("id = 1"), path, "overwrite"))) == Seq(1, 1))
    assert(fileCount(path) == 3)
  }

  test("no mode touches a directory that holds other files") {
    val directory = scratchDirectory()
    Files.writeString(directory.resolve("part-0.parquet"), "mine")
    for (mode <- Seq("error", "ignore", "append", "overwrite")) {
      assert(failureOf(write(numbers(0, 1), s"$directory", mode)).contains("part-0.parquet"))
    }
    val table = s"create table wrong (id long) using colstash location '$directory'"
    assert(failureOf(sql(table)).contains("part-0.parquet") && fileCount(s"$directory") == 1)
  }

  test("an append matches columns and fields by name, and takes narrower types") {
    val path = write(sql("select 1L n, 1.5d x, array(named_struct('a', 1L, 'b', 'p')) l"))
    val added = "select array(named_struct('B', 'q', 'a', 2)) l, 3 X, null n"
    val expected = Seq("('1','1.5',[('1','p')])", "(null,'3.0',[('2','q')])")
    assert(contents(read(write(sql(added), path, "append"))) == expected)
    val refused = Map(
      "1L n, null l" -> "the new rows have no column 'x'",
      "1L n, 1d x, null l, 2 more" -> "the dataset has no column 'more'",
      "1.5d n, 1d x, null l" -> "'n' is BIGINT in the dataset, but DOUBLE",
      "1L n, 1L x, null l" -> "'x' is DOUBLE in the dataset, but BIGINT",
      "1L n, 1d x, array(named_struct('a', 1, 'b', 2)) l" -> "'l.b' is STRING"
    )
    for ((columns, problem) <- refused) {
      assert(failureOf(write(sql(s"select $columns"), path, "append")).contains(problem))
    }
    assert(contents(read(path)) == expected && fileCount(path) == 3)
  }

  test("Spark appends to what Python saved, in any layout that loses no value") {
    val (path, fine) = (newPath(), newPath())
    Programs.python(
      """import colstash, decimal, pyarrow as pa, sys
        |store = colstash.Store()
        |store.persist("table", pa.table({
        |    "view": pa.array(["a"], pa.string_view()),
        |    "coded": pa.array(["x"]).dictionary_encode(),
        |    "pairs": pa.array([[1, 2]], pa.list_(pa.uint8(), 2)),
        |    "price": pa.array([decimal.Decimal("1.50")], pa.decimal128(5, 2)),
        |})).save(sys.argv[1])
        |store.persist("fine", pa.table({"t": pa.array([0], pa.timestamp("ns", "UTC"))})).save(sys.argv[2])""",
      path,
      fine
    )
    write(sql("select 'b' view, 'y' coded, array(-300s) pairs, 2.25 price"), path, "append")
    assert(contents(read(path)) == Seq("('a','x',['1','2'],'1.50')", "('b','y',['-300'],'2.25')"))
    val show =
      "import colstash, sys; print(colstash.Store().load(sys.argv[1]).to_arrow()['pairs'].to_pylist())"
    assert(Programs.python(show, path) == "[[1, 2], [-300]]")
    val late = sql("select timestamp'9999-01-01' t")
    assert(failureOf(write(late, fine, "append")).contains("column 't'") && read(fine).count() == 1)
  }

  test("an RDD's records take no rows") {
    val path = newPath()
    spark.sparkContext.parallelize(Seq((1, "a")), 1).saveColumnar(path)
    assert(failureOf(write(read(path), path, "append")).contains("cannot append"))
    assert(spark.sparkContext.loadColumnar[(Int, String)](path).collect().toSeq == Seq((1, "a")))
  }

  test("of writes that run at once, appends all land and only one creates") {
    val (appended, created) = (newPath(), newPath())
    val parts = (0L until 4L).map(part => numbers(part, part + 1))
    Threads.together(parts.map(rows => () => write(rows, appended, "append")))
    assert(ids(read(appended)) == Seq(0, 1, 2, 3))
    val outcomes = Threads.together(parts.map(rows => () => Try(write(rows, created))))
    assert(outcomes.count(_.isSuccess) == 1)
    assert(ids(read(created)) == Seq(outcomes.indexWhere(_.isSuccess)))
  }

  test("every way to read prunes fields, pushes filters and knows the rows") {
    val path = write(numbers(0, 100))
    sql(s"create table outside using colstash location '$path'")
    sql(s"create temporary view viewed using colstash options (path '$path')")
    val direct = sql(s"select '\uD83D\uDE00' c, t.* from colstash.`$path` t").drop("c")
    for (table <- Seq(read(path), spark.table("outside"), spark.table("viewed"), direct)) {
      val query = table.where("id = 7").select("s.b")
      assert(query.collect().toSeq == Seq(Row("7")))
      assert(
        scans(query).map(_.readSchema.simpleString) == Seq("struct<id:bigint,s:struct<b:string>>"))
      assert(scans(query).head.filter.nonEmpty)
      withConf(table, Map("spark.sql.cbo.planStats.enabled" -> "true")) {
        val scan = table.queryExecution.optimizedPlan.collectLeaves().head
        assert(scan.stats.rowCount.contains(BigInt(100)))
      }
    }
  }

  test("a path in SQL may stand in views, subqueries and variables, and beside parameters") {
    val (few, many) = (write(numbers(0, 2)), write(numbers(0, 9)))
    sql(s"create view lasting as select id from COLSTASH.`$few`")
    val both = s"select id from colstash.`$many` where id in (select id + 1 from lasting)"
    assert(ids(sql(both)) == Seq(1, 2))
    withConf(numbers(0, 1), Map("folder" -> few)) {
      assert(ids(sql("select id from colstash.`${" + "folder}`")) == Seq(0, 1))
    }
    val shifted = s"select id + :by from colstash.`$few` where id < :most"
    assert(
      ids(spark.sql(shifted, Map[String, Any]("by" -> 100000000L, "most" -> 1))) == Seq(100000000))
    assert(failureOf(sql(s"select * from colstash.`$few/none`")).contains("has no manifest"))
  }

  test("one query sees one dataset, and another session can read a global view") {
    read(write(numbers(0, 5))).createGlobalTempView("shared")
    val query =
      "select id from global_temp.shared where id = (select max(id) from global_temp.shared)"
    assert(scans(sql(query)).length == 2 && scans(sql(query)).map(_.saved).distinct.length == 1)
    assert(ids(spark.newSession().sql(query)) == Seq(4))
    assert(spark.newSession().table("global_temp.shared").count() == 5)
  }

  test("tables are created, filled, replaced, emptied and dropped") {
    sql("create table made (id long, code varchar(2), pad char(3)) using colstash")
    assert(spark.table("made").count() == 0)
    sql("insert into made values (1, 'a', 'x')")
    sql("insert into made (pad, id, code) values ('y', 2, null)")
    assert(failureOf(sql("insert into made values (3, 'abc', 'z')")).contains("length"))
    sql("insert overwrite made select id * 10, code, pad from made")
    assert(contents(spark.table("made")) == Seq("('10','a','x  ')", "('20',null,'y  ')"))
    assert(ids(read(s"$warehouse/made").where("pad = 'y'")) == Seq(20))
    sql("create table copied using colstash as select id from made")
    spark.range(1).write.insertInto("copied")
    assert(ids(spark.table("copied")) == Seq(0, 10, 20))
    sql("truncate table made")
    assert(spark.table("made").count() == 0)
    sql("drop table copied")
    assert(!Files.exists(warehouse.resolve("copied")))
  }

  test("saveAsTable has every mode, and SQL overwrites a directory") {
    def save(rows: DataFrame, mode: String) = {
      rows.write.format("colstash").mode(mode).saveAsTable("kept")
      ids(spark.table("kept"))
    }
    assert(save(numbers(0, 1), "error") == Seq(0) && save(numbers(5, 6), "ignore") == Seq(0))
    assert(save(numbers(1, 2).select("s", "id"), "append") == Seq(0, 1))
    assert(failureOf(save(spark.table("kept"), "overwrite")).contains("kept"))
    assert(save(spark.range(7, 8).toDF(), "overwrite") == Seq(7))
    val path = newPath()
    sql(s"insert overwrite directory '$path' using colstash select * from kept")
    assert(ids(read(path)) == Seq(7))
  }

  test("frames, tables and cached queries follow a write by any route") {
    val path = write(numbers(0, 2))
    sql(s"create table watched using colstash location '$path'")
    sql("cache table watched")
    val plain = read(path)
    val derived =
      spark.read.schema("id long").format("colstash").load(path).where("id >= 0").cache()
    def check(expected: Long*) = {
      for (table <- Seq(plain, derived, spark.table("watched"))) {
        assert(ids(table.select("id")) == expected && readsCache(table.select("id")))
      }
    }
    check(0, 1)
    write(numbers(2, 3), s"file:$path/", "append")
    check(0, 1, 2)
    sql("insert overwrite watched select * from watched where id = 1")
    check(1)
    numbers(8, 9).saveColumnar(path)
    check(8)
    spark.sparkContext.parallelize(Seq("text"), 1).saveColumnar(path)
    assert(failureOf(derived.count()).contains("column 'id'"))
    assert(failureOf(spark.table("watched").count()).contains("create its table again"))
    assert(read(path).head() == Row("text"))
  }

  test("a job's stage is stale once a dataset that it reads has changed, and takes no rows") {
    val (path, root) = (write(numbers(0, 1)), newPath())
    def counts() = Seq(
      spark.job(root, "format", keep = true)(_.stage("a")(read(path)).count()),
      spark.job(root, "method", keep = true)(_.stage("a")(spark.loadColumnar(path)).count())
    )
    assert(counts() == Seq(1, 1))
    write(numbers(1, 2), path, "append")
    assert(counts() == Seq(2, 2))
    val stage = s"$root/format/a.stage"
    assert(failureOf(write(numbers(0, 1), stage, "append")).contains("a job's stage"))
  }

  test("a schema chooses columns by name, and converts none") {
    val path = write(numbers(3, 4))
    def as(schema: String, from: String = path) =
      spark.read.format("colstash").schema(schema).load(from).collect().toSeq
    assert(as("S struct<A: long, b: string>, id long") == Seq(Row(Row(6, "3"), 3)))
    assert(failureOf(as("id int")).contains("is BIGINT, not INT"))
    assert(failureOf(as("s struct<x: long, b: string>")).contains("column 's'"))
    assert(failureOf(as("other long")).contains("is not among (id, s)"))
    assert(failureOf(as("id long", newPath())).contains("has no manifest"))
    val table = s"create table other (id string) using colstash location '$path'"
    assert(failureOf(sql(table)).contains("is BIGINT, not STRING"))
  }

  test("what is not supported is refused, and nothing is written") {
    val (path, other) = (write(numbers(0, 1)), newPath())
    def writer = numbers(0, 1).write.format("colstash")
    def reader = spark.read.format("colstash")
    val layouts = Seq[() => Any](
      () => writer.partitionBy("id").save(other),
      () => writer.partitionBy("id").saveAsTable("refused"),
      () => writer.bucketBy(2, "id").saveAsTable("refused"),
      () => sql("create table refused (a int, b int) using colstash partitioned by (a)"),
      () => {
        sql("create table parted (a int, b int) using parquet partitioned by (b)")
        sql("create table alike like parted using colstash")
        sql("insert into alike values (1, 2)")
      }
    )
    layouts.foreach(attempt => assert(failureOf(attempt()).contains("cannot be partitioned")))
    assert(failureOf(writer.option("compression", "gzip").save(other)).contains("'compression'"))
    assert(failureOf(reader.option("mergeSchema", "true").load(path)).contains("'mergeSchema'"))
    assert(failureOf(writer.save()).contains("exactly one path"))
    assert(failureOf(reader.load(path, path)).contains("exactly one path"))
    assert(failureOf(reader.schema("id long").load(path, path)).contains("exactly one path"))
    assert(failureOf(write(sql("select 1 a, 2 A"), other)).contains("share a name"))
    assert(failureOf(spark.readStream.format("colstash").load(path)).contains("as a stream"))
    val stream = spark.readStream.format("rate").load().writeStream.format("colstash")
    assert(
      failureOf(stream.option("checkpointLocation", newPath()).start(other))
        .contains("foreachBatch"))
    assert(!Files.exists(Path.of(other)) && !spark.catalog.tableExists("refused"))
  }

  test("options may be Hadoop's settings") {
    val files = Map(
      "fs.session.impl" -> classOf[internal.sql.SessionFiles].getName,
      "fs.session.impl.disable.cache" -> "true")
    val path = s"session://${newPath()}"
    numbers(0, 2).write.format("colstash").options(files).save(path)
    assert(ids(spark.read.format("colstash").options(files).load(path)) == Seq(0, 1))
  }

  test("random tables come back, twice if they are appended") {
    for (round <- seed until seed + 4) withClue(s"seed $round: ") {
      val random = new RandomTables(round)
      val schema = random.schema()
      withConf(numbers(0, 1), Map("spark.sql.datetime.java8API.enabled" -> "true")) {
        val rows = spark.createDataFrame(random.rows(schema, 50).asJava, schema)
        // Spark 3.5 itself keeps intervals from a writer, though not from an insert.
        val path = newPath()
        rows.saveColumnar(path)
        sql(s"create or replace temporary view random using colstash options (path '$path')")
        rows.write.insertInto("random")
        assert(contents(read(path)) == (contents(rows) ++ contents(rows)).sorted)
      }
    }
  }

  test("odd names, no rows, no columns, void and user-defined types come back") {
    assertComesBack(
      sql("select 1, 2, 3, null, array(null)").toDF("", "a.b `c`", " ,;{}()\n\t=é", "v", "l"))
    assertComesBack(numbers(0, 0))
    assertComesBack(numbers(0, 3).select())
    assertComesBack(spark.createDataFrame(Seq((1, Vectors.dense(1, 2)), (2, null))))
    assertComesBack(
      spark.createDataFrame(Seq.empty[Row].asJava, new StructType().add("e", new StructType)))
  }

  if (Running.isSpark4) {
    test("so do intervals, collations and variants") {
      assertComesBack(
        sql("""select make_interval(1, 2, 3), interval '1' day, interval '2' year,
        |'a' collate utf8_lcase, array(parse_json('{"a": 1}'))""".stripMargin)
          .toDF("i", "d", "y", "c", "v"))
    }
  }

  if (Running.hasTimeType) {
    test("so do times, and the types that are cached as binary") {
      val enabled = Seq("timeType", "geospatial").map(name => s"spark.sql.$name.enabled" -> "true")
      withConf(numbers(0, 1), enabled.toMap) {
        val point = "if(id = 1, null, X'0101000000000000000000F03F0000000000000040')"
        val rows = sql(s"""select id, time '01:02:03' t, g, array(g) l, map(id, g) m,
          |named_struct('n', id, 'g', st_geogfromwkb($point)) s
          |from (select id, st_geomfromwkb($point) g from range(3))""".stripMargin)
        val loaded = read(write(rows, write(rows), "append"))
        assert(loaded.schema == SavedTypes.nullable(rows.schema))
        val root = newPath()
        val staged = spark.job(root, "job", keep = true)(_.stage("places")(rows)).unpersist()
        val stages = staged.union(read(s"$root/job/places.stage"))
        val shown = Seq("string(t)", "st_srid(s.g)") ++
          Seq("g", "l[0]", "m[id]", "s.g").map(value => s"st_asbinary($value)")
        for (test <- Seq("true", "g is null", "s.n = 2")) {
          def found(in: DataFrame) = contents(in.where(test).selectExpr(shown: _*))
          assert(found(loaded) == found(rows.union(rows)) && found(stages) == found(loaded))
        }
      }
    }
  }

  test("so do timestamps of nanoseconds") {
    val setting = "spark.sql.timestampNanosTypes.enabled"
    assume(spark.conf.getOption(setting).nonEmpty)
    withConf(numbers(0, 1), Map(setting -> "true")) {
      val text = "if(id = 1, null, concat('2020-01-02 03:04:05.12345678', id))"
      val time = s"cast($text as timestamp_ntz(9))"
      assertComesBack(sql(s"select $time t, array($time) l, struct(id, $time t) s from range(3)"))
    }
  }

  test("a type that this Spark lacks loads as what it is stored as, or is an error that names it") {
    val (parts, times) = (newPath(), newPath())
    Programs.python(
      """import colstash, json, pyarrow as pa, sys
        |def save(values, path):
        |    column = {"name": "v", "type": "later", "nullable": True, "metadata": {}}
        |    declared = {"colstash.spark:column": json.dumps({"type": "struct", "fields": [column]})}
        |    schema = pa.schema([pa.field("v", values.type, metadata=declared)])
        |    colstash.Store().persist("t", pa.table([values], schema=schema)).save(path)
        |save(pa.array([{"value": b"\1", "metadata": b"\2"}]), sys.argv[1])
        |save(pa.array([1], pa.time64("ns")), sys.argv[2])""",
      parts,
      times
    )
    assert(read(parts).select(hex(col("v.value"))).head() == Row("01"))
    assert(failureOf(read(times)).contains("column 'v' has the Arrow format 'ttn'"))
  }
}
