package colstash.spark.internal.source

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression
import org.apache.spark.sql.catalyst.optimizer.PushPredicateThroughNonJoin
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown

/**
 * Gives a DatasetRelation the scan that `loadColumnar` has, which prunes nested fields, takes
 * Catalyst's filters and reports its rows. It runs after the cache is consulted.
 */
private[source] object PlanScans extends Rule[LogicalPlan] {

  /** Unlike an extension, this needs no setting. */
  def install(session: SparkSession): Unit = synchronized {
    val methods = session.sessionState.experimentalMethods
    if (!methods.extraOptimizations.contains(this)) {
      methods.extraOptimizations :+= this
    }
  }

  override def apply(plan: LogicalPlan): LogicalPlan = {
    val replaced = plan.transformDown {
      // Spark pushes only a filter that is directly over a relation.
      case filter @ Filter(_, Scanned(read)) =>
        PushPredicateThroughNonJoin(filter.withNewChildren(Seq(read)))
      case Scanned(read) => read
    }
    val pushed = if (replaced eq plan) plan else V2ScanRelationPushDown(replaced)
    // Those of runtime filters are made from the plan, after the others were optimized.
    pushed.transformAllExpressions { case subquery: SubqueryExpression =>
      val inner = apply(subquery.plan)
      if (inner eq subquery.plan) subquery else subquery.withNewPlan(inner)
    }
  }

  private object Scanned {
    def unapply(leaf: LogicalRelation): Option[LogicalPlan] = Some(leaf.relation).collect {
      case dataset: DatasetRelation => dataset.read(leaf.catalogTable.nonEmpty, leaf.output)
    }
  }
}
