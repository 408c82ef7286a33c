package colstash.spark.internal.records

import scala.collection.{immutable, mutable, TraversableView}

import com.esotericsoftware.kryo.Serializer
import com.twitter.chill.TraversableSerializer

/** What is particular to the collections of Scala 2.12. */
private[records] object ScalaCollections {

  /** The classes that only wrap an array. */
  val arrayWrappers: Seq[Class[_]] = Seq(classOf[mutable.WrappedArray[_]])

  /** Those that the other Scala lacks. */
  def ownTypes: Seq[CollectionType] = Nil

  /** For the small hashed collections, which chill would give back as a plain Map or Set. */
  def exactSerializer(runtimeClass: Class[_]): Option[Serializer[_]] =
    if (classOf[immutable.HashMap[_, _]].isAssignableFrom(runtimeClass)) {
      Some(new TraversableSerializer[(Any, Any), immutable.HashMap[Any, Any]](true))
    } else if (classOf[immutable.HashSet[_]].isAssignableFrom(runtimeClass)) {
      Some(new TraversableSerializer[Any, immutable.HashSet[Any]](true))
    } else {
      None
    }

  /** Whether its elements are computed when they are asked for, and so may have no end. */
  def isLazy(values: Iterable[_]): Boolean =
    values.isInstanceOf[Stream[_]] || values.isInstanceOf[TraversableView[_, _]]
}
