package colstash.spark.internal.records

import scala.collection.{immutable, mutable}

import colstash.spark.internal.Converters._

/**
 * Collections that are no more than their elements in order. A map's elements are pairs.
 *
 * @param includes the classes, of which the builder picks one by the number of elements
 */
private[records] final class CollectionType(
    val name: String,
    val includes: Class[_] => Boolean,
    val newBuilder: () => mutable.Builder[AnyRef, AnyRef]) {

  /** Those that the builder picks from. */
  lazy val classes: Seq[Class[_]] = Seq(2, 1, 0, 3, 4, 40).map { size =>
    (newBuilder() ++= Seq.tabulate(size)(index => (index, index))).result().getClass
  }

  def elementsOf(collection: AnyRef): Iterator[AnyRef] = collection match {
    case list: java.util.List[_] => list.iterator.asScala.asInstanceOf[Iterator[AnyRef]]
    case _ => collection.asInstanceOf[Iterable[AnyRef]].iterator
  }
}

private[records] object CollectionType {
  private val smallSets = classesOf((0 to 4).map(size => (1 to size).toSet))
  private val smallMaps = classesOf((0 to 4).map(size => (1 to size).zipWithIndex.toMap))

  /** [[ExactResolver]] leaves these to Kryo's own serializers, so one more needs a new layout. */
  val all: Seq[CollectionType] = Seq(
    family(classOf[List[_]])(List.newBuilder[AnyRef]),
    family(classOf[Vector[_]])(Vector.newBuilder[AnyRef]),
    of(classOf[Set[_]], smallSets)(Set.newBuilder[AnyRef]),
    family(classOf[immutable.HashSet[_]])(immutable.HashSet.newBuilder[AnyRef]),
    exactly(classOf[mutable.ArrayBuffer[_]])(mutable.ArrayBuffer.newBuilder[AnyRef]),
    exactly(classOf[mutable.ListBuffer[_]])(mutable.ListBuffer.newBuilder[AnyRef]),
    exactly(classOf[mutable.HashSet[_]])(mutable.HashSet.newBuilder[AnyRef]),
    of(classOf[Map[_, _]], smallMaps)(Map.newBuilder[AnyRef, AnyRef]),
    family(classOf[immutable.HashMap[_, _]])(immutable.HashMap.newBuilder[AnyRef, AnyRef]),
    exactly(classOf[mutable.HashMap[_, _]])(mutable.HashMap.newBuilder[AnyRef, AnyRef]),
    exactly(classOf[java.util.ArrayList[_]])(
      Vector.newBuilder[AnyRef].mapResult(each => new java.util.ArrayList(each.asJava)))
  ) ++ ScalaCollections.ownTypes

  def exactly(only: Class[_])(builder: => mutable.Builder[Nothing, AnyRef]): CollectionType =
    of(only, _ == only)(builder)

  private def family(base: Class[_])(builder: => mutable.Builder[Nothing, AnyRef]) =
    of(base, base.isAssignableFrom)(builder)

  private def of(base: Class[_], includes: Class[_] => Boolean)(
      builder: => mutable.Builder[Nothing, AnyRef]): CollectionType =
    new CollectionType(
      base.getName,
      includes,
      () => builder.asInstanceOf[mutable.Builder[AnyRef, AnyRef]])

  private def classesOf(samples: Seq[AnyRef]): Set[Class[_]] = samples.map(_.getClass).toSet
}
