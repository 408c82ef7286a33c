package colstash.spark.internal.columns

import java.math.BigInteger
import java.nio.ByteBuffer
import java.util.Arrays

/** Values of one width, in an array that may be longer than the column. */
private[colstash] abstract class FixedColumn(field: Field, width: Int) extends Column(field) {

  /** The array of values. It is replaced when it grows. */
  def values: AnyRef

  final def bytes: Long = width.toLong * count

  /** Adds the first `added` elements of an array of the column's own type. */
  final def appendAll(array: AnyRef, added: Int): Unit = {
    val row = extend(added)
    System.arraycopy(array, 0, values, row, added)
  }

  /** Adds rows whose values are yet to be set, and returns the first. */
  final def extend(added: Int): Int = {
    val row = count
    if (added > capacity - row) {
      resize(Region.grownLength(capacity, row.toLong + added))
    }
    count = row + added
    row
  }

  protected def capacity: Int
  protected def resize(rows: Int): Unit
  protected def region: Region = Region(values, count)

  protected final def truncateValues(rows: Int): Unit = ()
  protected final def valueBuffers: Seq[Region] = Seq(region)

  protected final def loadValues(first: Long, second: Long): Unit = {
    if (count > capacity) {
      resize(count)
    }
    region.copyFrom(first)
  }
}

private[colstash] final class ByteColumn(field: Field) extends FixedColumn(field, 1) {
  var values: Array[Byte] = Array.emptyByteArray

  def apply(row: Int): Byte = values(row)
  def append(value: Byte): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

private[colstash] final class ShortColumn(field: Field) extends FixedColumn(field, 2) {
  var values: Array[Short] = Array.emptyShortArray

  def apply(row: Int): Short = values(row)
  def append(value: Short): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

private[colstash] final class IntColumn(field: Field) extends FixedColumn(field, 4) {
  var values: Array[Int] = Array.emptyIntArray

  def apply(row: Int): Int = values(row)
  def append(value: Int): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

private[colstash] final class LongColumn(field: Field) extends FixedColumn(field, 8) {
  var values: Array[Long] = Array.emptyLongArray

  def apply(row: Int): Long = values(row)
  def append(value: Long): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

private[colstash] final class FloatColumn(field: Field) extends FixedColumn(field, 4) {
  var values: Array[Float] = Array.emptyFloatArray

  def apply(row: Int): Float = values(row)
  def append(value: Float): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

private[colstash] final class DoubleColumn(field: Field) extends FixedColumn(field, 8) {
  var values: Array[Double] = Array.emptyDoubleArray

  def apply(row: Int): Double = values(row)
  def append(value: Double): Unit = {
    val row = extend(1)
    values(row) = value
  }

  protected def appendZero(): Unit = append(0)
  protected def capacity: Int = values.length
  protected def resize(rows: Int): Unit = values = Arrays.copyOf(values, rows)
}

/** Each value is two longs, the low one first. */
private[colstash] final class Decimal128Column(field: Field) extends FixedColumn(field, 16) {
  var values: Array[Long] = Array.emptyLongArray

  def low(row: Int): Long = values(2 * row)
  def fitsLong(row: Int): Boolean = values(2 * row + 1) == low(row) >> 63

  def apply(row: Int): BigInteger =
    new BigInteger(ByteBuffer.allocate(16).putLong(values(2 * row + 1)).putLong(low(row)).array)

  def append(value: BigInteger): Unit = append(value.longValue, value.shiftRight(64).longValueExact)

  def append(low: Long, high: Long): Unit = {
    val row = extend(1)
    values(2 * row) = low
    values(2 * row + 1) = high
  }

  protected def appendZero(): Unit = append(0, 0)
  protected def capacity: Int = values.length / 2
  protected def resize(rows: Int): Unit = values =
    Arrays.copyOf(values, Math.multiplyExact(2, rows))
  override protected def region: Region = Region(values, 2 * count)
}

private[colstash] final class BooleanColumn(field: Field) extends Column(field) {
  private val bits = new Bits

  def bytes: Long = count.toLong
  def apply(row: Int): Boolean = bits(row)
  def append(value: Boolean): Unit = {
    if (value) {
      bits.set(count)
    }
    count += 1
  }

  protected def appendZero(): Unit = append(false)
  protected def truncateValues(rows: Int): Unit = bits.truncate(rows)
  protected def valueBuffers: Seq[Region] = Seq(bits.region(count))
  protected def loadValues(first: Long, second: Long): Unit = bits.region(count).copyFrom(first)
}

private[colstash] final class NullColumn(field: Field) extends Column(field) {
  def bytes: Long = count.toLong
  override def nullCount: Int = count
  override def isNull(row: Int): Boolean = true
  override def appendNull(): Unit = appendZero()
  override def buffers: Seq[Region] = valueBuffers
  override def load(rows: Int, nullRows: Int, first: Long, second: Long, third: Long): Unit =
    count = rows

  protected def appendZero(): Unit = count += 1
  protected def truncateValues(rows: Int): Unit = ()
  protected def valueBuffers: Seq[Region] = Nil
  protected def loadValues(first: Long, second: Long): Unit = ()
}
