package colstash.spark.internal.sql

import org.apache.spark.SparkContext
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.catalyst.expressions.{Alias, Cast}
import org.apache.spark.sql.catalyst.plans.logical.Project
import org.apache.spark.sql.connector.catalog.{SupportsRead, TableCapability}
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Field
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.storage.Hosting

/** A saved dataset as a table, which reads only the fields and rows that a query needs. */
private final class SavedTable(context: SparkContext, saved: SavedDataset) extends SupportsRead {

  /** The columns, and the fields within them, under their own names. */
  val declared: StructType = StructType(saved.schema.children.map(SavedTypes.column))

  override val schema: StructType = DistinctNames(declared)

  override def name(): String = s"colstash ${saved.directory.path}"

  override def capabilities(): java.util.Set[TableCapability] =
    java.util.EnumSet.of(TableCapability.BATCH_READ)

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder =
    new SavedScanBuilder(context, saved, schema)
}

private[colstash] object SavedTable {

  def save(frame: DataFrame, path: String): Unit = {
    val names = frame.schema.fieldNames.toSeq
    for (repeated <- names.diff(names.distinct).headOption) {
      throw new ColstashException(s"several columns are named '$repeated': rename them to save")
    }
    val table = Table.named(frame.schema.map(column => column.name -> column.dataType))
    val schema = Field.table(frame.schema.map(SavedTypes.field))
    // The frame's own plan may date from before it, or its source, was cached or uncached.
    val execution = frame.select("*").queryExecution
    // Only within an execution do the session's settings reach the tasks.
    SQLExecution.withNewExecutionId(execution, Some("saveColumnar")) {
      val blocks = execution.toRdd.mapPartitions { rows =>
        table.write(rows, Hosting.LargestBlock).map(_.finish())
      }
      SavedDataset.save(blocks, schema, Directory(frame.sparkSession, path))
    }
  }

  def load(session: SparkSession, path: String): DataFrame = {
    val table = new SavedTable(session.sparkContext, SavedDataset.open(Directory(session, path)))
    val relation = DataSourceV2Relation.create(table, None, None)
    // Undoes DistinctNames. A column that has to be cast is read whole.
    val columns = relation.output.zip(table.declared).map { case (read, column) =>
      val value = if (read.dataType == column.dataType) read else Cast(read, column.dataType)
      if (value == read && read.name == column.name) read
      else Alias(value, column.name)(explicitMetadata = Some(read.metadata))
    }
    Plans.toFrame(session, Project(columns, relation))
  }
}
