package colstash.spark.internal.jobs

import java.util.concurrent.{CountDownLatch, TimeUnit}

import scala.util.control.NonFatal

import org.slf4j.LoggerFactory

import colstash.spark.internal.Failures
import colstash.spark.internal.files.{Directory, JobFiles}
import colstash.spark.internal.jni.HostedClaim

/** Keeps a run's claim on a job's directory alive, from a thread of its own. It owns `claim`. */
private[jobs] final class Claim(claim: HostedClaim, directory: Directory, patienceMillis: Long)
    extends AutoCloseable {
  private val log = LoggerFactory.getLogger(getClass)
  private val beatMillis = patienceMillis / 10
  private val closed = new CountDownLatch(1)
  private var hasWritten = false // guarded by this object's lock

  /** Waits until any other run has shown itself alive, and then throws, or has fallen silent. */
  def take(): Unit = {
    JobFiles.refuseLink(directory)
    if (!tryTake()) {
      log.warn(s"another run has claimed ${directory.path}: waiting to see whether it is alive")
      while (!tryTake()) {
        Thread.sleep(beatMillis / 2)
      }
    }
    val thread = new Thread(() => beat(), s"colstash: claim on ${directory.path}")
    thread.setDaemon(true)
    thread.start()
  }

  /** Throws if another run has taken over. */
  def confirm(): Unit = synchronized(JobFiles.using(directory)(claim.renew))

  def close(): Unit = synchronized {
    if (closed.getCount > 0) {
      closed.countDown()
      val interrupted = Thread.interrupted() // Hadoop's clients would give up at once.
      try
        if (hasWritten) {
          JobFiles.using(directory)(claim.release)
          JobFiles.removeIfEmpty(directory)
        }
      catch { case NonFatal(e) => log.warn(s"cannot give up the claim on ${directory.path}", e) }
      finally {
        claim.close()
        if (interrupted) {
          Thread.currentThread().interrupt()
        }
      }
    }
  }

  private def tryTake(): Boolean = synchronized {
    hasWritten = true
    JobFiles.using(directory)(claim.tryTake)
  }

  private def beat(): Unit = {
    var isLost = false
    while (!isLost && !closed.await(beatMillis, TimeUnit.MILLISECONDS)) {
      try synchronized(if (closed.getCount > 0) confirm())
      catch {
        case NonFatal(failure) =>
          isLost = Failures.code(failure) == Failures.AlreadyExists
          log.warn(s"cannot renew the claim on ${directory.path}: $failure")
      }
    }
  }
}
