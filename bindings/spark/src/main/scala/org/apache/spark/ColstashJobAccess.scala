package org.apache.spark

import org.apache.spark.executor.CommitDeniedException
import org.apache.spark.sql.catalyst.expressions.{Expression, PythonFuncExpression}

/** All that colstash needs for its jobs that is private to Spark. It is no API. */
object ColstashJobAccess {

  /** Ends this attempt, at no cost to its task, unless it is the first of them to ask. */
  def requireFirstAttempt(task: TaskContext): Unit = {
    val (stage, partition, attempt) = (task.stageId(), task.partitionId(), task.attemptNumber())
    val coordinator = SparkEnv.get.outputCommitCoordinator
    if (!coordinator.canCommit(stage, task.stageAttemptNumber(), partition, attempt)) {
      throw new CommitDeniedException("another attempt was first", stage, partition, attempt)
    }
  }

  /** The pickled function, if the expression calls Python. */
  def pythonCode(expression: Expression): Option[Array[Byte]] = expression match {
    case python: PythonFuncExpression => Some(python.func.command.toArray)
    case _ => None
  }
}
