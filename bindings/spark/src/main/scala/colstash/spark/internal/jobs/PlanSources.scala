package colstash.spark.internal.jobs

import java.net.URI
import java.util.{Base64, UUID}

import scala.collection.mutable

import org.apache.hadoop.fs.Path
import org.apache.spark.ColstashJobAccess
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan}
import org.apache.spark.sql.execution.{ExternalRDD, LogicalRDD}
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.execution.datasources.v2.{DataSourceV2Relation, FileTable}

import colstash.spark.internal.Converters._
import colstash.spark.internal.source.DatasetRelation
import colstash.spark.internal.sql.SavedTable

/** What a DataFrame reads, as its plan shows it. */
private[jobs] object PlanSources {

  def stages(frame: DataFrame): Seq[StageRelation] = nodes(frame).flatMap(stageAt).distinct

  /** The files and directories that it scans. */
  def paths(frame: DataFrame): Seq[String] = nodes(frame).flatMap(pathsAt).distinct

  /**
   * A text that is the same in each run for the same query. It runs a Spark job for each RDD.
   *
   * @param run its stages count by their names, since it follows their rows itself
   */
  def describe(frame: DataFrame, run: AnyRef): String = {
    val lines = nodes(frame).flatMap { node =>
      val expressions = node.expressions.flatMap(_.collect { case each => describe(each) })
      Seq(node.nodeName, arguments(node, run)) ++ pathsAt(node) ++ expressions
    }
    RowDigest.hash(renumbered(lines.mkString("\n")) + frame.schema.json).toString
  }

  private def nodes(frame: DataFrame): Seq[LogicalPlan] =
    frame.queryExecution.analyzed.collectWithSubqueries { case node => node }

  private def stageAt(node: LogicalPlan): Option[StageRelation] =
    Some(node).collect { case leaf: LogicalRelation => leaf.relation }.collect {
      case stage: StageRelation => stage
    }

  private def filesAt(node: LogicalPlan): Option[HadoopFsRelation] =
    Some(node).collect { case leaf: LogicalRelation => leaf.relation }.collect {
      case files: HadoopFsRelation => files
    }

  private def pathsAt(node: LogicalPlan): Seq[String] = node match {
    case hive: HiveTableRelation => hive.tableMeta.storage.locationUri.map(pathOf).toSeq
    case leaf: DataSourceV2Relation =>
      leaf.table match {
        case files: FileTable => files.fileIndex.rootPaths.map(_.toString)
        case table: SavedTable => Seq(table.saved.directory.path.toString)
        case _ => Nil
      }
    case DatasetRelation(path) => Seq(path.toString)
    case _ => filesAt(node).toSeq.flatMap(pathsOf)
  }

  // Of a glob, Spark keeps only the matches, unless it was the only path.
  private def pathsOf(files: HadoopFsRelation): Seq[String] =
    files.options.get("path").filter(_.exists("*?[{".contains(_))) match {
      case Some(glob) => Seq(glob)
      case None => files.location.rootPaths.map(_.toString)
    }

  private def pathOf(uri: URI): String = new Path(uri).toString

  private def arguments(node: LogicalPlan, run: AnyRef): String = {
    val unprinted = node match {
      case local: LocalRelation => RowDigest.of(local.data.iterator, local.schema)
      case rows: LogicalRDD => RowDigest.ofAll(rows.rdd, rows.schema)
      case _: ExternalRDD[_] => UUID.randomUUID() // Nothing tells whether its objects have changed.
      case leaf: DataSourceV2Relation => leaf.options.asScala.toSeq.sorted
      case _ =>
        stageAt(node).map(stage => if (stage.run eq run) stage.name else stage.rows.toString) ++
          filesAt(node).map(_.options.toSeq.sorted.toString)
    }
    s"${node.argString(Int.MaxValue)} $unprinted ${node.schema.json}"
  }

  // Spark's own text cuts long lists short. Encoded, no constant is taken for a column's number.
  private def describe(expression: Expression): String = {
    val content = expression match {
      case literal: Literal => Some(s"${literal.dataType} $literal".getBytes("UTF-8"))
      case other => ColstashJobAccess.pythonCode(other)
    }
    val own = if (expression.children.isEmpty) expression.toString else expression.nodeName
    s"$own ${content.fold("")(Base64.getEncoder.encodeToString)}"
  }

  /** Spark numbers columns from a counter, which the stages that are loaded do not advance. */
  private def renumbered(text: String): String = {
    val numbers = mutable.Map.empty[String, Int]
    "#\\d+".r.replaceAllIn(text, id => s"#${numbers.getOrElseUpdate(id.matched, numbers.size)}")
  }
}
