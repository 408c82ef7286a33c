package colstash.spark.internal.columns

import colstash.spark.ColstashException

/**
 * Values of one field, laid out as Arrow lays them out. A writer stages rows in columns, and a scan
 * loads each batch into the same ones.
 *
 * They are on the heap, and batches are copied across. So no row or vector that Spark is given
 * points into native memory, whenever and on whichever thread it is used.
 */
private[colstash] abstract class Column(val field: Field) {
  protected var count: Int = 0
  private var nulls: Int = 0
  private val nullBits = new Bits

  final def length: Int = count
  def nullCount: Int = nulls
  def isNull(row: Int): Boolean = nulls != 0 && nullBits(row)
  def children: IndexedSeq[Column] = Vector.empty

  /** This column and all below it, parents first. */
  final def flattened: IndexedSeq[Column] = this +: children.flatMap(_.flattened)

  /** Adds a null or, if the field cannot hold one, a zero to stand in for it. */
  def appendNull(): Unit = {
    if (field.nullable) {
      nullBits.set(count)
      nulls += 1
    }
    appendZero()
  }

  /** Keeps the first `rows` rows, and drops any half-written one after them. */
  final def truncate(rows: Int): Unit = {
    if (nulls != 0) {
      nulls = if (rows == 0) 0 else nulls - (rows until count).count(nullBits(_))
      nullBits.truncate(rows)
    }
    truncateValues(rows)
    count = rows
  }

  /** Its own values, not counting those of its children. */
  def bytes: Long

  /** Arrow's buffers for the rows. */
  def buffers: Seq[Region] = validity +: valueBuffers

  /** Replaces the rows by a copy of native Arrow buffers. Children are loaded separately. */
  def load(rows: Int, nullRows: Int, first: Long, second: Long, third: Long): Unit = {
    count = rows
    nulls = nullRows
    if (nulls != 0) {
      nullBits.region(rows).copyFrom(first)
      nullBits.invert(nullBits, rows)
    }
    loadValues(second, third)
  }

  protected def appendZero(): Unit
  protected def truncateValues(rows: Int): Unit
  protected def valueBuffers: Seq[Region]
  protected def loadValues(first: Long, second: Long): Unit

  private def validity: Region =
    if (nulls == 0) {
      Region.Empty
    } else {
      val valid = new Bits
      valid.invert(nullBits, count)
      valid.region(count)
    }
}

private[colstash] object Column {

  /** An empty column, with empty children. */
  def apply(field: Field): Column = field.format match {
    case Format.Null => new NullColumn(field)
    case Format.Boolean => new BooleanColumn(field)
    case Format.Int8 | Format.UInt8 => new ByteColumn(field)
    case Format.Int16 | Format.UInt16 => new ShortColumn(field)
    case Format.Int32 | Format.UInt32 | Format.Date | Format.Months => new IntColumn(field)
    case Format.Decimal(_, _, 32) => new IntColumn(field)
    case Format.Int64 | Format.Decimal(_, _, 64) | "ttu" | "ttn" => new LongColumn(field)
    case time if time.startsWith("ts") || time.startsWith("tD") => new LongColumn(field)
    case Format.Decimal(_, _, 128) => new Decimal128Column(field)
    case Format.Float32 => new FloatColumn(field)
    case Format.Float64 => new DoubleColumn(field)
    case Format.String | Format.Binary => new BytesColumn(field)
    case Format.List | Format.Map => new ListColumn(field)
    case Format.Struct => new StructColumn(field)
    case union if union == Format.denseUnion(field.children.length) => new UnionColumn(field)
    case other =>
      throw new ColstashException(
        s"field '${field.name}' has the Arrow format '$other', which Spark cannot read")
  }
}
