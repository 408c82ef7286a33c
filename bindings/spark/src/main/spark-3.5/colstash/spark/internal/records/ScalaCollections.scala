package colstash.spark.internal.records

import scala.collection.{mutable, TraversableView}

/** What is particular to the collections of Scala 2.12. */
private[records] object ScalaCollections {

  /** The classes that only wrap an array. */
  val arrayWrappers: Seq[Class[_]] = Seq(classOf[mutable.WrappedArray[_]])

  /** Those that the other Scala lacks. */
  def ownTypes: Seq[CollectionType] = Nil

  /** Whether its elements are computed when they are asked for, and so may have no end. */
  def isLazy(values: Iterable[_]): Boolean =
    values.isInstanceOf[Stream[_]] || values.isInstanceOf[TraversableView[_, _]]
}
