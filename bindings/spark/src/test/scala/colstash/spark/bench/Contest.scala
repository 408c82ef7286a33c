package colstash.spark.bench

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSession

/**
 * A benchmark of several ways to cache the same data. Each runs on one core, in a JVM of its own,
 * because Spark chooses its serializers once and the compiler would learn from the others. They
 * take turns, a run at a time, so that a busy spell on the machine falls on all alike. Their
 * answers must agree.
 */
abstract class Contest {

  /** Each one's name and own settings. Ratios are to the first. */
  protected def contenders: Seq[(String, Map[String, String])]

  protected def measure(contender: String, spark: SparkSession, arguments: Seq[String]): Unit

  /** Reports the bytes that Spark says it holds, in memory and on disk. */
  protected final def reportBytes(spark: SparkSession): Unit = {
    Thread.sleep(1000) // The figures reach the driver as events, some time after the job has ended.
    val held = spark.sparkContext.getRDDStorageInfo
    require(held.nonEmpty, "nothing is cached")
    val onDisk = held.map(_.diskSize).sum
    report("cached, MB", (held.map(_.memSize).sum + onDisk) / 1e6)
    if (onDisk > 0) {
      report("of which on disk, MB", onDisk / 1e6)
    }
  }

  /** Reports the median of `rounds` runs after `warmUps` others, each after a call of `before`. */
  protected final def time(figure: String, rounds: Int = 5, warmUps: Int = 2, before: => Unit = ())(
      run: => Any): Double = {
    val runs = Seq.fill(warmUps + rounds) {
      Contender.awaitTurn()
      before
      val start = System.nanoTime()
      val answer = run
      (answer.toString, (System.nanoTime() - start) / 1e6)
    }
    val answers = runs.map(_._1).distinct
    require(answers.length == 1, s"$figure gave different answers: $answers")
    val median = runs.drop(warmUps).map(_._2).sorted.apply(rounds / 2)
    report(s"$figure, ms", median, answers.head)
    median
  }

  protected final def report(figure: String, value: Double, answer: String = ""): Unit =
    Contender.report(Result(figure, value, answer))

  final def main(arguments: Array[String]): Unit = Contender.name match {
    case Some(name) => compete(name, arguments.toSeq)
    case None =>
      val mainClass = getClass.getName.stripSuffix("$")
      show(Contender.runInTurns(contenders.map(_._1), mainClass +: arguments.toSeq))
  }

  private def compete(name: String, arguments: Seq[String]): Unit = {
    val conf = new SparkConf().setAll(Contest.Settings ++ contenders.toMap.apply(name))
    val spark = SparkSession.builder().config(conf).getOrCreate()
    try measure(name, spark, arguments)
    finally spark.stop()
  }

  private def show(results: Seq[Seq[Result]]): Unit = {
    def printRow(cells: Seq[String]): Unit = println(cells.mkString("| ", " | ", " |"))
    printRow(s"Spark ${org.apache.spark.SPARK_VERSION}" +: contenders.map(_._1))
    printRow(Seq.fill(contenders.length + 1)("---"))
    for (figure <- results.flatten.map(_.figure).distinct) {
      val found = results.map(_.find(_.figure == figure))
      val answers = found.flatten.map(_.answer).distinct
      require(answers.length == 1, s"the answers for $figure differ: $answers")
      val baseline = found.flatten.head
      printRow(figure +: found.map {
        case None => ""
        case Some(result) if result eq baseline => f"${result.value}%.1f"
        case Some(result) if figure.endsWith("MB") =>
          f"${result.value}%.1f (${result.value / baseline.value}%.2fx)"
        case Some(result) => f"${result.value}%.1f (${baseline.value / result.value}%.2fx as fast)"
      })
    }
  }
}

object Contest {

  /** All that a user of colstash's cache has to set. */
  val Plugin: Map[String, String] = Map("spark.plugins" -> "colstash.spark.Plugin")

  val Kryo: Map[String, String] =
    Map("spark.serializer" -> "org.apache.spark.serializer.KryoSerializer")

  def offHeap(size: String): Map[String, String] =
    Map("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> size)

  private val Settings = Map(
    "spark.master" -> "local[1]",
    "spark.app.name" -> "colstash benchmark",
    "spark.driver.host" -> "127.0.0.1",
    "spark.ui.enabled" -> "false"
  )
}
