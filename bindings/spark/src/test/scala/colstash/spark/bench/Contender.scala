package colstash.spark.bench

import java.io.{BufferedReader, InputStreamReader}
import java.lang.management.ManagementFactory
import java.nio.charset.StandardCharsets.UTF_8

import scala.io.StdIn

final case class Result(figure: String, value: Double, answer: String)

/** The JVM of one contender in a [[Contest]], which runs only when it is given a turn. */
private final class Contender(name: String, program: Seq[String]) {
  import Contender._

  private val process = {
    val java = ProcessHandle.current.info.command.get
    val options = ManagementFactory.getRuntimeMXBean.getInputArguments.toArray(Array.empty[String])
    val own = Seq(s"-D$NameKey=$name", "-cp", sys.props("java.class.path"))
    new ProcessBuilder(Seq(java) ++ options ++ own ++ program: _*)
      .redirectError(ProcessBuilder.Redirect.INHERIT)
      .start()
  }
  private val output = new BufferedReader(new InputStreamReader(process.getInputStream, UTF_8))
  private var reported = Vector.empty[Result]
  private var waiting = listen()

  def results: Seq[Result] = reported
  def wantsTurn: Boolean = waiting

  def takeTurn(): Unit = {
    process.getOutputStream.write('\n'.toInt)
    process.getOutputStream.flush()
    waiting = listen()
  }

  /** Collects results until the process asks for a turn, or ends. Returns whether it asked. */
  private def listen(): Boolean = {
    var line = output.readLine()
    while (line != null && line != TurnMark) {
      line.split("\t", -1) match {
        case Array(ResultMark, figure, value, answer) =>
          reported :+= Result(figure, value.toDouble, answer)
        case _ =>
      }
      line = output.readLine()
    }
    require(line != null || process.waitFor() == 0, s"$name failed")
    line != null
  }
}

private object Contender {
  private val NameKey = "colstash.contender"
  private val ResultMark = "figure"
  private val TurnMark = "turn"

  /** Runs a class and its arguments once under each name, and returns what each reported. */
  def runInTurns(names: Seq[String], program: Seq[String]): Seq[Seq[Result]] = {
    val contenders = names.map(new Contender(_, program))
    while (contenders.exists(_.wantsTurn)) {
      contenders.filter(_.wantsTurn).foreach(_.takeTurn())
    }
    contenders.map(_.results)
  }

  /** The contender that this JVM is, if it is one. */
  def name: Option[String] = sys.props.get(NameKey)

  def awaitTurn(): Unit = {
    println(TurnMark)
    require(StdIn.readLine() != null, "the contest has ended")
  }

  def report(result: Result): Unit = {
    val answer = result.answer.replaceAll("\\s", " ")
    println(Seq(ResultMark, result.figure, result.value.toString, answer).mkString("\t"))
  }
}
