package colstash.spark.internal.sql

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.types.{StructField, StructType}

import colstash.spark._
import colstash.spark.Programs.python
import colstash.spark.internal.Using
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.sql.Frames.contents

/** Datasets whose blocks have narrower types than their manifest. */
final class WidenedTableSuite extends SparkFixture {

  /** A stage with these partitions, and the rows that Python reads from it, in a single block. */
  private def staged(parts: String): (DataFrame, DataFrame) = {
    val directory = scratchDirectory()
    python(
      s"""import colstash, pyarrow as pa, sys
         |from decimal import Decimal
         |parts = $parts
         |store = colstash.Store()
         |job = store.job(sys.argv[1], "job")
         |job.stage("parts", lambda index: parts[index], partitions=len(parts), version="1")
         |job.close()
         |read = colstash.Store().load(f"{sys.argv[1]}/job/parts.stage").to_arrow()
         |store.persist("read", read.combine_chunks()).save(f"{sys.argv[1]}/read")""",
      directory
    )
    val stage = s"$directory/job/parts.stage"
    val blocks = SavedDataset.open(Directory(spark, stage)).blocks(spark.sparkContext)
    val types = blocks.map(block => Using.resource(block)(_.schema.formats))
    assert(types.collect().distinct.length > 1)
    (spark.loadColumnar(stage), spark.loadColumnar(s"$directory/read"))
  }

  private def assertSameRows(parts: String, filters: String*): Unit = {
    val (widened, expected) = staged(parts)
    assert(widened.schema == expected.schema && contents(widened) == contents(expected))
    val fields = expected.schema.collect { case StructField(name, struct: StructType, _, _) =>
      struct.fieldNames.map(field => s"$name.$field")
    }
    for (column <- expected.columns ++ fields.flatten) {
      assert(contents(widened.select(column)) == contents(expected.select(column)), column)
    }
    val nullTests = expected.columns.flatMap(name => Seq(s"$name is null", s"$name is not null"))
    val unfiltered = spark.createDataFrame(expected.collectAsList(), expected.schema)
    for (filter <- filters ++ nullTests) withClue(s"$filter: ") {
      assert(contents(widened.where(filter)) == contents(unfiltered.where(filter)))
      assert(widened.where(filter).count() == unfiltered.where(filter).count())
    }
  }

  test("columns that a block lacks, or has no value in, are null") {
    assertSameRows(
      """[[{"a": 1}], [{"b": "x", "a": 0.5, "c": None}], [], [{"c": True, "b": None}], [{"a": 2}]]""",
      "a = 1",
      "a < 0.75",
      "b = 'x'",
      "b != 'y'",
      "startswith(b, 'x')",
      "c",
      "b is null and a > 1"
    )
  }

  test("numbers, times and nested values have the dataset's types") {
    assertSameRows(
      """[pa.table({
        |    "n": pa.array([-1], pa.int8()), "f": pa.array([0.1], pa.float32()), "d": [7],
        |    "t": pa.array([1], pa.timestamp("s", "UTC")), "s": [{"x": 1}], "l": [[]],
        |    "w": pa.array(["a"]).dictionary_encode(),
        |}), pa.table({
        |    "n": [2**40], "f": [0.1], "d": [Decimal("1.25")],
        |    "t": pa.array([1500], pa.timestamp("ms", "UTC")), "s": [{"y": "z", "x": 0.5}],
        |    "l": [[1.5]], "w": pa.array(["b"], pa.large_string()),
        |})]""",
      "n < 1000",
      "n in (-1, 1000)",
      "f = 0.1d",
      "f > 0.1d",
      "d = 7",
      "d > 6.99",
      "t < timestamp_millis(1001)",
      "s.y is null",
      "w > 'a'"
    )
  }

  test("so do plain values") {
    assertSameRows("[[1], [None], [0.5]]", "value = 1", "value < 1")
  }
}
