package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.optimizer.JoinSelectionHelper
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.adaptive.{BroadcastQueryStageExec, LogicalQueryStage}
import org.apache.spark.sql.internal.SQLConf

/**
 * Spark learns that a filter has left little of a table only once it has shuffled both sides of the
 * join, and broadcasts it then. A cached table can tell for far less, so this rule of adaptive
 * execution makes the same choice before anything is shuffled.
 */
private[colstash] object BroadcastSmallScans extends Rule[LogicalPlan] with JoinSelectionHelper {
  private val Broadcast = Some(HintInfo(Some(BROADCAST)))

  private final case class Side(plan: LogicalPlan, broadcast: JoinHint)

  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case join: Join if join.hint == JoinHint.NONE && ExtractEquiJoinKeys.unapply(join).nonEmpty =>
      choose(buildSides(join)).fold(join)(hint => join.copy(hint = hint))
  }

  private def buildSides(join: Join): Seq[Side] = {
    val left = Seq(Side(join.left, JoinHint(Broadcast, None)))
    val right = Seq(Side(join.right, JoinHint(None, Broadcast)))
    right.filter(_ => canBuildBroadcastRight(join.joinType)) ++
      left.filter(_ => canBuildBroadcastLeft(join.joinType))
  }

  private def choose(sides: Seq[Side]): Option[JoinHint] =
    if (sides.exists(side => isBroadcastAnyway(side.plan))) None
    else {
      val scans = sides.flatMap(side => CachedScan(side.plan).map(_ -> side.broadcast))
      val smallestFirst = scans.sortBy(_._1.estimatedBytes)
      // Spark first planned by this estimate, but plans again by the size of the whole table.
      val planned = smallestFirst.find(_._1.estimatedBytes <= conf.autoBroadcastJoinThreshold)
      planned.orElse(smallestFirst.find(_._1.fitsIn(adaptiveLimit))).map(_._2)
    }

  private def isBroadcastAnyway(plan: LogicalPlan): Boolean = plan match {
    case LogicalQueryStage(_, _: BroadcastQueryStageExec) => true
    case _ => canBroadcastBySize(plan, conf)
  }

  private def adaptiveLimit: Long =
    conf
      .getConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD)
      .getOrElse(conf.autoBroadcastJoinThreshold)
}
