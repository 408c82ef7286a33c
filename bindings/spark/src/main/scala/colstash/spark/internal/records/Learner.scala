package colstash.spark.internal.records

/** Widens a slot until a record fits it. */
private[records] final class Learner private (catalog: Catalog, private var slotsLeft: Int) {
  import Learner._

  /** @param outer the objects that enclose `value`, the nearest first */
  private def widen(slot: Slot, value: AnyRef, outer: List[AnyRef]): Slot =
    if (value == null) {
      slot.copy(nullable = true)
    } else if (slot.closed) {
      slot
    } else {
      catalog.kindOf(value.getClass) match {
        case None => slot.close
        case Some(Kind.Leaf(shape, fits)) =>
          if (fits(value)) slot.updated(shape) else slot.updated(shape).copy(overflows = true)
        case Some(_) if outer.lengthCompare(MostDepth) >= 0 || recurs(value, outer) => slot.close
        case Some(kind) =>
          slot.shape(kind.name).orElse(emptyShape(kind)) match {
            case Some(shape) => Layout.withNone(slot.updated(widen(shape, kind, value :: outer)))
            case None => slot.close
          }
      }
    }

  /** @param path the value of that shape and kind, then the objects that enclose it */
  private def widen(shape: Shape, kind: Kind, path: List[AnyRef]): Shape = (shape, kind) match {
    case (Shape.Record(name, stored), Kind.Record(recordClass)) =>
      val members = stored.zip(recordClass.members).map { case ((key, slot), member) =>
        val value = member.valueIn(path.head)
        if (member.declaredClass.isPrimitive) key -> slot
        else if (value != null && mayRecur(member.declaredClass, path)) key -> slot.close
        else key -> widen(slot, value, path)
      }
      Shape.Record(name, members)
    case (Shape.Sequence(name, slot), _) =>
      val elements = (path.head, kind) match {
        case (array: Array[AnyRef], _) => array.iterator
        case (collection, Kind.Collection(collectionType)) => collectionType.elementsOf(collection)
        case _ => Iterator.empty
      }
      Shape.Sequence(name, elements.foldLeft(slot)(widen(_, _, path)))
    case _ => shape
  }

  /** None if there are too many slots already. */
  private def emptyShape(kind: Kind): Option[Shape] = {
    val shape = kind match {
      case Kind.Leaf(leaf, _) => leaf
      case Kind.Record(recordClass) =>
        val members = recordClass.members.map(each => each.name -> emptySlot(each.declaredClass))
        Shape.Record(kind.name, members)
      case Kind.ArrayOf(array) => Shape.Sequence(kind.name, emptySlot(array.getComponentType))
      case Kind.Collection(_) => Shape.Sequence(kind.name, Slot())
    }
    slotsLeft -= shape.slots.length
    if (slotsLeft >= 0) Some(shape) else None
  }
}

private[records] object Learner {

  /** Each level is at most a union and a struct, and a block nests 64 deep. */
  private val MostDepth = 24
  private val MostSlots = 4096

  def widen(catalog: Catalog, records: Slot, record: AnyRef): Slot =
    new Learner(catalog, MostSlots - records.descendants.length).widen(records, record, Nil)

  private def emptySlot(declared: Class[_]): Slot =
    if (declared.isPrimitive) Slot.of(ValueType.ofPrimitive(declared).shape) else Slot()

  // Columns for each level of a tree would multiply without end.
  private def recurs(value: AnyRef, outer: List[AnyRef]): Boolean =
    if (isUsers(value.getClass)) outer.exists(_.getClass eq value.getClass)
    else outer.exists(_ eq value)

  // The subclasses of a recursive trait would give columns for every order they can nest in.
  private def mayRecur(declared: Class[_], path: List[AnyRef]): Boolean =
    isUsers(declared) && path.exists(declared.isInstance)

  private def isUsers(runtimeClass: Class[_]): Boolean =
    !runtimeClass.isArray && !RecordClass.isLibrary(runtimeClass)
}
