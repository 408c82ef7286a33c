package colstash.spark.internal.jobs

import java.util.UUID

import org.apache.spark.SparkContext

/**
 * Work on a thread of its own, so that it can be cancelled together with its Spark jobs. The thread
 * has a copy of its maker's local properties, such as the job group and the scheduler pool.
 */
private[colstash] final class Step[Result](context: SparkContext, title: String)(work: => Result) {
  private val tag = s"colstash-${UUID.randomUUID()}"
  @volatile private var outcome: Either[Throwable, Result] = _

  private val thread = new Thread(() => run(), s"colstash: $title")
  thread.setDaemon(true)
  thread.start()

  def isDone: Boolean = !thread.isAlive

  /** Waits, and throws what the work threw. If this is interrupted, the work goes on. */
  def join(): Result = {
    thread.join()
    outcome.fold(throw _, identity)
  }

  /** The same, but an interrupt cancels the work. */
  def await(): Result =
    try join()
    finally cancel()

  /** Returns once the work has stopped, whatever interrupts the caller. */
  def cancel(): Unit = if (!isDone) {
    var interrupted = false
    thread.interrupt()
    while (!isDone) {
      try thread.join(100)
      catch { case _: InterruptedException => interrupted = true }
      // Again and again, since a library may swallow the interrupt and start another job.
      if (!context.isStopped) {
        context.cancelJobsWithTag(tag)
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt()
    }
  }

  private def run(): Unit = outcome =
    try {
      context.addJobTag(tag)
      context.setJobDescription(title)
      Right(work)
    } catch { case failure: Throwable => Left(failure) }
}
