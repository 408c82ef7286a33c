package colstash.spark.internal.sql

import org.apache.spark.sql.{Column, DataFrame, Dataset, Encoders, SparkSession}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Spark 4 moved the classes that hold a plan. */
private[colstash] object Plans {
  def toFrame(session: SparkSession, plan: LogicalPlan): DataFrame =
    new Dataset(session, plan, Encoders.row(plan.schema))

  def expression(column: Column): Expression = column.expr
}
