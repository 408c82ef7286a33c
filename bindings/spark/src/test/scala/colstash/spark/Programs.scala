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

  /** For a program that the test will kill. All that it prints goes to `log`. */
  def start(log: Path, command: Seq[String]): java.lang.Process = {
    val builder = new java.lang.ProcessBuilder(command: _*)
    builder.environment().put("JAVA_TOOL_OPTIONS", QuickStart)
    builder.directory(Files.createTempDirectory("colstash-run").toFile)
    builder.redirectErrorStream(true).redirectOutput(log.toFile).start()
  }

  /** A cluster's workers write under SPARK_HOME. */
  def scratchSparkHome(): Path = {
    val home = Files.createTempDirectory("spark-home")
    for (part <- Seq("bin", "jars", "python")) {
      Files.createSymbolicLink(home.resolve(part), Path.of(sys.env("SPARK_HOME"), part))
    }
    home
  }

  /** The command that submits a program on loopback. */
  def submission(master: String, flags: Seq[String], program: String*): Seq[String] = {
    val home = scratchSparkHome()
    val settings = Seq(
      "spark.ui.enabled=false",
      "spark.driver.host=127.0.0.1",
      "spark.buffer.pageSize=256k",
      "spark.sql.shuffle.partitions=2"
    ).flatMap(Seq("--conf", _))
    val command = Seq("env", s"SPARK_HOME=$home", s"$home/bin/spark-submit", "--master", master)
    command ++ settings ++ flags ++ program
  }

  def python(program: String, arguments: Any*): String =
    run(Python.toString +: "-c" +: program.stripMargin +: arguments.map(_.toString): _*)

  def blockDump(arguments: Any*): String =
    run(Python.resolveSibling("block-dump").toString +: arguments.map(_.toString): _*)
}
