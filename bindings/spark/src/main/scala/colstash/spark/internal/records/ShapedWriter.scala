package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Column
import colstash.spark.internal.jni.{Block, BlockWriter}

/**
 * Writes the records that fit one slot, as blocks of about `blockBytes` before encoding.
 *
 * @param emit takes over each block, and is told its size before encoding
 */
private[colstash] final class ShapedWriter(
    catalog: Catalog,
    val slot: Slot,
    blockBytes: Long,
    emit: (Block, Long) => Unit)
    extends BlockMaker {
  private val column = Column(Layout.schemaOf(slot))
  private val restarts = new Restarts
  private val sharing = catalog.kryo.sharing
  private val codec = new Binder(catalog, restarts).bindRecords(slot, column)
  private var writer: BlockWriter = _

  def write(record: AnyRef): Unit =
    if (!offer(record)) {
      throw new ColstashException(
        "a record does not fit the schema that was learned from the same RDD: a lost partition " +
          "was computed again with other records, or a Kryo serializer gives back another class")
    }

  /** If it returns false or throws, nothing of the record is kept. */
  def offer(record: AnyRef): Boolean = {
    val rows = column.length
    var written = false
    sharing.begin()
    try written = codec.write(record)
    finally {
      written &= !sharing.end()
      if (!written) {
        column.truncate(rows)
        restarts.count += 1
      }
    }
    written && endRow()
  }

  /** Leaves the whole record to Kryo, if the slot has an overflow. */
  def offerOverflow(record: AnyRef): Boolean = codec match {
    case union: UnionCodec => union.writeOverflow(record) && endRow()
    case _ => slot.shapes.isEmpty && codec.write(record) && endRow()
  }

  def flush(): Unit = Option(writer).foreach { finished =>
    writer = null
    restarts.count += 1
    emit(finished.finish(), finished.rawBytes)
  }

  def close(): Unit = Option(writer).foreach(_.close())

  private def endRow(): Boolean = {
    if (writer == null) {
      writer = new BlockWriter(column, blockBytes)
    }
    writer.endRow()
    if (writer.isFull) {
      flush()
    }
    true
  }
}
