package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform

import colstash.spark.ColstashException
import colstash.spark.internal.columns._

/** Adds one value of Spark's rows or arrays to a column. */
private[sql] abstract class Appender {

  /** The value must not be null. */
  def append(source: SpecializedGetters, ordinal: Int): Unit
}

/** Adds Spark's rows to a struct column. */
private[sql] final class RowAppender private (rows: StructColumn, fields: Array[Appender]) {
  private val columns = rows.children.toArray

  def append(row: InternalRow): Unit = {
    var index = 0
    while (index < fields.length) {
      if (row.isNullAt(index)) columns(index).appendNull() else fields(index).append(row, index)
      index += 1
    }
    rows.endRow()
  }
}

private[sql] object RowAppender {

  /** The children of `rows` are those that Types.field gives for `types`. */
  def apply(rows: StructColumn, types: Seq[DataType]): RowAppender = {
    val fields = rows.children.zip(types).map { case (column, dataType) =>
      if (Types.isOpaque(dataType)) opaque(column, dataType) else appender(column, dataType)
    }
    new RowAppender(rows, fields.toArray)
  }

  private def opaque(column: Column, dataType: DataType): Appender = {
    val bytes = column.asInstanceOf[BytesColumn]
    val toUnsafe = UnsafeProjection.create(Array(dataType))
    (source, at) => bytes.append(toUnsafe(InternalRow(source.get(at, dataType))).getBytes)
  }

  private def appender(column: Column, dataType: DataType): Appender =
    (column, Types.physical(dataType)) match {
      case (nulls: NullColumn, _) => (_, _) => nulls.appendNull()
      case (_, decimal: DecimalType) => decimals(column, decimal)
      case (values: BooleanColumn, _) => (source, at) => values.append(source.getBoolean(at))
      case (values: ByteColumn, _) => (source, at) => values.append(source.getByte(at))
      case (values: ShortColumn, _) => (source, at) => values.append(source.getShort(at))
      case (values: IntColumn, _) => (source, at) => values.append(source.getInt(at))
      case (values: LongColumn, _) => (source, at) => values.append(source.getLong(at))
      case (values: FloatColumn, _) => (source, at) => values.append(source.getFloat(at))
      case (values: DoubleColumn, _) => (source, at) => values.append(source.getDouble(at))
      case (values: BytesColumn, BinaryType) => (source, at) => values.append(source.getBinary(at))
      case (values: BytesColumn, _) => strings(values)
      case (lists: ListColumn, ArrayType(element, _)) => arrays(lists, element)
      case (lists: ListColumn, map: MapType) => maps(lists, map)
      case (structs: StructColumn, StructType(fields)) =>
        val rows = RowAppender(structs, fields.toSeq.map(_.dataType))
        (source, at) => rows.append(source.getStruct(at, fields.length))
      case (structs: StructColumn, CalendarIntervalType) =>
        val parts = RowAppender(structs, Types.parts(CalendarIntervalType).map(_._2))
        (source, at) => {
          val interval = source.getInterval(at)
          parts.append(InternalRow(interval.months, interval.days, interval.microseconds))
        }
      case (structs: StructColumn, variant @ Variants()) =>
        val parts = RowAppender(structs, Types.parts(variant).map(_._2))
        (source, at) => parts.append(Variants.parts(source, at))
      case _ => throw new IllegalArgumentException(s"${column.field} does not hold $dataType")
    }

  private def strings(column: BytesColumn): Appender = (source, at) => {
    val text = source.getUTF8String(at)
    val start = column.reserve(text.numBytes.toLong)
    text.writeToMemory(column.data, Platform.BYTE_ARRAY_OFFSET.toLong + start)
    column.endRow(text.numBytes)
  }

  private def decimals(column: Column, dataType: DecimalType): Appender = {
    // Outside an UnsafeRow, a value need not have its type's scale.
    def valueAt(source: SpecializedGetters, at: Int): Decimal = {
      val value = source.getDecimal(at, dataType.precision, dataType.scale)
      if (value.scale == dataType.scale) value
      else Decimal(value.toJavaBigDecimal, dataType.precision, dataType.scale)
    }
    column match {
      case narrow: LongColumn => (source, at) => narrow.append(valueAt(source, at).toUnscaledLong)
      case _ =>
        val wide = column.asInstanceOf[Decimal128Column]
        (source, at) => wide.append(valueAt(source, at).toJavaBigDecimal.unscaledValue)
    }
  }

  private def arrays(lists: ListColumn, elementType: DataType): Appender = {
    val elements = appender(lists.elements, elementType)
    (source, at) => {
      appendElements(source.getArray(at), lists.elements, elements)
      lists.endRow()
    }
  }

  private def maps(lists: ListColumn, dataType: MapType): Appender = {
    val entries = lists.elements.asInstanceOf[StructColumn]
    val (keyColumn, valueColumn) = (entries.children(0), entries.children(1))
    val keys = appender(keyColumn, dataType.keyType)
    val values = appender(valueColumn, dataType.valueType)
    (source, at) => {
      val map = source.getMap(at)
      appendElements(map.keyArray(), keyColumn, keys)
      appendElements(map.valueArray(), valueColumn, values)
      while (entries.length < keyColumn.length) {
        entries.endRow()
      }
      lists.endRow()
    }
  }

  private def appendElements(array: ArrayData, column: Column, appender: Appender): Unit = {
    var index = 0
    while (index < array.numElements()) {
      if (!array.isNullAt(index)) appender.append(array, index)
      else if (column.field.nullable) column.appendNull()
      else throw new ColstashException("a map has a null key, which Spark does not allow")
      index += 1
    }
  }
}
