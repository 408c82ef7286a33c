package colstash.spark.internal.rdd

import java.nio.file.Files

import org.apache.spark.rdd.RDD

import colstash.spark._
import colstash.spark.internal.columns.{Column, Field, IntColumn, StructColumn}
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.jni.BlockWriter
import colstash.spark.internal.rdd.Exactly.assertSame
import colstash.spark.internal.rdd.Samples._
import colstash.spark.internal.records.{Layout, Shape, Slot}

final class SavedRecordsSuite extends SparkFixture {
  private def context = spark.sparkContext

  private def saved[T](records: RDD[T]): String = {
    val path = scratchDirectory().resolve("records.stash").toString
    records.saveColumnar(path)
    path
  }

  private def assertSaves(partitions: Seq[Any]*): Unit = {
    val path = saved(context.parallelize(partitions, partitions.length).flatMap(identity))
    val loaded = context.loadColumnar[Any](path).glom().collect()
    assert(loaded.length == partitions.length)
    for ((actual, expected) <- loaded.zip(partitions)) assertSame(actual.toSeq, expected)
  }

  /** One record of these Int fields, as another version of the class would have saved it. */
  private def savedAs(recordClass: String, members: String*)(edit: Field => Field): String = {
    val int = Slot.of(Shape.Value("java.lang.Integer"))
    val shape = Shape.Record(recordClass, members.map(_ -> int).toVector)
    val schema = edit(Layout.schemaOf(Slot.of(shape)))
    val path = scratchDirectory().resolve("old.stash").toString
    val blocks = SavedRecordsSuite.oneRow(context.parallelize(Seq(schema), 1))
    SavedDataset.save(blocks, schema, Directory(context, path))
    path
  }

  test("records are computed once, and load in the same partitions") {
    val computed = context.longAccumulator
    val people = context.parallelize(0 until 50000, 3).map { index =>
      computed.add(1)
      person(index)
    }
    val loaded = context.loadColumnar[Person](saved(people))
    assert(computed.value == 50000 && context.getPersistentRDDs.isEmpty)
    assert(loaded.glom().collect().map(_.toSeq).toSeq == people.glom().collect().map(_.toSeq).toSeq)
  }

  test("saving leaves a persisted RDD persisted, and computes nothing again") {
    val computed = context.longAccumulator
    val pets = context
      .parallelize(0 until 100, 2)
      .map { index =>
        computed.add(1)
        pet(index)
      }
      .persistColumnar()
    pets.count()
    assert(context.loadColumnar[Pet](saved(pets)).collect().toSeq == (0 until 100).map(pet))
    assert(pets.count() == 100 && computed.value == 100)
  }

  test("partitions that learned different shapes share one schema") {
    assertSaves(
      Seq(Cat("a")),
      Nil,
      Seq(Dog(null, 1), Goldfish),
      Seq(null),
      Seq(Cat(s"${0xd800.toChar}")))
    assertSaves(Seq(None), Seq(Some(1)), Seq(Some(null)), Seq(Nil), Seq(List("a")))
    assertSaves(Seq(1), Seq(2))
    assertSaves(Seq(person(1)), Seq(null))
    assertSaves(Nil, Nil)
    assertSaves(ofManyClasses(100), ofManyClasses(200).drop(100))
  }

  test("random records load the same") {
    for (round <- seed until seed + 12) withClue(s"seed $round: ") {
      assertSaves(new RandomRecords(round).take(200).grouped(50).toSeq: _*)
    }
  }

  test("the records are ordinary columns to a reader that has no classes") {
    val records = context.parallelize(Seq((1, 2L), (3, 4L))).map { pair =>
      (person(pair._1), pair, if (pair._1 > 1) Some("text") else None, List(1.5), Goldfish)
    }
    val table = spark.loadColumnar(saved(records))
    assert(
      table.schema.simpleString ==
        "struct<_1:struct<id:string,age:int>,_2:struct<_1:int,_2:bigint>,_3:string," +
        "_4:array<double>,_5:string>")
    assert(
      table.selectExpr("_1.id", "_3", "_5").collect().map(_.mkString(" ")).toSeq ==
        Seq("id-1 null Goldfish", "id-3 text Goldfish"))
  }

  test("Python reads the records, and the classes of a mixed block") {
    val pets = saved(context.parallelize(0 until 3, 1).map(pet))
    val printed = Programs.python(
      """import sys, colstash
        |table = colstash.Store().load(sys.argv[1]).to_arrow()
        |print([field.name.split("$")[-1] for field in table.schema.field("value").type][:2])
        |print(table["value"].to_pylist())""",
      pets
    )
    assert(
      printed ==
        "['Cat', 'Dog']\n[{'name': 'cat 0'}, {'name': 'dog 1', 'tricks': 1}, 'Goldfish']")
  }

  test("what version 1 of the layout saved still loads") {
    val path = Programs.Root.resolve("tests/golden/spark-records-1.stash").toString
    assertSame(context.loadColumnar[Any](path).collect().toSeq, Golden.Records)
  }

  test("what Kryo wrote is read with other registrations and settings") {
    val trees = Seq[Tree](Fork(Leaf(1), Bush(List(Leaf(2)))))
    val classes = Seq(classOf[Leaf], classOf[Bush], classOf[Fork]).map(_.getName)
    var path = ""
    withSettings(
      "spark.kryo.classesToRegister" -> classes.mkString(","),
      "spark.kryo.referenceTracking" -> "false",
      "spark.kryo.registrationRequired" -> "true",
      "spark.serializer" -> classOf[Serializer].getName
    ) {
      path = saved(context.parallelize(0 until 1, 1).flatMap(_ => trees))
      assert(
        context.loadColumnar[Tree](path).map(_.toString).collect().toSeq == trees.map(_.toString))
    }
    assert(context.loadColumnar[Tree](path).collect().toSeq == trees)
  }

  test("fields are matched by name, and one that was added may be an Option") {
    val path = savedAs(classOf[SavedRecordsSuite.Span].getName, "end", "dropped", "start")(identity)
    val loaded = context.loadColumnar[SavedRecordsSuite.Span](path).collect().toSeq
    assert(loaded == Seq(SavedRecordsSuite.Span(start = 2, end = 0, label = None)))
  }

  test("a class that has changed otherwise is reported by its field") {
    def failure(recordClass: Class[_], members: String*) =
      failureOf(
        context.loadColumnar[Any](savedAs(recordClass.getName, members: _*)(identity)).first())
    assert(failure(classOf[Person], "age").contains("Person.id: it was not stored"))
    assert(
      failure(classOf[Person], "id", "age").contains(
        "Person.id: it was stored as java.lang.Integer"))
    assert(failure(classOf[Metres], "length").contains("stored as int, and is now declared double"))
    assert(failure(classOf[String], "hash").contains("java.lang.String is no longer a plain class"))
  }

  test("so is one that Kryo wrote, whose bytes have no names") {
    val trees = context.parallelize(Seq[Tree](Fork(Bush(List(Leaf(1))), Leaf(2))), 1)
    val source = SavedDataset.open(Directory(context, saved(trees)))
    val key = "colstash:jvm_kryo_fields"
    val records = Layout.recordsIn(source.schema)
    val fields = records.annotation(key).get
    assert(fields == s"${classOf[Bush].getName} children\n${classOf[Leaf].getName} value:int")
    for (before <- Seq("value:float", "count:int", "value:int weight:int")) {
      val path = scratchDirectory().toString
      val schema = records.annotated(key, fields.replace("value:int", before))
      SavedDataset.save(source.blocks(context), schema, Directory(context, path))
      val failure = failureOf(context.loadColumnar[Tree](path))
      assert(failure.contains(s"Leaf with the fields [${before.replace(" ", ", ")}]"), failure)
    }
  }

  test("loading says at once what is wrong with the type, the class or the data") {
    val people = saved(context.parallelize(Seq(person(1))))
    assert(failureOf(context.loadColumnar[Cat](people)).contains("Person, which is not the"))
    val missing = savedAs("com.example.Gone", "id")(identity)
    assert(failureOf(context.loadColumnar[Any](missing)).contains("Gone is not on the class path"))
    val newer = savedAs(classOf[Leaf].getName, "value")(_.annotated("colstash:jvm", "2"))
    assert(failureOf(context.loadColumnar[Leaf](newer)).contains("layout version 2"))
    val table = scratchDirectory().resolve("table.stash").toString
    spark.range(3).saveColumnar(table)
    assert(failureOf(context.loadColumnar[Long](table)).contains("not written from an RDD"))
  }

  test("a null record is not loaded as a primitive's zero") {
    val path = saved(context.parallelize(Seq[Integer](1, null), 1))
    assert(context.loadColumnar[Integer](path).collect().toSeq == Seq[Integer](1, null))
    val failure = failureOf(context.loadColumnar[Int](path).collect())
    assert(failure.contains("holds a null record") && failure.contains("java.lang.Integer"))
    val nulls = saved(context.parallelize(Seq[java.lang.Double](null), 1))
    assert(failureOf(context.loadColumnar[Double](nulls).sum()).contains("holds a null record"))
    assert(context.loadColumnar[Int](saved(context.parallelize(Seq.empty[Int], 1))).count() == 0)
    assert(context.loadColumnar[Int](saved(context.parallelize(Seq(0, 3), 1))).sum() == 3)
  }

  test("a null that Python put in an array of primitives is not loaded as zero") {
    for (array <- Seq[AnyRef](Array(1), Array(true), Array('a'))) {
      val path = saved(context.parallelize(Seq(("a", array)), 1))
      Programs.python(
        """import colstash, pyarrow as pa, sys
          |store = colstash.Store()
          |schema = store.load(sys.argv[1]).to_arrow().schema
          |arrays = schema.field(1)
          |schema = schema.set(1, arrays.with_type(pa.list_(arrays.type.value_type)))
          |store.persist("changed", pa.table([["a"], [[None]]], schema=schema)).save(sys.argv[1])""",
        path
      )
      assert(failureOf(context.loadColumnar[Any](path).first()).contains("_2[]: a stored null"))
    }
    // Elements that may be null, but are not.
    assertSaves(Seq(Array.empty[Int]), Seq(Array(0, 1)))
    assertSaves(Seq(Array.empty[Boolean]))
  }

  test("a directory of other files is refused before anything is computed") {
    val directory = scratchDirectory()
    Files.writeString(directory.resolve("notes.txt"), "mine")
    val failing = context.parallelize(Seq(0)).map(1 / _)
    assert(failureOf(failing.saveColumnar(directory.toString)).contains("notes.txt"))
  }
}

object SavedRecordsSuite {
  final case class Span(start: Int, end: Int, label: Option[String])

  /** Each field holds its own position. */
  private def oneRow(schemas: RDD[Field]) = schemas.map { schema =>
    val row = Column(schema).asInstanceOf[StructColumn]
    val writer = new BlockWriter(row, 1 << 20)
    for ((child, position) <- row.children.zipWithIndex) {
      child.asInstanceOf[IntColumn].append(position)
    }
    row.endRow()
    writer.endRow()
    writer.finish()
  }
}
