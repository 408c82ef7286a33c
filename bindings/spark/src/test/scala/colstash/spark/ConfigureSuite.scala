package colstash.spark

import java.nio.file.{Files, Path}

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.Programs._

/** PySpark programs that name no jar of colstash's, and call `colstash.spark.configure`. */
final class ConfigureSuite extends AnyFunSuite {
  private val installed = Path.of(sys.env("SPARK_HOME"))
  private val program = Root.resolve("bindings/spark/src/test/python/configured.py").toString
  private val own = Map("spark.jars" -> TestsJar, "spark.plugins" -> classOf[OwnPlugin].getName)
  private val quiet = Map("spark.ui.enabled" -> "false", "spark.sql.shuffle.partitions" -> "1")

  /** Runs a command, given its SPARK_HOME, whose spark-defaults.conf has these settings. */
  private def assertRuns(defaults: Map[String, String], master: String)(
      command: Path => Seq[String]): Unit = {
    val home = scratchSparkHome()
    Files.writeString(
      Files.createDirectory(home.resolve("conf")).resolve("spark-defaults.conf"),
      defaults.map { case (key, value) => s"$key $value\n" }.mkString)
    val environment = Seq("env", s"SPARK_HOME=$home", s"PYTHONPATH=$pythonPath")
    val arguments = Seq(program, master, Jar, TestsJar)
    assert(Programs.run(environment ++ command(home) ++ arguments: _*).endsWith("done"))
  }

  /** Where pip would have put PySpark and Py4J. */
  private def pythonPath: String = {
    val archives = installed.resolve("python/lib").toFile.listFiles().toSeq
    val py4j = archives.filter(_.getName.startsWith("py4j-")).map(_.toString)
    (sys.env.get("PYTHONPATH").toSeq ++ py4j :+ installed.getParent.toString).mkString(":")
  }

  test("python starts a cluster with colstash, and with what spark-defaults.conf names") {
    assertRuns(quiet ++ own, "local-cluster[1,1,1024]")(_ => Seq(sys.env("PYSPARK_PYTHON")))
  }

  test("a script that spark-submit started gets colstash, and keeps what its flags name") {
    assertRuns(quiet, "local[*]") { home =>
      val plugins = s"spark.plugins=${own("spark.plugins")}"
      Seq(s"$home/bin/spark-submit", "--jars", TestsJar, "--conf", plugins)
    }
  }
}
