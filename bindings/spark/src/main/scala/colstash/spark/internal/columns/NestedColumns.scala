package colstash.spark.internal.columns

import java.util.Arrays

/** Rows that are each a run of bytes or of elements. */
private[colstash] abstract class RunColumn(field: Field) extends Column(field) {
  private var offsets = new Array[Int](1)

  final def start(row: Int): Int = offsets(row)
  final def size(row: Int): Int = offsets(row + 1) - offsets(row)

  /** Where the next row begins. */
  final def end: Int = offsets(count)

  protected final def endRowAt(offset: Int): Unit = {
    if (count + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, Region.grownLength(offsets.length, count + 2L))
    }
    count += 1
    offsets(count) = offset
  }

  protected final def appendZero(): Unit = endRowAt(end)
  protected final def offsetRegion: Region = Region(offsets, count + 1)

  protected final def loadOffsets(address: Long): Unit = {
    if (count >= offsets.length) {
      offsets = new Array[Int](count + 1)
    }
    offsetRegion.copyFrom(address)
  }
}

/** Strings or binary. */
private[colstash] final class BytesColumn(field: Field) extends RunColumn(field) {

  /** The bytes of every row. It is replaced when it grows. */
  var data: Array[Byte] = Array.emptyByteArray

  def bytes: Long = 4L * count + end
  def apply(row: Int): Array[Byte] = Arrays.copyOfRange(data, start(row), start(row + 1))

  def append(value: Array[Byte]): Unit = {
    val at = reserve(value.length.toLong)
    System.arraycopy(value, 0, data, at, value.length)
    endRow(value.length)
  }

  /** Makes room in `data` for a row of up to `most` bytes, and returns where it begins. */
  def reserve(most: Long): Int = {
    val at = end
    if (at + most > data.length) {
      data = Arrays.copyOf(data, Region.grownLength(data.length, at + most))
    }
    at
  }

  /** Adds the row that was written where reserve() said. */
  def endRow(written: Int): Unit = endRowAt(end + written)

  protected def truncateValues(rows: Int): Unit = ()
  protected def valueBuffers: Seq[Region] = Seq(offsetRegion, Region(data, end))

  protected def loadValues(first: Long, second: Long): Unit = {
    loadOffsets(first)
    if (end > data.length) {
      data = new Array[Byte](Region.grownLength(data.length, end.toLong))
    }
    Region(data, end).copyFrom(second)
  }
}

/** Lists, or maps as lists of entries. */
private[colstash] final class ListColumn(field: Field) extends RunColumn(field) {
  val elements: Column = Column(field.children.head)

  override def children: IndexedSeq[Column] = Vector(elements)
  def bytes: Long = 4L * count

  /** Adds a row of the elements that were added since the last one. */
  def endRow(): Unit = endRowAt(elements.length)

  protected def truncateValues(rows: Int): Unit = elements.truncate(start(rows))
  protected def valueBuffers: Seq[Region] = Seq(offsetRegion)
  protected def loadValues(first: Long, second: Long): Unit = loadOffsets(first)
}

private[colstash] final class StructColumn(field: Field) extends Column(field) {
  override val children: IndexedSeq[Column] = field.children.map(Column(_))

  def bytes: Long = 0

  /** Adds the row whose values were just added to each of the children. */
  def endRow(): Unit = count += 1

  protected def appendZero(): Unit = {
    children.foreach(_.appendNull())
    endRow()
  }
  protected def truncateValues(rows: Int): Unit = children.foreach(_.truncate(rows))
  protected def valueBuffers: Seq[Region] = Nil
  protected def loadValues(first: Long, second: Long): Unit = ()
}

/** A dense union. It has no nulls of its own: a null is one of the first alternative. */
private[colstash] final class UnionColumn(field: Field) extends Column(field) {
  private val tags = new ByteColumn(Field("", Format.Int8))
  private val offsets = new IntColumn(Field("", Format.Int32))
  private val alternatives = field.children.map(Column(_)).toArray

  override val children: IndexedSeq[Column] = alternatives.toVector

  def bytes: Long = 5L * count
  def tag(row: Int): Int = tags(row).toInt

  /** The row of the alternative that holds the value. */
  def offset(row: Int): Int = offsets(row)

  /** Adds the row whose value was just added to that alternative. */
  def endRow(tag: Int): Unit = {
    tags.append(tag.toByte)
    offsets.append(alternatives(tag).length - 1)
    count += 1
  }

  override def appendNull(): Unit = appendZero()
  override def buffers: Seq[Region] = valueBuffers

  override def load(rows: Int, nullRows: Int, first: Long, second: Long, third: Long): Unit = {
    count = rows
    loadValues(first, second)
  }

  protected def appendZero(): Unit = {
    alternatives(0).appendNull()
    endRow(0)
  }

  protected def truncateValues(rows: Int): Unit = {
    val kept = new Array[Int](alternatives.length)
    (0 until rows).foreach(row => kept(tag(row)) += 1)
    alternatives.indices.foreach(index => alternatives(index).truncate(kept(index)))
    tags.truncate(rows)
    offsets.truncate(rows)
  }

  protected def valueBuffers: Seq[Region] =
    Seq(Region(tags.values, count), Region(offsets.values, count))

  protected def loadValues(first: Long, second: Long): Unit = {
    tags.load(count, 0, 0, first, 0)
    offsets.load(count, 0, 0, second, 0)
  }
}
