package colstash.spark.internal.records

import java.lang.reflect.{Array => JavaArray}

import scala.runtime.ScalaRunTime

import colstash.spark.ColstashException
import colstash.spark.internal.columns.{FixedColumn, ListColumn}

/** Arrays whose elements are laid out as their column's are. */
private[records] final class NumberArrayCodec(column: ListColumn, component: Class[_])
    extends Codec {
  private val elements = column.elements.asInstanceOf[FixedColumn]

  def write(value: AnyRef): Boolean = {
    elements.appendAll(value, JavaArray.getLength(value))
    column.endRow()
    true
  }

  def read(row: Int): AnyRef = {
    val start = column.start(row)
    val end = start + column.size(row)
    elements.values match {
      case doubles: Array[Double] => java.util.Arrays.copyOfRange(doubles, start, end)
      case ints: Array[Int] => java.util.Arrays.copyOfRange(ints, start, end)
      case values =>
        val array = JavaArray.newInstance(component, end - start)
        System.arraycopy(values, start, array, 0, end - start)
        array
    }
  }
}

private[records] final class ArrayCodec(
    column: ListColumn,
    component: Class[_],
    elements: Codec,
    path: String)
    extends Codec {

  def write(value: AnyRef): Boolean = {
    val length = JavaArray.getLength(value)
    var index = 0
    while (index < length && elements.write(at(value, index))) {
      index += 1
    }
    index == length && {
      column.endRow()
      true
    }
  }

  def read(row: Int): AnyRef = {
    val start = column.start(row)
    val length = column.size(row)
    val array = JavaArray.newInstance(component, length)
    var index = 0
    try
      while (index < length) {
        ScalaRunTime.array_update(array, index, elements.read(start + index))
        index += 1
      }
    catch {
      case wrong: ArrayStoreException =>
        throw new ColstashException(
          s"cannot read $path: a stored ${wrong.getMessage} is not a ${component.getName}")
    }
    array
  }

  private def at(array: AnyRef, index: Int): AnyRef =
    ScalaRunTime.array_apply(array, index).asInstanceOf[AnyRef]
}

/** Arrays of primitives in a column where another program may have put a null, which is not 0. */
private[records] final class NullFreeArrayCodec(
    column: ListColumn,
    component: Class[_],
    arrays: Codec,
    path: String)
    extends Codec {

  def write(value: AnyRef): Boolean = arrays.write(value)

  def read(row: Int): AnyRef =
    if (column.elements.nullCount == 0) arrays.read(row)
    else throw new ColstashException(s"cannot read $path: a stored null is not a valid $component")
}

private[records] final class CollectionCodec(
    column: ListColumn,
    collectionType: CollectionType,
    elements: Codec)
    extends Codec {

  def write(value: AnyRef): Boolean =
    collectionType.elementsOf(value).forall(elements.write) && {
      column.endRow()
      true
    }

  def read(row: Int): AnyRef = {
    val builder = collectionType.newBuilder()
    var element = column.start(row)
    val end = element + column.size(row)
    while (element < end) {
      builder += elements.read(element)
      element += 1
    }
    builder.result()
  }
}
