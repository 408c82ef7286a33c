package colstash.spark.internal.sql

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.types.UTF8String

import colstash.spark.ColstashException
import colstash.spark.internal.columns._

/** A column as Spark's operators read it. It shows whichever batch the column holds now. */
private[sql] abstract class View(column: Column, dataType: DataType)
    extends ColumnVector(dataType) {
  final override def close(): Unit = ()
  final override def hasNull: Boolean = column.nullCount != 0
  final override def numNulls: Int = column.nullCount
  final override def isNullAt(row: Int): Boolean = column.isNull(row)

  override def getBoolean(row: Int): Boolean = throw wrongType
  override def getByte(row: Int): Byte = throw wrongType
  override def getShort(row: Int): Short = throw wrongType
  override def getInt(row: Int): Int = throw wrongType
  override def getLong(row: Int): Long = throw wrongType
  override def getFloat(row: Int): Float = throw wrongType
  override def getDouble(row: Int): Double = throw wrongType
  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal = ifNull(row)
  override def getUTF8String(row: Int): UTF8String = ifNull(row)
  override def getBinary(row: Int): Array[Byte] = ifNull(row)
  override def getArray(row: Int): ColumnarArray = ifNull(row)
  override def getMap(row: Int): ColumnarMap = ifNull(row)
  override def getChild(ordinal: Int): ColumnVector = throw wrongType

  private def ifNull(row: Int): Null = if (isNullAt(row)) null else throw wrongType
  private def wrongType = new UnsupportedOperationException(s"the column's type is $dataType")
}

private[sql] object Vectors {

  /** For a field from Types.field that is not opaque, or one from SavedTypes.decoded. */
  def apply(column: Column, declared: DataType): ColumnVector = {
    val dataType = Types.physical(declared)
    column match {
      case values: BooleanColumn =>
        new View(values, dataType) { override def getBoolean(row: Int): Boolean = values(row) }
      case values: ByteColumn if dataType == ShortType =>
        new View(values, dataType) {
          override def getShort(row: Int): Short = (values(row) & 0xff).toShort
        }
      case values: ShortColumn if dataType == IntegerType =>
        new View(values, dataType) { override def getInt(row: Int): Int = values(row) & 0xffff }
      case values: IntColumn if dataType == LongType =>
        new View(values, dataType) {
          override def getLong(row: Int): Long = Integer.toUnsignedLong(values(row))
        }
      case values: ByteColumn =>
        new View(values, dataType) { override def getByte(row: Int): Byte = values(row) }
      case values: ShortColumn =>
        new View(values, dataType) { override def getShort(row: Int): Short = values(row) }
      case values: IntColumn => new Ints(values, dataType)
      case values: FloatColumn =>
        new View(values, dataType) { override def getFloat(row: Int): Float = values(row) }
      case values: DoubleColumn =>
        new View(values, dataType) { override def getDouble(row: Int): Double = values(row) }
      case values: LongColumn =>
        values.field.format.take(3) match {
          case "tss" | "tDs" => new Microseconds(values, dataType, times = 1000000, over = 1)
          case "tsm" | "tDm" => new Microseconds(values, dataType, times = 1000, over = 1)
          case "tsn" | "tDn" => new Microseconds(values, dataType, times = 1, over = 1000)
          case _ => new Longs(values, dataType)
        }
      case values: Decimal128Column => new WideDecimals(values, dataType)
      case values: BytesColumn => new Strings(values, dataType)
      case lists: ListColumn =>
        dataType match {
          case map: MapType => new Maps(lists, map)
          case _ => new Arrays(lists, dataType.asInstanceOf[ArrayType])
        }
      case structs: StructColumn => new Structs(structs, dataType)
      case nulls => new View(nulls, dataType) {}
    }
  }

  private final class Ints(values: IntColumn, dataType: DataType) extends View(values, dataType) {
    override def getInt(row: Int): Int = values(row)
    override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
      if (isNullAt(row)) null else Decimal.createUnsafe(values(row).toLong, precision, scale)
  }

  /** Times that another program saved in another unit. */
  private final class Microseconds(values: LongColumn, dataType: DataType, times: Long, over: Long)
      extends View(values, dataType) {
    override def getLong(row: Int): Long = {
      val value = if (isNullAt(row)) 0L else values(row)
      if (value % over != 0 || value > Long.MaxValue / times || value < Long.MinValue / times) {
        throw new ColstashException(
          s"field '${values.field.name}' (${values.field.format}) holds $value, which Spark's " +
            "microseconds cannot hold exactly. Round it before saving")
      }
      value * times / over
    }
  }

  private final class Longs(values: LongColumn, dataType: DataType) extends View(values, dataType) {
    override def getLong(row: Int): Long = values(row)
    override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
      if (isNullAt(row)) null else Decimal.createUnsafe(values(row), precision, scale)
  }

  private final class WideDecimals(values: Decimal128Column, dataType: DataType)
      extends View(values, dataType) {
    override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
      if (isNullAt(row)) null
      else {
        val value =
          if (values.fitsLong(row)) java.math.BigDecimal.valueOf(values.low(row), scale)
          else new java.math.BigDecimal(values(row), scale)
        Decimal(value, precision, scale)
      }
  }

  private final class Strings(values: BytesColumn, dataType: DataType)
      extends View(values, dataType) {
    override def getUTF8String(row: Int): UTF8String =
      if (isNullAt(row)) null
      else UTF8String.fromBytes(values.data, values.start(row), values.size(row))
    override def getBinary(row: Int): Array[Byte] = if (isNullAt(row)) null else values(row)
  }

  private final class Arrays(lists: ListColumn, dataType: ArrayType) extends View(lists, dataType) {
    private val elements = Vectors(lists.elements, dataType.elementType)

    override def getArray(row: Int): ColumnarArray =
      if (isNullAt(row)) null else new ColumnarArray(elements, lists.start(row), lists.size(row))
  }

  private final class Maps(lists: ListColumn, dataType: MapType) extends View(lists, dataType) {
    private val keys = Vectors(lists.elements.children(0), dataType.keyType)
    private val values = Vectors(lists.elements.children(1), dataType.valueType)

    override def getMap(row: Int): ColumnarMap =
      if (isNullAt(row)) null else new ColumnarMap(keys, values, lists.start(row), lists.size(row))
  }

  /** Spark also reads intervals and variants through a vector's children. */
  private final class Structs(structs: StructColumn, dataType: DataType)
      extends View(structs, dataType) {
    private val childTypes = dataType match {
      case StructType(fields) => fields.toSeq.map(_.dataType)
      case other => Types.parts(other).map(_._2)
    }
    private val children = structs.children.zip(childTypes).map((Vectors.apply _).tupled).toArray

    override def getChild(ordinal: Int): ColumnVector = children(ordinal)
  }
}
