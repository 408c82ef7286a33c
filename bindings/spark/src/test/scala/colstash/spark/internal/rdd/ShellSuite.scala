package colstash.spark.internal.rdd

import java.nio.file.Files

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.{Programs, Serializer, SparkFixture}

/** The shell's classes are inner classes, and have a class loader of their own. */
final class ShellSuite extends AnyFunSuite {
  test("classes that were declared in spark-shell are columns in each way") {
    val script = Files.writeString(
      Files.createTempFile("colstash-shell", ".scala"),
      """case class Person(id: String, age: Int)
        |val people = sc.parallelize(0 until 100000, 2).map(i => Person("id-" + i, i % 4))
        |val rdd = people
        |import colstash.spark._
        |people.saveColumnar("people.stash")
        |val columnar = rdd.persistColumnar()
        |import org.apache.spark.storage.StorageLevel
        |val unchanged = people.map(identity).persist(StorageLevel.OFF_HEAP)
        |val ways = Seq(columnar, unchanged, sc.loadColumnar[Person]("people.stash"))
        |println("same: " + ways.map(_.collect().toSeq == people.collect().toSeq).mkString(" "))
        |spark.loadColumnar("people.stash").createTempView("people")
        |println("sum: " + sql("select sum(age) from people").head().getLong(0))
        |println("small: " + sc.getRDDStorageInfo.count(_.memSize < 100000))
        |System.exit(0)
        |""".stripMargin
    )
    val settings = SparkFixture.Settings + ("spark.serializer" -> classOf[Serializer].getName)
    val options = settings.toSeq.flatMap { case (key, value) => Seq("--conf", s"$key=$value") }
    val shell = Seq(s"${sys.env("SPARK_HOME")}/bin/spark-shell", "--jars", Programs.Jar)
    // Typed in, since the shell of Spark 4.0 does not run a file that is given with -i.
    val typing = Seq("sh", "-c", """exec "$@" <"$0"""", script.toString)
    val printed = Programs.run(typing ++ shell ++ options: _*)
    for (expected <- Seq("same: true true true", "sum: 150000", "small: 2")) {
      assert(printed.contains(expected), printed)
    }
  }
}
