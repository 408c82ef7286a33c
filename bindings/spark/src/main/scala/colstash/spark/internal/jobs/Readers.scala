package colstash.spark.internal.jobs

import java.lang.ref.{Cleaner, WeakReference}
import java.util.concurrent.ConcurrentHashMap

import scala.util.control.NonFatal

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerApplicationEnd}
import org.apache.spark.sql.types.StructType
import org.slf4j.LoggerFactory

import colstash.spark.internal.files.{Directory, JobFiles}
import colstash.spark.internal.jni.HostedJob

/**
 * The stages in this JVM that fall back on a checkpoint's files, whichever run returned them. The
 * files outlast their checkpoint until no such stage can be reached, or its application ends.
 */
private[jobs] object Readers {

  /** So that a small job leaves nothing behind, with little of the driver's heap. */
  private val MostCopiedBytes = 16L << 20

  private val log = LoggerFactory.getLogger(getClass)
  private val cleaner = Cleaner.create()
  private val leases = ConcurrentHashMap.newKeySet[Lease]()
  private val watched = ConcurrentHashMap.newKeySet[SparkContext]()
  private val locks = Vector.fill(64)(new Object)

  private final class Lease(
      val context: SparkContext,
      val job: Directory,
      val checkpoint: Checkpoint,
      val schema: StructType,
      val relation: WeakReference[StageRelation],
      val rdd: WeakReference[StageRDD]) {
    val files: Set[String] = checkpoint.files
    def directory: Directory = checkpoint.saved.directory
  }

  def add(stage: StageRelation, checkpoint: Checkpoint, job: Directory): Unit = {
    val context = stage.rdd.context
    val (relation, rdd) = (new WeakReference(stage), new WeakReference(stage.rdd))
    val lease = new Lease(context, job, checkpoint, stage.schema, relation, rdd)
    leases.add(lease)
    cleaner.register(stage.rdd, () => release(lease))
    if (watched.add(context)) {
      context.addSparkListener(new SparkListener {
        override def onApplicationEnd(end: SparkListenerApplicationEnd): Unit = {
          watched.remove(context)
          where(_.context eq context).foreach(release)
        }
      })
    }
  }

  /** For when a new result takes their place. They go on from their files. */
  def uncache(directory: Directory): Unit =
    for (lease <- of(directory); stage <- Option(lease.relation.get) if !lease.context.isStopped) {
      stage.frame.unpersist()
    }

  /** Frees the smallest of these stages of their files. One that cannot be copied keeps them. */
  def copySmall(context: SparkContext, stages: Seq[Directory]): Unit = if (!context.isStopped) {
    val alike = stages.flatMap(of(_).filter(_.context eq context).groupBy(_.files).values)
    var room = MostCopiedBytes
    for (group <- alike.sortBy(_.head.checkpoint.saved.bytes) if group.head.files.nonEmpty) {
      room -= group.head.checkpoint.saved.bytes
      if (room >= 0) {
        bestEffort(group.head.directory) {
          val copies = Origins.copies(context, group.head.checkpoint.saved, group.head.schema)
          group.flatMap(lease => Option(lease.rdd.get)).foreach(_.readFrom(copies))
          group.foreach(leases.remove)
        }
      }
    }
  }

  /** Removes a stage's checkpoint, and those of its files that nobody here reads. */
  def discard(directory: Directory): Unit = lockOf(directory).synchronized {
    JobFiles.using(directory)(HostedJob.discardCheckpoint(_, of(directory).flatMap(_.files).toSet))
  }

  private def release(lease: Lease): Unit = lockOf(lease.directory).synchronized {
    if (leases.remove(lease) && !of(lease.directory).exists(_.files == lease.files)) {
      bestEffort(lease.directory) {
        JobFiles.using(lease.directory)(HostedJob.releaseCheckpoint(_, lease.files))
        JobFiles.removeIfEmpty(lease.directory)
        JobFiles.removeIfEmpty(lease.job)
      }
    }
  }

  private def of(directory: Directory): Seq[Lease] = where(_.directory.path == directory.path)

  private def where(wanted: Lease => Boolean): Seq[Lease] =
    leases.toArray(Array.empty[Lease]).toSeq.filter(wanted)

  private def lockOf(directory: Directory): Object =
    locks(Math.floorMod(directory.path.hashCode, locks.length))

  private def bestEffort(directory: Directory)(body: => Unit): Unit =
    try body
    catch { case NonFatal(failure) => log.warn(s"files stay in ${directory.path}: $failure") }
}
