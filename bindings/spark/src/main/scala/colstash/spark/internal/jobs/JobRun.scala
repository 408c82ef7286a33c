package colstash.spark.internal.jobs

import java.lang.ref.Cleaner
import java.nio.charset.StandardCharsets.UTF_8

import org.apache.spark.SparkContext
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.{DataFrame, SparkSession}

import colstash.spark.internal.{Failures, Support}
import colstash.spark.internal.files.JobFiles
import colstash.spark.internal.jni.{HostedClaim, HostedJob, NativeResource}

/**
 * One run of a job, for Scala, Java and Python. Whatever takes time is a [[Step]], which each of
 * them waits for in its own way. It must be ended with abandon(), whatever else has happened.
 */
private[colstash] final class JobRun(val session: SparkSession, root: String, val id: String) {
  Support.check()
  JobRun.checkText(id, "the id of a job")
  if (root == null || root.isEmpty) {
    throw Failures.invalid("the directory of a job is empty")
  }

  private[jobs] val context: SparkContext = session.sparkContext

  /** Stands for this run in its stages, which outlive it. */
  private[jobs] val token = new Object
  private[jobs] val board = new Board(id)

  private[jobs] val (files, claim) = {
    val patience = JobRun.patienceMillis(session)
    var files: JobFiles = null
    val native = NativeResource.prepared(new HostedClaim(id, patience)) { claim =>
      files = new JobFiles(session, root, claim.directoryName)
    }
    files -> new Claim(native, files.directory, patience)
  }

  private[jobs] val history = new HostedJob
  JobRun.closeWhenForgotten(this, claim)
  private val ending = new Object

  def directory: String = files.directory.path.toString

  /** Comes before all else. */
  def start(): Step[Unit] = new Step(context, s"start job '$id'")(claim.take())

  /** @param asker the request whose function the caller is in, or null */
  def call(name: String, asker: StageCall): StageCall = new StageCall(this, name, Option(asker))

  /** For a function's fingerprint. */
  def describe(frame: DataFrame): Step[String] =
    new Step(context, "read what a stage's function uses")(PlanSources.describe(frame, token))

  def hasEnded: Boolean = board.hasEnded

  def whyComputed(name: String): Option[String] = board.whyComputed(name)

  def awaitSaves(): Step[Unit] =
    new Step(context, s"wait for job '$id'")(board.awaitSaves(evenReported = true))

  /** Waits for the saves, and throws if one has failed. Otherwise it may remove the checkpoints. */
  def end(succeeded: Boolean, asker: StageCall): Step[Unit] = {
    if (asker != null) {
      throw Failures.invalid(s"the function of stage '${asker.name}' cannot end its own job")
    }
    new Step(context, s"end job '$id'")(ending.synchronized {
      if (board.end()) {
        board.awaitSaves(evenReported = false)
        if (succeeded) {
          removeCheckpoints()
        }
      } else if (succeeded) {
        board.checkRunning()
      }
    })
  }

  /** Cancels what is still running, keeps what has been saved, and frees the job's id. */
  def abandon(): Unit =
    try board.abandon()
    finally {
      history.close()
      claim.close()
    }

  private def removeCheckpoints(): Unit = {
    val stages = files.stages()
    Readers.copySmall(context, stages)
    claim.confirm()
    for (stage <- stages) {
      Readers.discard(stage)
      JobFiles.removeIfEmpty(stage)
    }
  }
}

private[jobs] object JobRun {
  private val PatienceKey = "spark.colstash.job.timeout"
  private val cleaner = Cleaner.create()

  /** Or a job that a notebook never closed would hold its id until Spark stops. */
  private def closeWhenForgotten(run: JobRun, claim: Claim): Unit =
    cleaner.register(run, () => claim.close()): Unit

  /** Half a surrogate pair would be stored as '?', and so mix up two names. */
  def checkText(text: String, what: String): Unit =
    if (text == null || !UTF_8.newEncoder().canEncode(text)) {
      throw Failures.invalid(s"$what is not valid Unicode: $text")
    }

  private def patienceMillis(session: SparkSession): Long = {
    val text = session.conf.get(PatienceKey, "20s")
    scala.util.Try(JavaUtils.timeStringAsSec(text) * 1000).toOption.filter(_ > 0).getOrElse {
      throw Failures.invalid(s"$PatienceKey must be a time from 1s up, such as 20s, not '$text'")
    }
  }
}
