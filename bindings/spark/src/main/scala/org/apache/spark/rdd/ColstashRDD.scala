package org.apache.spark.rdd

import scala.reflect.ClassTag

import org.apache.spark.{Partition, TaskContext}

/** Opens two of RDD's methods that are private to Spark to colstash's subclasses. It is no API. */
abstract class ColstashRDD[T: ClassTag](parent: RDD[_]) extends RDD[T](parent) {

  /** A partition of this RDD while it is persisted, or None to leave that to Spark. */
  protected def persisted(split: Partition, task: TaskContext): Option[Iterator[T]] = None

  /** What a call such as map() on this RDD returns, in the place of `result`. */
  protected def mapped(result: RDD[_]): RDD[_] = result

  protected final def computed(split: Partition, task: TaskContext): Iterator[T] =
    computeOrReadCheckpoint(split, task)

  private[spark] override def getOrCompute(split: Partition, task: TaskContext): Iterator[T] =
    persisted(split, task).getOrElse(super.getOrCompute(split, task))

  // Every transformation returns through this, whose signature has outlasted theirs.
  private[spark] override def withScope[U](body: => U): U = super.withScope {
    body match {
      case result: MapPartitionsRDD[_, _] if result.prev eq this => mapped(result).asInstanceOf[U]
      case other => other
    }
  }
}
