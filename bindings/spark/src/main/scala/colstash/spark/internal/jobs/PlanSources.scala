package colstash.spark.internal.jobs

import java.util.{Base64, UUID}

import scala.collection.mutable

import org.apache.spark.ColstashJobAccess
import org.apache.spark.sql.{Column, DataFrame}
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, SubqueryExpression}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan}
import org.apache.spark.sql.execution.{ExternalRDD, LogicalRDD}
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

import colstash.spark.internal.Converters._
import colstash.spark.internal.sql.Plans

/** What a DataFrame reads, as its plan shows it. */
private[jobs] object PlanSources {

  def stages(frame: DataFrame): Seq[StageRelation] = nodes(frame).flatMap(stageAt).distinct

  def files(frame: DataFrame): Seq[FileSource] =
    nodes(frame).flatMap(FileSource.at(_, frame.sparkSession))

  /**
   * A text that is the same in each run for the same query. It runs a Spark job for each RDD.
   *
   * @param run its stages count by their names, since it follows their rows itself
   */
  def describe(frame: DataFrame, run: AnyRef): String = {
    val lines = nodes(frame).flatMap { node =>
      val expressions = node.expressions.flatMap(_.collect { case each => describe(each) })
      val paths = FileSource.at(node, frame.sparkSession).toSeq.flatMap(_.paths)
      Seq(node.nodeName, arguments(node, run)) ++ paths ++ expressions
    }
    RowDigest.hash(renumbered(lines.mkString("\n")) + frame.schema.json).toString
  }

  /** The same for a column, whose own text leaves out the code of its functions. */
  def describe(column: Column): String = {
    val whole = Plans.expression(column)
    val parts = whole.collect {
      case _: SubqueryExpression => UUID.randomUUID().toString // Its plan is not yet resolved.
      case each => describe(each)
    }
    RowDigest.hash(renumbered((whole.toString +: parts).mkString("\n"))).toString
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
