package colstash.spark.internal.sql

import org.apache.spark.sql.{classic, Column, DataFrame, Encoders, SparkSession}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Spark 4 moved the classes that hold a plan. */
private[colstash] object Plans {
  def toFrame(session: SparkSession, plan: LogicalPlan): DataFrame =
    new classic.Dataset(session.asInstanceOf[classic.SparkSession], plan, Encoders.row(plan.schema))

  def expression(column: Column): Expression = classic.ColumnConversions.expression(column)
}
