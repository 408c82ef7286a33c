package colstash.spark.internal.sql

import org.apache.spark.SparkContext
import org.apache.spark.sql.{DataFrame, SaveMode, SparkSession}
import org.apache.spark.sql.catalyst.expressions.{Alias, Cast}
import org.apache.spark.sql.catalyst.plans.logical.Project
import org.apache.spark.sql.connector.catalog.{SupportsRead, TableCapability}
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.source.CachedQueries

/** A saved dataset as a table, which reads only the fields and rows that a query needs. */
private[internal] final class SavedTable(context: SparkContext, val saved: SavedDataset)
    extends SupportsRead {

  /** The columns, and the fields within them, under their own names. */
  val declared: StructType = SavedTypes.table(saved.schema)

  override val schema: StructType = DistinctNames(declared)

  override def name(): String = s"colstash ${saved.directory.path}"

  override def capabilities(): java.util.Set[TableCapability] =
    java.util.EnumSet.of(TableCapability.BATCH_READ)

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder =
    new SavedScanBuilder(context, saved, schema)
}

private[colstash] object SavedTable {

  def save(frame: DataFrame, path: String): Unit =
    save(frame, Directory(frame.sparkSession, path), SaveMode.Overwrite)

  /** @param mode as SavedDataset.save takes it */
  def save(frame: DataFrame, directory: Directory, mode: SaveMode): Unit = {
    val rows = new SavedRows(frame.schema)
    // The frame's own plan may date from before it, or its source, was cached or uncached.
    val execution = frame.select("*").queryExecution
    // Only within an execution do the session's settings reach the tasks.
    SQLExecution.withNewExecutionId(execution, Some("saveColumnar")) {
      SavedDataset.save(execution.toRdd.mapPartitions(rows.write), rows.field, directory, mode)
    }
    CachedQueries.refresh(directory.path)
  }

  def load(session: SparkSession, path: String): DataFrame =
    Plans.toFrame(session, plan(session.sparkContext, SavedDataset.open(Directory(session, path))))

  /** The dataset's columns, over a relation that Spark can push a query into. */
  def plan(context: SparkContext, saved: SavedDataset): Project = {
    val table = new SavedTable(context, saved)
    val relation = DataSourceV2Relation.create(table, None, None)
    // Undoes DistinctNames. A column that has to be cast is read whole.
    val columns = relation.output.zip(table.declared).map { case (read, column) =>
      val value = if (read.dataType == column.dataType) read else Cast(read, column.dataType)
      if (value == read && read.name == column.name) read
      else Alias(value, column.name)(explicitMetadata = Some(read.metadata))
    }
    Project(columns, relation)
  }
}
