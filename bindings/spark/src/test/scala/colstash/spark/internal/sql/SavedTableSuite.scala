package colstash.spark.internal.sql

import java.net.URI
import java.nio.file.{Files, Path}

import org.apache.hadoop.fs.{Path => HadoopPath, RawLocalFileSystem}
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.functions._

import colstash.spark._
import colstash.spark.Programs._
import colstash.spark.internal.Converters._
import colstash.spark.internal.Using
import colstash.spark.internal.sql.Frames._

final class SavedTableSuite extends SparkFixture {
  private def people(rows: Long, partitions: Int = 3): DataFrame =
    spark.range(0, rows, 1, partitions).selectExpr("concat('id-', id) id", "int(id % 90) age")

  private def saved(table: DataFrame): Path = {
    val directory = scratchDirectory().resolve("people.stash")
    table.saveColumnar(directory.toString)
    directory
  }

  private def load(directory: Path): DataFrame = spark.loadColumnar(directory.toString)

  private def files(directory: Path): Seq[Path] =
    Using.resource(Files.list(directory))(_.iterator.asScala.toSeq.sorted)

  test("a partition of several blocks loads as one, in order, and so does an empty one") {
    val table = spark.range(0, 6000000, 1, 2).where("id < 3000000")
    val directory = saved(table.toDF())
    assert(files(directory).length == 3)
    val loaded = load(directory).rdd.mapPartitions { rows =>
      Iterator(rows.zipWithIndex.count { case (row, at) => row.getLong(0) == at })
    }
    assert(loaded.collect().toSeq == Seq(3000000, 0))
  }

  test("what Spark saved opens in Python and block-dump") {
    val directory = saved(people(900))
    val printed = python(
      """import colstash, sys
        |people = colstash.Store().load(sys.argv[1])
        |print(people.count(), people.sum("age"), people.to_arrow().to_pylist()[91])""",
      directory
    )
    assert(printed == "900 40050 {'id': 'id-91', 'age': 1}")
    blockDump(directory, "--verify")
    assert(blockDump(directory, "--records", 1, "--format", "csv").contains("id-0,0"))
  }

  test("a table with no rows keeps its columns, in Spark and in Python") {
    val directory = saved(people(0))
    assert(load(directory).count() == 0 && load(directory).columns.toSeq == Seq("id", "age"))
    val program = "import colstash, sys; print(colstash.Store().load(sys.argv[1]).to_arrow().shape)"
    assert(python(program, directory) == "(0, 2)")
  }

  test("what Python saved loads in Spark, whichever of Arrow's layouts it has") {
    val directory = saved(people(10)) // which Python replaces
    python(
      """import colstash, decimal, pyarrow as pa, sys
        |table = pa.table({
        |    "view": pa.array(["a", None], pa.string_view()),
        |    "coded": pa.array(["x", "y"]).dictionary_encode(),
        |    "runs": pa.RunEndEncodedArray.from_arrays([2], [7]),
        |    "pairs": pa.array([[1, 2], None], pa.list_(pa.uint8(), 2)),
        |    "big": pa.array([2**32 - 1, 0], pa.uint32()),
        |    "price": pa.array([decimal.Decimal("-1.50"), None], pa.decimal128(5, 2)),
        |    "seconds": pa.array([1, -1], pa.timestamp("s", "UTC")),
        |    "fine": pa.array([2000, 1], pa.timestamp("ns", "UTC")),
        |})
        |colstash.Store().persist("table", table).save(sys.argv[1])""",
      directory
    )
    val table = load(directory)
    val exact = table.drop("fine").withColumn("seconds", unix_micros(col("seconds")))
    assert(
      contents(exact) == Seq(
        "('a','x','7',['1','2'],'4294967295','-1.50','1000000')",
        "(null,'y','7',null,'0',null,'-1000000')"))
    assert(
      table.where("coded = 'x' and big > 5").select(unix_micros(col("fine"))).head() == Row(2L))
    assert(failureOf(table.select("fine").collect()).contains("'fine' (tsn:UTC) holds 1"))
  }

  test("a save replaces the last one, but only once it has finished") {
    val directory = saved(people(100))
    val failing = people(200).where(assert_true(col("id") =!= "id-150").isNull)
    intercept[Exception](failing.saveColumnar(directory.toString))
    assert(contents(load(directory)) == contents(people(100)))
    eventually("a task is still running")(
      spark.sparkContext.statusTracker.getExecutorInfos.forall(_.numRunningTasks == 0))
    load(directory).where("age < 5").coalesce(1).saveColumnar(directory.toString)
    assert(load(directory).count() == 10)
    assert(files(directory).length == 2)
  }

  test("a save replaces the last one where a rename never replaces a file") {
    spark.sparkContext.hadoopConfiguration.set("fs.strict.impl", classOf[StrictRenames].getName)
    val path = s"strict://${scratchDirectory()}"
    for (rows <- Seq(100L, 100L, 7L)) {
      people(rows).saveColumnar(path)
      assert(contents(spark.loadColumnar(path)) == contents(people(rows)))
    }
  }

  test("the session's own Hadoop settings are used") {
    val path = s"session://${scratchDirectory()}"
    val own = Map(
      "fs.session.impl" -> classOf[SessionFiles].getName,
      "fs.session.impl.disable.cache" -> "true")
    withConf(people(5), own) {
      people(5).saveColumnar(path)
      assert(contents(spark.loadColumnar(path)) == contents(people(5)))
    }
  }

  test("a save has the cached rows, even of a frame that ran before it was cached") {
    val table = people(3).select(udf(() => System.nanoTime()).asNondeterministic()() as "time")
    val uncached = contents(table)
    val cached = contents(table.cache().select("*"))
    assert(cached != uncached && contents(load(saved(table))) == cached)
  }

  test("a null that Python put where Spark had declared none is a null") {
    val directory = saved(spark.range(1).select(array(col("id")) as "ids"))
    python(
      """import colstash, pyarrow as pa, sys
        |store = colstash.Store()
        |schema = store.load(sys.argv[1]).to_arrow().schema
        |store.persist("changed", pa.table({"ids": [[7, None]]}, schema)).save(sys.argv[1])""",
      directory
    )
    assert(contents(load(directory).select(explode(col("ids")))) == Seq("('7')", "(null)"))
  }

  test("fields that Python reordered or renamed have the names that it gave them") {
    val pair = "named_struct('a', 1, 'b', 2)"
    val text = if (Running.isSpark4) "'x' collate unicode" else "'x'"
    val directory =
      saved(spark.sql(s"select $pair s, array($pair) l, map(0, $pair) m, array($text) c"))
    python(
      """import colstash, pyarrow as pa, sys
        |store = colstash.Store()
        |table = store.load(sys.argv[1]).to_arrow()
        |swapped = pa.struct([("b", pa.int32()), ("a", pa.int32())])
        |renamed = pa.struct([("x", pa.int32()), ("a", pa.int32())])
        |types = [swapped, pa.list_(swapped), pa.map_(pa.int32(), renamed),
        |         pa.list_(pa.field("element", pa.string()))]
        |schema = pa.schema([field.with_type(to) for field, to in zip(table.schema, types)])
        |store.persist("changed", pa.Table.from_pylist(table.to_pylist(), schema)).save(sys.argv[1])""",
      directory
    )
    val table = load(directory)
    assert(table.selectExpr("s.a", "s.b", "l[0].a", "m[0].a").head() == Row(1, 2, 1, 1))
    assert(table.selectExpr("m[0].x").head() == Row(null))
    assert(
      table.selectExpr("c[0]").schema.head.dataType == spark
        .sql(s"select $text")
        .schema
        .head
        .dataType)
  }

  test("fields of a struct that share a name keep their own values") {
    val table = spark.range(2).selectExpr("id", "array(named_struct('a', id, 'a', 5L, '', 9)) v")
    assert(contents(load(saved(table)).select("v")) == contents(table.select("v")))
  }

  test("a directory that holds other files is refused, and left alone") {
    for (name <- Seq("notes.txt", "manifest")) {
      val directory = scratchDirectory()
      Files.writeString(directory.resolve(name), "mine")
      assert(failureOf(people(5).saveColumnar(directory.toString)).contains(name))
      assert(files(directory).map(Files.readString) == Seq("mine"))
    }
  }

  test("a missing, swapped or altered file is named") {
    val directory = saved(people(900))
    val Seq(manifest, first, second, _) = files(directory): @unchecked
    val name = first.getFileName.toString
    val bytes = Files.readAllBytes(first)
    for (wrong <- Seq(Files.readAllBytes(second), bytes.init)) {
      Files.write(first, wrong)
      assert(failureOf(load(directory).count()).contains(name))
    }
    Files.write(first, bytes.updated(40, 0x55.toByte))
    assert(failureOf(load(directory).collect()).contains(name))
    Files.delete(first)
    assert(failureOf(load(directory).count()).contains(s"$name is missing"))
    Files.delete(manifest)
    assert(failureOf(load(directory)).contains("has no manifest"))
  }

  test("a save computes its rows with the session's settings") {
    val time =
      "try_to_timestamp(concat('2020-01-0', id + 1, ' junk'), if(id >= 0, 'yyyy-MM-dd', 'y'))"
    val table = spark.range(1).selectExpr(s"string($time) time")
    withConf(table, Map("spark.sql.legacy.timeParserPolicy" -> "LEGACY")) {
      assert(contents(load(saved(table))) == Seq("('2020-01-01 00:00:00')"))
    }
  }

  test("a filter may name the smallest and the largest times") {
    val ends = Seq(Long.MinValue, Long.MinValue + 1, 0L, Long.MaxValue)
    val table = spark.sql(
      s"select timestamp_micros(n) t from values ${ends.mkString("(", "L), (", "L)")} v(n)")
    val loaded = load(saved(table))
    for (java8 <- Seq("false", "true"); end <- ends; op <- Seq("=", ">", "<=", "<=>", "in")) {
      withConf(table, Map("spark.sql.datetime.java8API.enabled" -> java8)) {
        def found(in: DataFrame) =
          contents(in.where(s"t $op (timestamp_micros(${end}L))").select(unix_micros(col("t"))))
        assert(found(loaded) == found(table), s"$op $end")
      }
    }
  }

  test("so may a filter on dates, or on a struct of times") {
    val day = s"date_from_unix_date(${Int.MinValue + 1})"
    val time = s"struct(timestamp_micros(${Long.MinValue}L))"
    val loaded = load(saved(spark.sql(s"select $day d, $time s")))
    assert(loaded.where(s"d = $day").count() == 1 && loaded.where(s"s = $time").count() == 1)
  }

  test("ordered categories are strings to Spark, in filters too") {
    val directory = scratchDirectory()
    python(
      """import colstash, pyarrow as pa, sys
        |levels = pa.DictionaryArray.from_arrays([0, 1, 2], ["low", "medium", "high"], ordered=True)
        |colstash.Store().persist("levels", pa.table({"level": levels})).save(sys.argv[1])""",
      directory
    )
    def found(test: String) = load(directory).where(s"level $test").collect().map(_.get(0)).toSeq
    assert(found("< 'low'") == Seq("high") && found(">= 'k'") == Seq("low", "medium"))
    assert(found("= 'low'") == Seq("low"))
  }

  test("names keep their case, and are matched without it") {
    val table = load(saved(people(5).toDF("Id", "âge.1")))
    assert(table.where("`ÂGE.1` = 3").select("ID").collect().toSeq == Seq(Row("id-3")))
  }

  test("columns that share a name are refused") {
    assert(failureOf(saved(people(5).select("id", "id"))).contains("named 'id'"))
  }
}

/** Local files, under a scheme that only a session knows. */
final class SessionFiles extends RawLocalFileSystem {
  override def getUri: URI = URI.create("session:///")
}

/** Local files, renamed as HDFS renames them. */
final class StrictRenames extends RawLocalFileSystem {
  override def getUri: URI = URI.create("strict:///")
  override def rename(from: HadoopPath, to: HadoopPath): Boolean =
    !exists(to) && super.rename(from, to)
}
