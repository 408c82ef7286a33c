package colstash.spark

import java.util.{List => JavaList}
import java.util.function.Supplier

import org.apache.spark.sql.{DataFrame, Dataset, SparkSession}

import colstash.spark.internal.Using
import colstash.spark.internal.jobs.{JobRun, StageCall}

/**
 * Keeps a checkpoint of each of its stages, so that a run that fails can be resumed by another
 * application. Scala gets one from `spark.job`, and Java from [[Job.open]]. Any number of threads
 * may use it at once. Ending it in any way but `succeed` keeps the checkpoints, and the DataFrames
 * that it returned stay readable either way.
 */
final class Job private (run: JobRun) extends AutoCloseable {
  private val inside = new ThreadLocal[StageCall]

  /** What tells it from other jobs, and stays the same from one run to the next. */
  def id: String = run.id

  /** Where its checkpoints are. */
  def directory: String = run.directory

  /**
   * Loads the stage, if it has a finished checkpoint that is neither stale nor damaged. Otherwise
   * it evaluates `compute`, returns as soon as the rows are cached, and saves them in the
   * background. Asking for a stage again gives the same DataFrame, unless that has become stale.
   *
   * @param version stands for the stage's code, so change it when that changes
   * @param inputs the paths and Datasets that it depends on. Unless they are named, those are the
   *   stages that have returned before it, and the files that its DataFrame scans
   */
  def stage(name: String, version: String = "", inputs: Seq[Any] = null)(
      compute: => Dataset[_]): DataFrame = {
    val asker = inside.get
    Using.resource(run.call(name, asker)) { call =>
      Option(call.find(version, Map.empty, Option(inputs)).await()).getOrElse {
        inside.set(call)
        val result =
          try compute
          finally inside.set(asker)
        call.compute(result).await()
      }
    }
  }

  /** For Java. */
  def stage(name: String, compute: Supplier[_ <: Dataset[_]]): DataFrame = stage(name, "", compute)

  /** For Java, with a version. */
  def stage(name: String, version: String, compute: Supplier[_ <: Dataset[_]]): DataFrame =
    stage(name, version, null: Seq[Any])(compute.get())

  /** For Java, with a version and inputs. */
  def stage(
      name: String,
      version: String,
      inputs: JavaList[_],
      compute: Supplier[_ <: Dataset[_]]): DataFrame =
    stage(name, version, inputs.toArray.toSeq: Seq[Any])(compute.get())

  /**
   * Why the stage's function was called, such as "stage 'days' has changed"; or nothing, if the
   * stage was loaded. It is known before the function starts.
   */
  def whyComputed(name: String): Option[String] = run.whyComputed(name)

  /** Returns once all that was staged is durable. Throws if something could not be saved. */
  def awaitSaves(): Unit = run.awaitSaves().await()

  /**
   * Ends the job and removes its checkpoints. If a save has failed and `awaitSaves` has not said
   * so, it throws that instead, and keeps them.
   */
  def succeed(): Unit = end(succeeded = true)

  /**
   * Ends the job once all that was staged is saved, and keeps its checkpoints. Throws if a save has
   * failed and `awaitSaves` has not said so. An interrupt cancels the saves. It does nothing if the
   * job has ended.
   */
  def close(): Unit = end(succeeded = false)

  private[spark] def hasEnded: Boolean = run.hasEnded

  private def end(succeeded: Boolean): Unit = {
    val step = run.end(succeeded, inside.get)
    try step.await()
    finally run.abandon()
  }
}

object Job {

  /**
   * Begins a run, which must be closed. Throws if another run with this id is alive.
   *
   * @param directory holds a directory for each id, on any of Hadoop's file systems
   */
  def open(session: SparkSession, directory: String, id: String): Job = {
    val run = new JobRun(session, directory, id)
    try run.start().await()
    catch {
      case failure: Throwable =>
        run.abandon()
        throw failure
    }
    new Job(run)
  }
}
