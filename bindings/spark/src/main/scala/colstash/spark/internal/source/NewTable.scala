package colstash.spark.internal.source

import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.command._

/** Spark does not tell a relation's provider how its table is declared, so this asks the command. */
private[source] object NewTable {

  /**
   * The table that this thread is creating, if any. It must have no partitions: Spark would accept
   * an overwrite of some, and ask for an overwrite of all.
   */
  def checked(context: SQLContext): Option[CatalogTable] = {
    val running = Option(context.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
      .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
    val table = running.flatMap(_.logical.collectFirst {
      case create: CreateDataSourceTableCommand => create.table
      case create: CreateDataSourceTableAsSelectCommand => create.table
    })
    if (table.exists(found => found.partitionColumnNames.nonEmpty || found.bucketSpec.nonEmpty)) {
      throw Options.noLayout
    }
    table
  }
}
