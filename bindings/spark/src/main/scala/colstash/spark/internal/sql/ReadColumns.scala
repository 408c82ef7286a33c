package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec

import colstash.spark.CacheSerializer

/** Spark asks a cached table for rows whenever it may, and only this operator asks for columns. */
private[colstash] object ReadColumns extends Rule[SparkPlan] {

  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case parent: CodegenSupport if readsRows(parent) =>
      parent.mapChildren(child => if (hasColumns(child)) ColumnarToRowExec(child) else child)
  }

  private def readsRows(plan: SparkPlan): Boolean =
    !plan.supportsColumnar && !plan.isInstanceOf[ColumnarToRowTransition]

  private def hasColumns(plan: SparkPlan): Boolean = plan match {
    case stage: TableCacheQueryStageExec => hasColumns(stage.plan)
    case scan: InMemoryTableScanExec =>
      scan.supportsColumnar && scan.relation.cacheBuilder.serializer.isInstanceOf[CacheSerializer]
    case _ => false
  }
}
