package colstash.spark.internal.jobs

import java.nio.file.Path
import java.util.UUID

import org.apache.spark.SparkEnv
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.functions.udf

import colstash.spark._

/** Runs of one job, in a directory that is new for each test. */
abstract class JobFixture extends SparkFixture {
  protected var root: Path = _

  override protected def settings: Map[String, String] = Map(GatedFiles.Setting)

  override protected def withFixture(test: NoArgTest): org.scalatest.Outcome = {
    root = scratchDirectory()
    super.withFixture(test)
  }

  /** A run that keeps its checkpoints. */
  protected def run[Result](body: Job => Result): Result =
    spark.job(s"gated://$root", "job", keep = true)(body)

  protected def succeed[Result](body: Job => Result): Result =
    spark.job(s"gated://$root", "job")(body)

  protected def files: Seq[String] = GatedFiles.under(root.resolve("job"))

  protected def numbers(count: Long = 10): DataFrame = spark.range(0, count, 1, 2).toDF()

  protected def noise: DataFrame = JobFixture.noise(spark, 10)

  protected def neverCalled: DataFrame = fail("the function of a stage that was saved was called")

  protected def rowsOf(frame: DataFrame): Seq[Row] = frame.collect().toSeq

  /** As when every executor is lost: the tables stay cached, and their partitions are gone. */
  protected def loseCache(): Unit =
    for (id <- spark.sparkContext.getPersistentRDDs.keys) {
      SparkEnv.get.blockManager.master.removeRdd(id, blocking = true)
    }
}

object JobFixture {

  /** Other rows each time that it is computed. Spark's own uuid() has a seed. */
  def noise(spark: SparkSession, count: Long): DataFrame = {
    val random = udf(() => UUID.randomUUID().toString).asNondeterministic()
    spark.range(0, count, 1, 2).withColumn("noise", random())
  }
}
