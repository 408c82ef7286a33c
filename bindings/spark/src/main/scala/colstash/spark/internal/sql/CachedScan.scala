package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{FilterExec, ProjectExec}
import org.apache.spark.sql.execution.adaptive.{LogicalQueryStage, TableCacheQueryStageExec}
import org.apache.spark.sql.execution.columnar.{InMemoryRelation, InMemoryTableScanExec}

import colstash.spark.CacheSerializer

/** Some rows and columns of a table that colstash has cached, which a running query has yet to read. */
private[sql] final class CachedScan private (
    stage: LogicalQueryStage,
    columns: Seq[NamedExpression],
    filters: Seq[Expression],
    table: InMemoryRelation) {
  import CachedScan._

  /** Spark's guess, which goes by the columns' types and takes no account of filters. */
  def estimatedBytes: BigInt = stage.logicalPlan.stats.sizeInBytes

  /** Whether the rows, as a shuffle would count them, are known to take `limit` bytes or fewer. */
  def fitsIn(limit: Long): Boolean = stage.physicalPlan.getTagValue(Fits).getOrElse {
    val fits = couldFit(limit) && measure(limit)
    stage.physicalPlan.setTagValue(Fits, fits) // The query is planned again after every stage.
    fits
  }

  private def couldFit(limit: Long): Boolean = {
    val dropsRows = filters.exists(!_.isInstanceOf[IsNotNull])
    val leastRowBytes = java.lang.Long.BYTES * (1 + columns.length)
    limit > 0 && (dropsRows || table.stats.rowCount.exists(_ * leastRowBytes <= limit))
  }

  /** Reads one wave of tasks first, and gives up if that is far over its share of the limit. */
  private def measure(limit: Long): Boolean = {
    // The scan applies a test of one column to the encoded data, or else only keeps more rows.
    val comparisons = filters.filter(_.references.size > 1)
    val used = AttributeSet(columns ++ comparisons)
    val scan = InMemoryTableScanExec(table.output.filter(used.contains), filters, table)
    val filtered = comparisons.reduceOption(And).map(FilterExec(_, scan)).getOrElse(scan)
    val rows = ProjectExec(columns, filtered).execute()
    def bytesOf(partitions: Seq[Int], most: Long): Long =
      if (partitions.isEmpty) 0 else rows.context.runJob(rows, bytesUpTo(most), partitions).sum

    val count = rows.getNumPartitions
    val stride = Math.ceil(count.toDouble / rows.context.defaultParallelism).toInt
    val (wave, rest) = (0 until count).partition(_ % stride == 0)
    val share = (limit * (2.0 * wave.length / count).min(1)).toLong
    val first = bytesOf(wave, share)
    first <= share && first + bytesOf(rest, limit - first) <= limit
  }
}

private[sql] object CachedScan {
  private val Fits = TreeNodeTag[Boolean]("colstash.fits")

  /** Filters that could cost much, fail or have effects are left out, which only adds rows. */
  def apply(plan: LogicalPlan): Option[CachedScan] = plan match {
    case stage @ LogicalQueryStage(PhysicalOperation(columns, filters, table: InMemoryRelation), _)
        if isUnread(stage) && isLoaded(table) && columns.forall(isPlain) =>
      Some(new CachedScan(stage, columns, filters.filter(isPlain), table))
    case _ => None
  }

  /** Whether colstash keeps the table, and has been given all of it. */
  def isLoaded(table: InMemoryRelation): Boolean =
    table.cacheBuilder.serializer.isInstanceOf[CacheSerializer] &&
      table.cacheBuilder.isCachedColumnBuffersLoaded

  private def isUnread(stage: LogicalQueryStage): Boolean =
    stage.physicalPlan.collectLeaves().forall(_.isInstanceOf[TableCacheQueryStageExec])

  private def isPlain(expression: Expression): Boolean = expression match {
    case _: Attribute | _: Literal | _: Alias | _: GetStructField | _: And | _: Or | _: Not |
        _: IsNull | _: IsNotNull | _: BinaryComparison | _: In | _: InSet | _: StringPredicate |
        Like(_, _: Literal, _) =>
      expression.children.forall(isPlain)
    case _ => false
  }

  /** Counts a partition's bytes, and stops once they are over `most`. */
  private def bytesUpTo(most: Long): Iterator[InternalRow] => Long = { rows =>
    var bytes = 0L
    while (bytes <= most && rows.hasNext) {
      bytes += rows.next().asInstanceOf[UnsafeRow].getSizeInBytes
    }
    bytes
  }
}
