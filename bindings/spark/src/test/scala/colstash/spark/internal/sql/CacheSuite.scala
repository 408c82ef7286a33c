package colstash.spark.internal.sql

import org.apache.spark.SparkEnv
import org.apache.spark.ml.linalg.{Vectors => MlVectors}
import org.apache.spark.sql.{DataFrame, Row}
import org.apache.spark.sql.execution.{ColumnarToRowExec, UnionExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.functions._
import org.apache.spark.storage.StorageLevel
import org.apache.spark.unsafe.types.CalendarInterval

import colstash.spark.{Running, SparkFixture}
import colstash.spark.internal.sql.Frames._

final class CacheSuite extends SparkFixture {

  /** Checks `query` on every read path against the uncached table, and returns its rows. */
  private def sameCached(table: DataFrame)(query: DataFrame => DataFrame): Seq[String] = {
    val expected = contents(query(table))
    table.cache()
    for (path <- ReadPaths) withConf(table, path) {
      assert(readsCache(query(table)), path)
      assert(contents(query(table)) == expected, path)
    }
    table.unpersist()
    expected
  }

  private def same(sql: String): Seq[String] = sameCached(spark.sql(sql))(_.select("*"))

  private def people(rows: Long): DataFrame =
    spark.range(0, rows, 1, 2).selectExpr("id", "concat('id-', id) name", "int(id % 90) age")

  test("three rows count as 3, and as 9 when joined with themselves") {
    val table = spark.range(3).toDF()
    assert(sameCached(table)(_.selectExpr("count(*)")) == Seq("('3')"))
    assert(sameCached(table)(rows => rows.crossJoin(rows).selectExpr("count(*)")) == Seq("('9')"))
  }

  test("the largest and smallest decimals are exact") {
    for (precision <- Seq(18, 19, 20, 38)) {
      val nines = "9" * precision
      val rows =
        same(s"select cast(v as decimal($precision, 0)) from values ('$nines'), ('-$nines') t(v)")
      assert(rows == Seq(s"('-$nines')", s"('$nines')"))
    }
  }

  test("an interval of Long.MaxValue microseconds is unchanged") {
    val longest = "interval '106751991 04:00:54.775807' day to second"
    assert(same(s"select $longest from range(1)") == Seq("('PT2562047788H54.775807S')"))
    val interval = new CalendarInterval(1, 2, Long.MaxValue)
    val table = spark.range(1).select(lit(interval))
    assert(sameCached(table)(_.select("*")) == Seq(s"(1/2/${Long.MaxValue})"))
  }

  test("a collated string is compared by its collation") {
    assume(Running.isSpark4, "this Spark has no collations")
    val table = spark.sql("select v collate UTF8_LCASE v from values ('ABC'), ('b') t(v)")
    assert(sameCached(table)(_.where("v = 'abc'")) == Seq("('ABC')"))
    assert(sameCached(table)(_.where("startswith(v, 'a') and v < 'B'")) == Seq("('ABC')"))
  }

  test("NaN, the two zeros and binary are filtered as Spark filters them") {
    val floats = spark.sql("select double(v) v from values ('1'), ('NaN'), ('-0.0'), ('0') t(v)")
    assert(sameCached(floats)(_.where("v = double('NaN')")) == Seq("('NaN')"))
    assert(sameCached(floats)(_.where("v > 5")) == Seq("('NaN')"))
    assert(sameCached(floats)(_.where("v = 0")) == Seq("('-0.0')", "('0.0')"))
    val binary = spark.sql("select binary(v) v from values ('a'), ('é') t(v)")
    assert(sameCached(binary)(_.where("v = binary('a')")) == Seq("(x97)"))
    assert(sameCached(binary)(_.where("v > binary('b')")).length == 1)
  }

  test("a string that is not valid UTF-8 keeps its bytes, on disk too") {
    val table = spark.sql("select string(v) v from values (X'61FF'), (X'C3'), (X'61') t(v)")
    val query = (rows: DataFrame) => rows.where("v > 'a'").selectExpr("hex(v)")
    assert(sameCached(table)(query) == Seq("('61FF')", "('C3')"))
    assert(contents(query(table.persist(StorageLevel.DISK_ONLY))) == Seq("('61FF')", "('C3')"))
  }

  test("variants come back") {
    assume(Running.isSpark4, "this Spark has no variants")
    val variant = "if(id = 1, null, parse_json(concat('{\"a\":', id, '}')))"
    same(s"select $variant from range(3)")
    same(s"select array($variant) from range(3)")
  }

  test("times of day come back") {
    assume(Running.hasTimeType, "this Spark has no time type")
    spark.conf.set("spark.sql.timeType.enabled", "true")
    same("select time '23:59:59.999999' from range(3)")
    same("select named_struct('t', time '01:02:03') from range(3)")
  }

  test("padded strings and user-defined types come back") {
    same("select cast('a' as char(3)) from range(3)")
    val vectors = Seq(MlVectors.dense(1.0, -0.0), MlVectors.sparse(5, Seq(3 -> 2.0)), null)
    val table = spark.createDataFrame(vectors.map(vector => (vector, Seq(vector))))
    assert(sameCached(table)(_.select("*")).length == 3)
  }

  test("a type that has no column of its own is kept whole") {
    assume(Running.hasTimeType, "this Spark has no geometry, nor any other such type")
    spark.conf.set("spark.sql.geospatial.enabled", "true")
    val point = "st_geomfromwkb(if(id = 1, null, X'0101000000000000000000F03F0000000000000040'))"
    val table = spark.sql(s"select id, $point point, array($point) points from range(3)")
    assert(Types.isOpaque(table.schema("points").dataType))
    val rows = sameCached(table)(_.selectExpr("st_asbinary(point)", "st_asbinary(points[0])"))
    assert(rows.count(_.contains("x1.1.0")) == 2)
  }

  test("tables with no rows, no columns, repeated names or 300 columns come back") {
    assert(same("select id from range(10) where hash(id) = 0").isEmpty)
    assert(sameCached(spark.range(5000).select())(_.selectExpr("count(*)")) == Seq("('5000')"))
    same("select id a, -id a, id, id, named_struct('a', id, 'a', -id) from range(5)")
    same((0 until 300).map(at => s"id + $at").mkString("select ", ", ", " from range(100)"))
  }

  test("one value of 100 MiB is stored") {
    val table = spark.range(3).selectExpr("repeat('ab', if(id = 1, 50 * 1024 * 1024, 1)) v")
    assert(table.cache().selectExpr("sum(length(v))").head() == Row((100L << 20) + 4))
  }

  test("a filter is not moved ahead of rand()") {
    val query = (table: DataFrame) => table.where(rand(7) < 0.5 && col("age") === 3)
    assert(sameCached(people(9000))(query).nonEmpty)
  }

  private def offHeapBytes = SparkEnv.get.memoryManager.offHeapStorageMemoryUsed

  test("every level keeps the rows, and every memory level keeps its blocks off the heap") {
    import StorageLevel._
    val levels = Seq(MEMORY_ONLY, MEMORY_ONLY_SER, MEMORY_AND_DISK, MEMORY_AND_DISK_SER_2)
    for (level <- levels :+ OFF_HEAP :+ DISK_ONLY) withClue(level.description) {
      val table = people(50000).persist(level)
      assert(table.agg(sum("id"), max("name")).head() == Row(50000L * 49999 / 2, "id-9999"))
      assert(table.storageLevel == level)
      val kept = spark.sparkContext.getPersistentRDDs.values.head.getStorageLevel
      assert((kept.useDisk, kept.replication) == ((level.useDisk, level.replication)))
      assert(kept.useOffHeap == level.useMemory)
      assert((offHeapBytes > 0) == level.useMemory)
      table.unpersist(blocking = true)
    }
  }

  test("CACHE TABLE and UNCACHE TABLE keep and free blocks") {
    people(1000).createOrReplaceTempView("people")
    spark.sql("cache table people")
    assert(offHeapBytes > 0)
    assert(spark.sql("select name from people where id = 7").collect().toSeq == Seq(Row("id-7")))
    spark.sql("uncache table people")
    eventually("the blocks are still held")(offHeapBytes == 0)
  }

  test("a table cached from a cached table, after a shuffle, is right") {
    val totals = people(9000).cache().groupBy("age").agg(sum("id").as("total"))
    assert(sameCached(totals)(_.where("age < 3").join(totals, "age")).length == 3)
  }

  test("generated code reads columns, and is given only the rows that pass the filter") {
    val table = people(200000).cache()
    for (adaptive <- Seq("true", "false"))
      withConf(table, Map("spark.sql.adaptive.enabled" -> adaptive)) {
        val query = table.where("id >= 150000 and age = 5").agg(count("name"))
        assert(query.collect().toSeq == Seq(Row(556L)))
        val reader = operators(query).collectFirst { case reader: ColumnarToRowExec => reader }
        assert(reader.get.metrics("numOutputRows").value == 556)
      }
  }

  test("the columns of a query decide whether it reads vectors, and not those of the table") {
    val others = "array(null) nulls" +: (1 to 300).map(at => s"id + $at c$at")
    val table = spark.range(100).selectExpr(others: _*).cache()
    def readsVectors(query: DataFrame) = operators(query).exists(_.isInstanceOf[ColumnarToRowExec])
    for (adaptive <- Seq("true", "false"))
      withConf(table, Map("spark.sql.adaptive.enabled" -> adaptive)) {
        val query = table.where("c1 > 50").agg(sum("c150"), max("c300"))
        assert(query.collect().toSeq == Seq(Row(11225L, 399L)))
        assert(readsVectors(query))
        val whole = table.where("c1 = 1")
        assert(whole.collect().head.getLong(300) == 300)
        assert(!readsVectors(whole))
      }
  }

  test("scans of wide tables share a shuffle only if their table, columns and filter are alike") {
    def wide(step: Int) =
      spark.range(10).selectExpr((0 to 100).map(at => s"$step * id + $at c$at"): _*)
    val (one, other) = (wide(1).cache(), wide(2).cache())
    assert(one.count() + other.count() == 20)
    // Grouped, since Spark 4.3 merges plain aggregates of one table into one scan.
    def total(rows: DataFrame, name: String) =
      rows.groupBy(col("c100") > 0).agg(sum(name).as("total")).select("total")
    val parts = Seq(
      total(one, "c1"),
      total(one, "c1"),
      total(one, "c2"),
      total(one.where("c100 > 107"), "c1"),
      total(one.where("c100 > 105"), "c1"),
      total(other, "c1"))
    val query = parts.reduce(_.union(_))
    assert(query.collect().map(_.getLong(0)).sorted.toSeq == Seq(19L, 34L, 55L, 55L, 65L, 100L))
    assert(operators(query).count(_.isInstanceOf[WideScanExec]) == 5)
  }

  test("a wide table keeps its partitioning through a union, and its observations") {
    val columns = "id % 7 k" +: (1 to 100).map(at => s"id + $at c$at")
    val source = spark.range(70).selectExpr(columns: _*)
    val table = source.repartition(3, col("k")).cache()
    val observed = source.observe("seen", count(lit(1))).cache()
    assert(table.count() + observed.count() == 140)
    val groups = table.select("k").union(table.select("k")).groupBy("k").count()
    assert(groups.collect().map(_.getLong(1)).toSeq == Seq.fill(7)(20L))
    // Spark 4.1.0 does not keep the partitioning that it claims for a union of vectors.
    assert(operators(groups).collect { case ColumnarToRowExec(union: UnionExec) => union }.isEmpty)
    val later = observed.agg(max("k"))
    assert(later.collect().toSeq == Seq(Row(6L)))
    assert(later.queryExecution.observedMetrics == Map("seen" -> Row(70L)))
  }

  test("the planner is told the size of the rows, not that of their encoding") {
    val table = spark.range(100000).toDF().cache()
    table.count()
    val scans = operators(table.select("id")).collect { case scan: InMemoryTableScanExec => scan }
    assert(scans.head.relation.computeStats().sizeInBytes == 800000)
  }

  for (registrator <- Seq("", "colstash.spark.Registrator")) {
    test(s"wide decimals spill when Kryo requires registration, with registrator '$registrator'") {
      withSettings(
        "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
        "spark.kryo.registrationRequired" -> "true",
        "spark.kryo.registrator" -> registrator,
        "spark.memory.offHeap.size" -> "2m"
      ) {
        val table = spark.range(0, 300000, 1, 1).selectExpr("cast(xxhash64(id) as decimal(38,2)) v")
        val total =
          (rows: DataFrame) => rows.rdd.map(row => row.getDecimal(0).hashCode.toLong).sum()
        val expected = total(table.select("v"))
        table.persist(StorageLevel.OFF_HEAP)
        assert(total(table.select("v")) == expected)
        assert(total(table.select("v")) == expected)
        eventually("nothing was spilled")(
          spark.sparkContext.getRDDStorageInfo.exists(_.diskSize > 0))
      }
    }
  }
}
