package colstash.spark

import java.nio.file.{Files, Path}

import scala.sys.process._

import org.scalatest.Assertions._

/** Running other programs from a test. */
object Programs {
  val Root: Path = Path.of(sys.props("colstash.root"))
  val Jar: String = Root.resolve("bindings/spark/target/colstash-spark.jar").toString
  val TestsJar: String = Root.resolve("bindings/spark/target/colstash-spark-tests.jar").toString

  private val Python = Path.of(sys.env("PYSPARK_PYTHON"))

  /** What the program printed. It must succeed. */
  def run(command: String*): String = {
    val (output, errors) = (new StringBuffer, new StringBuffer)
    val logger = ProcessLogger(line => output.append(s"$line\n"), line => errors.append(s"$line\n"))
    val status = Process(command, Files.createTempDirectory("colstash-run").toFile).!(logger)
    assert(status == 0, s"${command.mkString(" ")}\n$output${errors.toString.takeRight(20000)}")
    output.toString.trim
  }

  def python(program: String, arguments: Any*): String =
    run(Python.toString +: "-c" +: program.stripMargin +: arguments.map(_.toString): _*)

  def blockDump(arguments: Any*): String =
    run(Python.resolveSibling("block-dump").toString +: arguments.map(_.toString): _*)
}
