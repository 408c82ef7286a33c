package colstash.spark.internal.sql

import org.apache.spark.sql.{classic, DataFrame, Encoders, SparkSession}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Spark 4 moved the classes that hold a plan. */
private[colstash] object Plans {
  def toFrame(session: SparkSession, plan: LogicalPlan): DataFrame =
    new classic.Dataset(session.asInstanceOf[classic.SparkSession], plan, Encoders.row(plan.schema))
}
