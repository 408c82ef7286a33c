package colstash.spark.internal.records

/** How the values of one class are stored. It names classes, and needs none of them loaded. */
private[colstash] sealed trait Shape extends Serializable {

  /** The name of the class, or of a family of collection classes. */
  def name: String

  /** The places for other values inside one of these. */
  def slots: Seq[Slot] = Nil
}

private[colstash] object Shape {

  /** One of the [[ValueType]]s. */
  final case class Value(name: String) extends Shape

  /** A Scala `object`. */
  final case class Singleton(name: String) extends Shape

  final case class JavaEnum(name: String) extends Shape

  /** A class that is left to Kryo. */
  final case class Opaque(name: String) extends Shape

  final case class Record(name: String, members: Vector[(String, Slot)]) extends Shape {
    override def slots: Seq[Slot] = members.map(_._2)
  }

  /** An array, or one of the [[CollectionType]]s. */
  final case class Sequence(name: String, elements: Slot) extends Shape {
    override def slots: Seq[Slot] = Seq(elements)
  }

  /** A shape for the values of both, unless they store the class in different ways. */
  def merge(first: Shape, second: Shape): Option[Shape] = (first, second) match {
    case (Record(name, left), Record(_, right)) if left.map(_._1) == right.map(_._1) =>
      val members = left.zip(second.slots).map { case ((key, slot), other) =>
        key -> slot.merge(other)
      }
      Some(Record(name, members))
    case (Sequence(name, left), Sequence(_, right)) => Some(Sequence(name, left.merge(right)))
    case _ => if (first == second) Some(first) else None
  }
}
