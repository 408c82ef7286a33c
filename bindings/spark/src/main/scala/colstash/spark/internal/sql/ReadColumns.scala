package colstash.spark.internal.sql

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.vectorized.ColumnarBatch

import colstash.spark.CacheSerializer

/** Spark asks a cached table for rows whenever it may, and only this operator asks for columns. */
private[colstash] object ReadColumns extends Rule[SparkPlan] {

  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case parent: CodegenSupport if readsRows(parent) =>
      parent.mapChildren {
        case child if !hasColumns(child) => child
        case child if child.supportsColumnar => ColumnarToRowExec(child)
        case child => ColumnarToRowExec(SelectedColumnsExec(child))
      }
  }

  private def readsRows(plan: SparkPlan): Boolean =
    !plan.supportsColumnar && !plan.isInstanceOf[ColumnarToRowTransition]

  private[sql] def hasColumns(plan: SparkPlan): Boolean = plan match {
    case stage: TableCacheQueryStageExec => hasColumns(stage.plan)
    case wide: WideScanExec => wide.supportsColumnar
    case scan: InMemoryTableScanExec =>
      val serializer = scan.relation.cacheBuilder.serializer
      serializer.isInstanceOf[CacheSerializer] && conf.cacheVectorizedReaderEnabled &&
      serializer.supportsColumnarOutput(scan.schema) &&
      !WholeStageCodegenExec.isTooManyFields(conf, scan.schema)
    case _ => false
  }
}

/**
 * The vectors of a scan that says it has none. Spark judges by the width and the types of the whole
 * table, but only the columns that are read matter.
 */
private[sql] final case class SelectedColumnsExec(child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def supportsColumnar: Boolean = true

  override protected def doExecute(): RDD[InternalRow] = child.execute()
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = child.executeColumnar()

  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan =
    copy(child = newChild)
}
