package colstash.spark.rdd

import java.nio.file.Files

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.{Programs, Serializer, SparkFixture}

/** The shell's classes are inner classes, and have a class loader of their own. */
final class ShellSuite extends AnyFunSuite {
  test("classes that were declared in spark-shell are stored in each way") {
    val script = Files.writeString(
      Files.createTempFile("colstash-shell", ".scala"),
      """import colstash.spark._
        |sealed trait Pet; case class Cat(name: String) extends Pet; case class Litter(of: Pet) extends Pet
        |def pets = sc.parallelize(0 until 100, 2).map[Pet](i => if (i < 70) Cat("c" + i) else Litter(Cat("k")))
        |pets.saveColumnar("pets.stash")
        |val ways = Seq(pets.persistColumnar(), pets.persist(org.apache.spark.storage.StorageLevel.OFF_HEAP), sc.loadColumnar[Pet]("pets.stash"))
        |println("found " + ways.map(_.collect().map(_.toString).toSeq == pets.collect().map(_.toString).toSeq).mkString(" "))
        |System.exit(0)
        |""".stripMargin)
    val settings = SparkFixture.Settings + ("spark.serializer" -> classOf[Serializer].getName)
    val options = settings.toSeq.flatMap { case (key, value) => Seq("--conf", s"$key=$value") }
    val shell = Seq(s"${sys.env("SPARK_HOME")}/bin/spark-shell", "--jars", Programs.Jar)
    val printed = Programs.run(shell ++ options ++ Seq("-i", script.toString): _*)
    assert(printed.contains("found true true true"), printed)
  }
}
