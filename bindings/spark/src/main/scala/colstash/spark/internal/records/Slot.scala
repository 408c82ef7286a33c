package colstash.spark.internal.records

/**
 * What has been met in one place: as a record, in a field, or as an element.
 *
 * @param overflows whether there is a column of Kryo bytes for values that their shape refuses
 * @param closed whether the shapes are final, so that all that does not fit them overflows
 */
private[colstash] final case class Slot(
    shapes: Vector[Shape] = Vector.empty,
    nullable: Boolean = false,
    overflows: Boolean = false,
    closed: Boolean = false) {

  def shape(name: String): Option[Shape] = shapes.find(_.name == name)

  def close: Slot = copy(overflows = true, closed = true)

  /** Replaces the shape of that name, or adds one if there is room. */
  def updated(shape: Shape): Slot = shapes.indexWhere(_.name == shape.name) match {
    case -1 if shapes.length == Slot.MostShapes => close
    case -1 => copy(shapes = shapes :+ shape)
    case index => copy(shapes = shapes.updated(index, shape))
  }

  /** A slot that holds the values of both. */
  def merge(other: Slot): Slot = {
    val flags =
      Slot(shapes, nullable || other.nullable, overflows || other.overflows, closed || other.closed)
    other.shapes.foldLeft(flags) { (merged, theirs) =>
      val joined = shape(theirs.name).fold(Option(theirs))(Shape.merge(_, theirs))
      joined.fold(merged.close)(merged.updated)
    }
  }

  /** This slot and all below it. */
  def descendants: Iterator[Slot] =
    Iterator.single(this) ++ shapes.iterator.flatMap(_.slots).flatMap(_.descendants)

  def usesKryo: Boolean =
    descendants.exists(slot => slot.overflows || slot.shapes.exists(_.isInstanceOf[Shape.Opaque]))
}

private[colstash] object Slot {

  /** A union has 128 alternatives, of which two are kept for nulls and for the overflow. */
  val MostShapes = 126

  def of(shape: Shape): Slot = Slot(Vector(shape))
}
