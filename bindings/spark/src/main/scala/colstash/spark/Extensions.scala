package colstash.spark

import org.apache.spark.sql.{SparkSessionExtensions, SparkSessionExtensionsProvider}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.TableCacheQueryStageExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec

/** For `spark.sql.extensions`: lets generated code read a cached table's columns directly. */
final class Extensions extends SparkSessionExtensionsProvider {
  override def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectColumnar { _ =>
      new ColumnarRule {
        override def postColumnarTransitions: Rule[SparkPlan] = ReadColumns
      }
    }
}

/** Spark asks a cached table for rows whenever it may, and only this operator asks for columns. */
private object ReadColumns extends Rule[SparkPlan] {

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
