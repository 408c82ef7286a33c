package colstash.spark.internal.source

import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.command._
import org.apache.spark.sql.execution.datasources.InsertIntoDataSourceCommand

/** Spark does not tell a relation's provider how its table is declared, so this asks the command. */
private[source] object NewTable {

  /**
   * The table that this thread is creating, if any. It must have no partitions: Spark would accept
   * an overwrite of some, and ask for an overwrite of all.
   */
  def checked(context: SQLContext): Option[CatalogTable] = {
    val table = running(context).flatMap(_.collectFirst {
      case create: CreateDataSourceTableCommand => create.table
      case create: CreateDataSourceTableAsSelectCommand => create.table
    })
    table.foreach(checkLayout)
    table
  }

  /** `CREATE TABLE LIKE` copies another table's partitions, and asks no provider. */
  def checkInsert(context: SQLContext): Unit =
    running(context).foreach(_.foreach {
      case insert: InsertIntoDataSourceCommand =>
        insert.logicalRelation.catalogTable.foreach(checkLayout)
      case _ =>
    })

  private def running(context: SQLContext): Option[LogicalPlan] =
    Option(context.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))
      .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
      .map(_.logical)

  private def checkLayout(table: CatalogTable): Unit =
    if (table.partitionColumnNames.nonEmpty || table.bucketSpec.nonEmpty) {
      throw Options.noLayout
    }
}
