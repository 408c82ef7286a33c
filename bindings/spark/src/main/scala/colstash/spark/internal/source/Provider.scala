package colstash.spark.internal.source

import org.apache.spark.sql.{DataFrame, SaveMode, SQLContext}
import org.apache.spark.sql.sources._
import org.apache.spark.sql.types.{DataType, StructType}

import colstash.spark.internal.Support
import colstash.spark.internal.sql.SavedTypes

/**
 * The format `colstash`. It uses Spark's first API for sources, since only that has every save mode
 * and works for the tables of Spark 3.5. [[PlanScans]] gives its queries the scans of the second.
 *
 * Spark makes one whenever it looks for any format, so making one must never fail.
 */
private[colstash] final class Provider
    extends DataSourceRegister
    with RelationProvider
    with SchemaRelationProvider
    with CreatableRelationProvider
    with TypeSupport
    with DirectQueries
    with NoStreams {

  override def shortName(): String = Options.Format

  override def supportsDataType(dataType: DataType): Boolean = true

  override def createRelation(context: SQLContext, options: Map[String, String]): BaseRelation = {
    Support.check()
    val session = context.sparkSession
    val location = Options.location(session, options).getOrElse {
      Options.at(session, queriedPath(session).getOrElse(throw Options.noPath), options)
    }
    DatasetRelation(context, location, location.schema())
  }

  override def createRelation(
      context: SQLContext,
      options: Map[String, String],
      schema: StructType): BaseRelation = {
    Support.check()
    val isNewTable = NewTable.checked(context).nonEmpty
    Options.location(context.sparkSession, options) match {
      case Some(location) =>
        val relation = DatasetRelation(context, location, schema)
        if (isNewTable) relation.read(isTable = true): Unit
        relation
      case None if isNewTable => new Provider.Unplaced(context, SavedTypes.nullable(schema))
      case None => throw Options.noPath
    }
  }

  override def createRelation(
      context: SQLContext,
      mode: SaveMode,
      options: Map[String, String],
      rows: DataFrame): BaseRelation = {
    Support.check()
    NewTable.checked(context): Unit
    val location = Options.location(context.sparkSession, options).getOrElse(throw Options.noPath)
    Writes.run(rows, location, mode)
    DatasetRelation(context, location, rows.schema)
  }
}

private object Provider {

  /** A managed table that is being created. Spark chooses its directory afterwards. */
  private final class Unplaced(val sqlContext: SQLContext, val schema: StructType)
      extends BaseRelation
}

/** Spark 4 has this method in CreatableRelationProvider, and Spark 3.5 lacks it. */
private[source] trait TypeSupport {
  def supportsDataType(dataType: DataType): Boolean
}
