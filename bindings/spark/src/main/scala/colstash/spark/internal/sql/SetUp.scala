package colstash.spark.internal.sql

import java.lang.ref.WeakReference
import java.util.concurrent.atomic.AtomicBoolean

import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.slf4j.LoggerFactory

import colstash.spark.{CacheSerializer, Extensions}

/** Warns of a set-up that has only one of the cache serializer and the extensions. */
private[colstash] object SetUp {
  private val logger = LoggerFactory.getLogger(getClass)
  private val SerializerKey = "spark.sql.cache.serializer"
  private val Advice = "Start Spark with spark.plugins=colstash.spark.Plugin"

  /** The latest context that has the extensions, or was told that it lacks them. */
  @volatile private var settled = new WeakReference[SparkContext](null)

  /** A rule that changes no plan, and warns once if a table is in another cache. */
  def expectSerializer(session: SparkSession): ColumnarRule = {
    settled = new WeakReference(session.sparkContext)
    val warned = new AtomicBoolean
    new ColumnarRule {
      override val preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
        override def apply(plan: SparkPlan): SparkPlan = {
          if (!warned.get && plan.exists(readsOtherCache) && !warned.getAndSet(true)) {
            logger.warn(
              s"This table is not cached by colstash, because ${cause(session)}. $Advice.")
          }
          plan
        }
      }
    }
  }

  /** For when a table is cached, and so has been planned. */
  def expectExtensions(context: SparkContext): Unit =
    if (settled.get ne context) {
      settled = new WeakReference(context)
      logger.warn(
        "colstash's cache is read by rows, which is slower, because spark.sql.extensions lacks " +
          s"${classOf[Extensions].getName}. $Advice.")
    }

  private def readsOtherCache(plan: SparkPlan): Boolean = plan match {
    case stage: TableCacheQueryStageExec => readsOtherCache(stage.plan)
    case scan: InMemoryTableScanExec =>
      !scan.relation.cacheBuilder.serializer.isInstanceOf[CacheSerializer]
    case _ => false
  }

  private def cause(session: SparkSession): String = {
    val ours = classOf[CacheSerializer].getName
    if (session.conf.get(SerializerKey) != ours) s"$SerializerKey is not $ours"
    else s"Spark reads $SerializerKey once for each JVM, and an earlier session had another"
  }
}
