package colstash.spark.internal.rdd

import scala.collection.mutable

/** Samples of the collections that Scala 2.12 has, and 2.13 has not or has otherwise. */
object OwnCollections {
  def columns: Seq[Any] = Seq(Array("a").toSeq, Array(1.5).toSeq, Array(1).toSeq)

  def others: Seq[Any] = Seq(mutable.ArraySeq(1), mutable.ArrayStack(1), mutable.MutableList(1))

  def lazyList: AnyRef = Stream(1, 2)
}
