package colstash.spark.internal.jobs

import java.nio.file.{Files, Paths}

import scala.util.Try

import org.apache.spark.TaskContext
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions.col

import colstash.spark._

/** What LostExecutorSuite submits to one executor of two cores, which it kills. */
object LosingJob {

  def main(arguments: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    val root = Paths.get(arguments(0))
    def noise = JobFixture.noise(spark, 1000)
    def rowsOf(frame: DataFrame) = frame.collect().toSet
    def executor() =
      spark.sparkContext.parallelize(0 until 1, 1).map(_ => ProcessHandle.current.pid).first()

    spark.job(s"gated://$root", "ended", keep = true)(_.stage("loaded")(noise))
    val loaded = spark.job(s"gated://$root", "ended")(_.stage("loaded")(sys.error("it was saved")))

    val job = Job.open(spark, s"gated://$root", "job")
    val saved = job.stage("saved")(noise)
    job.awaitSaves()
    GatedFiles.fail(root, "noisy")
    val noisy = job.stage("noisy")(noise)
    assert(Try(job.awaitSaves()).isFailure)
    val gate = GatedFiles.hold(root, "saving")
    val saving = job.stage("saving")(saved.repartition(2, col("id")))
    val before = Seq(loaded, saved, saving).map(rowsOf)

    val victim = executor()
    spark.sparkContext.parallelize(0 until 1, 1).foreach { _ =>
      if (TaskContext.get().attemptNumber() == 0) Runtime.getRuntime.halt(1)
    }
    assert(executor() != victim)
    Files.delete(gate)

    assert(Seq(loaded, saved, saving).map(rowsOf) == before)
    assert(Try(noisy.collect()).failed.get.getMessage.contains("was lost before it was saved"))
    job.close()
    assert(rowsOf(spark.loadColumnar(s"$root/job/saving.stage")) == before.last)
    spark.stop()
    println("done")
  }
}
