package colstash.spark.internal.records

import java.util.IdentityHashMap

import colstash.spark.internal.columns.{Column, UnionColumn}

/** Finds which of a slot's shapes is that of a class. */
private[records] final class ShapeIndex(names: Seq[String], catalog: Catalog) {
  private val known = new IdentityHashMap[Class[_], Integer]
  private var first: Class[_] = _
  private var firstIndex = -1

  /** Its place among the names, or -1. */
  def apply(runtimeClass: Class[_]): Int =
    if (runtimeClass eq first) firstIndex else lookUp(runtimeClass)

  private def lookUp(runtimeClass: Class[_]): Int = {
    var index = known.get(runtimeClass)
    if (index == null) {
      index = catalog.kindOf(runtimeClass).fold(-1)(kind => names.indexOf(kind.name))
      known.put(runtimeClass, index)
      if (first == null) {
        first = runtimeClass
        firstIndex = index
      }
    }
    index
  }
}

/** A slot that has met nothing but nulls. */
private[records] final class NullCodec(column: Column) extends Codec {
  def write(value: AnyRef): Boolean = value == null && {
    column.appendNull()
    true
  }
  def read(row: Int): AnyRef = null
}

private[records] final class NullableCodec(column: Column, values: Codec) extends Codec {
  def write(value: AnyRef): Boolean =
    if (value == null) {
      column.appendNull()
      true
    } else {
      values.write(value)
    }

  def read(row: Int): AnyRef = if (column.isNull(row)) null else values.read(row)
}

/** A slot of one shape and no nulls. */
private[records] final class OneShapeCodec(index: ShapeIndex, val values: Codec) extends Codec {
  def write(value: AnyRef): Boolean =
    value != null && index(value.getClass) == 0 && values.write(value)

  def read(row: Int): AnyRef = values.read(row)
  override def readAll(from: Int, count: Int): Array[AnyRef] = values.readAll(from, count)
}

/** Options whose None is the column's null. */
private[records] final class OptionCodec(column: Column, content: Codec) extends Codec {
  def write(value: AnyRef): Boolean = value match {
    case Some(inner) => inner != null && content.write(inner.asInstanceOf[AnyRef])
    case _ if value eq None =>
      column.appendNull()
      true
    case _ => false
  }

  def read(row: Int): AnyRef = if (column.isNull(row)) None else Some(content.read(row))
}

/** Alternatives for a slot's shapes, then for its overflow and its nulls if it has them. */
private[records] final class UnionCodec(
    column: UnionColumn,
    slot: Slot,
    index: ShapeIndex,
    alternatives: Array[Codec],
    restarts: Restarts)
    extends Codec {
  private val columns = column.children.toArray
  private val overflowTag = slot.shapes.length
  private val nullTag = alternatives.length - 1
  // A shape with slots of its own is widened rather than overflowed, for as long as it may be.
  private val mayOverflow =
    slot.shapes.map(shape => slot.closed || slot.overflows && shape.slots.isEmpty).toArray

  def write(value: AnyRef): Boolean =
    if (value == null) {
      slot.nullable && writeAs(nullTag, null)
    } else {
      val tag = index(value.getClass)
      if (tag < 0) {
        slot.closed && writeAs(overflowTag, value)
      } else {
        val rows = columns(tag).length
        writeAs(tag, value) || mayOverflow(tag) && {
          columns(tag).truncate(rows)
          restarts.count += 1
          writeAs(overflowTag, value)
        }
      }
    }

  def read(row: Int): AnyRef = alternatives(column.tag(row)).read(column.offset(row))

  def writeOverflow(value: AnyRef): Boolean = slot.overflows && writeAs(overflowTag, value)

  private def writeAs(tag: Int, value: AnyRef): Boolean =
    alternatives(tag).write(value) && {
      column.endRow(tag)
      true
    }
}

/** Tells Kryo which object it is inside, so that it notices a reference back to it. */
private[records] final class EnclosingCodec(kryo: NamedKryo, values: Codec) extends Codec {
  def write(value: AnyRef): Boolean = {
    kryo.enter(value)
    try values.write(value)
    finally kryo.leave()
  }

  def read(row: Int): AnyRef = values.read(row)
  override def readAll(from: Int, count: Int): Array[AnyRef] = values.readAll(from, count)
}

/** A slot with no shapes and no nulls. */
private[records] final class OverflowCodec(values: Codec) extends Codec {
  def write(value: AnyRef): Boolean = value != null && values.write(value)
  def read(row: Int): AnyRef = values.read(row)
}
