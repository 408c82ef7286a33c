package colstash.spark.internal.records

import scala.collection.{immutable, mutable, StrictOptimizedIterableOps, View}

import com.esotericsoftware.kryo.Serializer

/** What is particular to the collections of Scala 2.13. */
private[records] object ScalaCollections {

  /** The classes that only wrap an array. */
  val arrayWrappers: Seq[Class[_]] =
    Seq(classOf[immutable.ArraySeq[_]], classOf[mutable.ArraySeq[_]])

  /** Those that the other Scala lacks. */
  def ownTypes: Seq[CollectionType] =
    Seq(CollectionType.exactly(classOf[immutable.VectorMap[_, _]])(immutable.VectorMap.newBuilder))

  /** None: chill keeps the class of each of the [[CollectionType]]s that it is trusted with. */
  val exactSerializer: Class[_] => Option[Serializer[_]] = _ => None

  /** Whether its elements are computed when they are asked for, and so may have no end. */
  def isLazy(values: Iterable[_]): Boolean = values match {
    case _: View[_] => true
    case _: immutable.LinearSeq[_] =>
      !classOf[StrictOptimizedIterableOps[Any, Iterable, Any]].isInstance(values)
    case _ => false
  }
}
