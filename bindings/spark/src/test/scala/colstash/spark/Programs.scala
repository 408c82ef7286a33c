package colstash.spark

import java.nio.file.{Files, Path}

import scala.sys.process._

import org.scalatest.Assertions._

/** Running other programs from a test. */
object Programs {
  val Root: Path = Path.of(sys.props("colstash.root"))
  val Jar: String = sys.props("colstash.jar")
  val TestsJar: String = Jar.stripSuffix(".jar") + "-tests.jar"

  /**
   * For a JVM that spends its short life loading Spark. The suites' own JVM verifies the same
   * bytecode, and the sizes keep it from collecting classes and compiled code as it grows.
   */
  private val QuickStart = Seq(
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:MetaspaceSize=256m",
    "-XX:ReservedCodeCacheSize=256m"
  ).mkString(" ")

  private val Python = Path.of(sys.env("PYSPARK_PYTHON"))

  /** What the program printed. It must succeed. */
  def run(command: String*): String = {
    val (output, errors) = (new StringBuffer, new StringBuffer)
    val logger = ProcessLogger(line => output.append(s"$line\n"), line => errors.append(s"$line\n"))
    val directory = Files.createTempDirectory("colstash-run").toFile
    val status = Process(command, directory, "JAVA_TOOL_OPTIONS" -> QuickStart).!(logger)
    assert(status == 0, s"${command.mkString(" ")}\n$output${errors.toString.takeRight(20000)}")
    output.toString.trim
  }

  def python(program: String, arguments: Any*): String =
    run(Python.toString +: "-c" +: program.stripMargin +: arguments.map(_.toString): _*)

  def blockDump(arguments: Any*): String =
    run(Python.resolveSibling("block-dump").toString +: arguments.map(_.toString): _*)
}
