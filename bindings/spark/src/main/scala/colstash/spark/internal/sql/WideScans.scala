package colstash.spark.internal.sql

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSeq, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.QueryPlan
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{
  CollectMetricsExec,
  LeafExecNode,
  SparkPlan,
  WholeStageCodegenExec
}
import org.apache.spark.sql.execution.columnar.{InMemoryRelation, InMemoryTableScanExec}
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * With a table of hundreds of columns, adaptive execution can spend longer on the scan's operator
 * than on its rows: after each stage it prints the whole cached plan, and it compares scans in time
 * that grows with the square of the width. This rule gives it an operator that knows only the
 * columns that are read. Plans with joins keep Spark's, whose stage lets them be planned again.
 */
private[colstash] object WideScans extends Rule[SparkPlan] {

  override def apply(plan: SparkPlan): SparkPlan =
    if (plan.exists(_.isInstanceOf[BaseJoinExec])) plan
    else {
      plan.transformUp {
        case scan: InMemoryTableScanExec if isWideAndLoaded(scan.relation) =>
          WideScanExec(scan.attributes, scan.predicates, scan.relation)
      }
    }

  private def isWideAndLoaded(table: InMemoryRelation): Boolean =
    CachedScan.isLoaded(table) && WholeStageCodegenExec.isTooManyFields(conf, table.schema) &&
      // Spark finds a cached plan's observations only through its own operator.
      CollectMetricsExec.collect(table.cachedPlan).isEmpty
}

private[sql] final case class WideScanExec(
    output: Seq[Attribute],
    predicates: Seq[Expression],
    @transient table: InMemoryRelation)
    extends LeafExecNode {
  @transient private lazy val scan = InMemoryTableScanExec(output, predicates, table)

  override def nodeName: String = scan.nodeName
  override protected def stringArgs: Iterator[Any] = Iterator(output, predicates)
  override lazy val metrics: Map[String, SQLMetric] = scan.metrics
  override lazy val outputPartitioning: Partitioning = scan.outputPartitioning
  override lazy val outputOrdering: Seq[SortOrder] = scan.outputOrdering
  override def supportsRowBased: Boolean = true
  override lazy val supportsColumnar: Boolean = ReadColumns.hasColumns(scan)

  override protected def doExecute(): RDD[InternalRow] = scan.execute()
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = scan.executeColumnar()

  // A column becomes its position in the table, and the table its cache alone.
  override protected def doCanonicalize(): SparkPlan = {
    val columns: AttributeSeq = table.output
    WideScanExec(
      output.map(QueryPlan.normalizeExpressions(_, columns)),
      QueryPlan.normalizePredicates(predicates, columns),
      table.copy(output = Nil, outputOrdering = Nil))
  }
}
