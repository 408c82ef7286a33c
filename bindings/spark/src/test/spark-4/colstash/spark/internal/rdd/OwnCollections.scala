package colstash.spark.internal.rdd

import scala.collection.{immutable, mutable}

/** Samples of the collections that Scala 2.13 has, and 2.12 has not or has otherwise. */
object OwnCollections {
  def columns: Seq[Any] = Seq(immutable.ArraySeq("a"), immutable.ArraySeq(1.5), mutable.ArraySeq(1))

  def others: Seq[Any] = Seq(
    immutable.VectorMap(2 -> 1, 1 -> 2),
    immutable.TreeSeqMap(2 -> 1, 1 -> 2),
    immutable.Queue(immutable.VectorMap(2 -> 1, 1 -> 2)),
    mutable.Stack(1),
    mutable.ArrayDeque(1)
  )

  def lazyList: AnyRef = LazyList(1, 2)
}
