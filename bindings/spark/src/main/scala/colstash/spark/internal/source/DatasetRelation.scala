package colstash.spark.internal.source

import org.apache.hadoop.fs.Path
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row, SaveMode, SQLContext}
import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Cast, NamedExpression}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan, Project}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.sources.{BaseRelation, InsertableRelation, PrunedScan}
import org.apache.spark.sql.types.{DataType, StructType}

import colstash.spark.ColstashException
import colstash.spark.internal.files.SavedDataset
import colstash.spark.internal.sql.{Plans, SavedScan, SavedTable, SavedTypes}

/**
 * Some columns of whatever dataset a directory holds when a query is planned. Spark's cache takes
 * relations that are equal for the same rows.
 */
private[source] final class DatasetRelation private (
    val sqlContext: SQLContext,
    val location: Location,
    val schema: StructType)
    extends BaseRelation
    with PrunedScan
    with InsertableRelation {

  private def session = sqlContext.sparkSession

  override def sizeInBytes: Long = Snapshots(location).fold(0L)(SavedScan.size(_, schema))

  override def insert(rows: DataFrame, overwrite: Boolean): Unit = {
    NewTable.checkInsert(sqlContext)
    // By position, and with what the table declares of each column.
    val source = rows.queryExecution.analyzed
    val columns = source.output.zip(schema).map { case (value, column) =>
      Alias(value, column.name)(explicitMetadata = Some(column.metadata))
    }
    val mode = if (overwrite) SaveMode.Overwrite else SaveMode.Append
    Writes.run(Plans.toFrame(rows.sparkSession, Project(columns, source)), location, mode)
  }

  override def needConversion: Boolean = false

  /** For a session that lacks PlanScans, as one that reads another's global view may. */
  override def buildScan(columns: Array[String]): RDD[Row] = {
    val plan = read(isTable = false, DataTypeUtils.toAttributes(StructType(columns.map(schema(_)))))
    Plans.toFrame(session, plan).queryExecution.toRdd.asInstanceOf[RDD[Row]]
  }

  /**
   * A plan with this `output`. Throws if the dataset lacks any of it.
   *
   * @param isTable whether it is in a catalog, and so is empty until something is inserted
   */
  def read(
      isTable: Boolean,
      output: Seq[Attribute] = DataTypeUtils.toAttributes(schema)): LogicalPlan =
    Snapshots(location) match {
      case None if isTable =>
        SavedDataset.checkTarget(location.directory())
        LocalRelation(output)
      case found =>
        val saved = found.getOrElse(SavedDataset.open(location.directory()))
        val whole = SavedTable.plan(session.sparkContext, saved)
        Project(output.map(take(_, whole.projectList)), whole.child)
    }

  private def take(wanted: Attribute, stored: Seq[NamedExpression]): NamedExpression = {
    def refuse(problem: String) = new ColstashException(
      s"column '${wanted.name}' of ${location.path} $problem. If the dataset was replaced, load " +
        "it again or create its table again; to convert a column, load it and then cast it")
    val sameName = session.sessionState.conf.resolver
    val column = stored
      .find(_.name == wanted.name)
      .orElse(stored.find(column => sameName(column.name, wanted.name)))
      .getOrElse(throw refuse(s"is not among ${stored.map(_.name).mkString("(", ", ", ")")}"))
    if (!isSame(column.dataType, wanted.dataType)) {
      throw refuse(s"is ${column.dataType.sql}, not ${wanted.dataType.sql}")
    }
    val value = column match {
      case alias: Alias => alias.child
      case plain => plain
    }
    // The cast only renames fields.
    val typed =
      if (DataType.equalsIgnoreNullability(value.dataType, wanted.dataType)) value
      else Cast(value, wanted.dataType, Some(session.sessionState.conf.sessionLocalTimeZone))
    Alias(typed, wanted.name)(wanted.exprId, wanted.qualifier, Some(wanted.metadata))
  }

  private def isSame(stored: DataType, wanted: DataType): Boolean = {
    val first = CharVarcharUtils.replaceCharVarcharWithString(stored)
    val second = CharVarcharUtils.replaceCharVarcharWithString(wanted)
    DataType.equalsStructurally(first, second, ignoreNullability = true) &&
    DataType.equalsStructurallyByName(first, second, session.sessionState.conf.resolver)
  }

  override def equals(other: Any): Boolean = other match {
    case that: DatasetRelation => location.path == that.location.path && schema == that.schema
    case _ => false
  }

  override def hashCode: Int = location.path.hashCode

  override def toString: String = s"colstash ${location.path}"
}

private[internal] object DatasetRelation {

  /** The directory that a leaf of a plan reads through the format. */
  def unapply(leaf: LogicalRelation): Option[Path] =
    Some(leaf.relation).collect { case dataset: DatasetRelation => dataset.location.path }

  /** As with Spark's own file sources, a null may be anywhere, whatever was declared. */
  private[source] def apply(
      context: SQLContext,
      location: Location,
      schema: StructType): DatasetRelation = {
    val relation = new DatasetRelation(context, location, SavedTypes.nullable(schema))
    PlanScans.install(context.sparkSession)
    CachedQueries.watch(relation)
    relation
  }
}
