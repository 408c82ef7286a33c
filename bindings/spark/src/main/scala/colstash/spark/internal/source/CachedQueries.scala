package colstash.spark.internal.source

import java.lang.ref.WeakReference
import java.util.WeakHashMap

import scala.util.Try
import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.slf4j.LoggerFactory

import colstash.spark.internal.Converters._
import colstash.spark.internal.sql.Plans

/**
 * Keeps what is cached of a dataset from outliving a write to it. Spark finds cached queries only
 * by a relation that they hold, so this remembers the relations that are in use.
 */
private[colstash] object CachedQueries {

  // A Location is its own identity, and only its relation refers to it.
  private val relations = new WeakHashMap[Location, WeakReference[DatasetRelation]]

  private[source] def watch(relation: DatasetRelation): Unit = synchronized {
    relations.put(relation.location, new WeakReference(relation)): Unit
  }

  /** The queries stay cached, and are computed again when they are next used. */
  def refresh(path: Path): Unit = {
    val live = synchronized(relations.values.asScala.toVector).flatMap(held => Option(held.get))
    live
      .filter(each => each.location.path == path && !each.sqlContext.sparkContext.isStopped)
      .distinct
      .foreach(refresh)
  }

  private def refresh(relation: DatasetRelation): Unit = {
    val plan = LogicalRelation(relation)
    val session = Plans.toFrame(relation.sqlContext.sparkSession, plan).queryExecution.sparkSession
    val cache = session.sharedState.cacheManager
    // Spark drops the old entries before it plans the new, so a failure leaves none that is stale.
    try
      if (cache.isEmpty) ()
      else if (Try(relation.read(isTable = true)).isSuccess) cache.recacheByPlan(session, plan)
      else cache.uncacheQuery(session, plan, cascade = true, blocking = false)
    catch {
      case NonFatal(cause) =>
        LoggerFactory.getLogger(getClass).warn(s"queries of $relation are no longer cached", cause)
    }
  }
}
