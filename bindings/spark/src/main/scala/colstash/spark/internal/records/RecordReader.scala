package colstash.spark.internal.records

import scala.collection.AbstractIterator

import colstash.spark.internal.columns.{Column, Field, StructColumn}
import colstash.spark.internal.jni.{Block, BlockScan}

/**
 * Rebuilds the records of blocks, one block after another. It closes each block that it takes. The
 * columns and codecs are kept for as long as the schema stays the same.
 *
 * @param saved what to read every block as, unless they are the job's own
 */
private[colstash] final class RecordReader(
    catalog: Catalog,
    blocks: Iterator[Block],
    saved: Option[RecordReader.Saved] = None)
    extends AbstractIterator[AnyRef]
    with AutoCloseable {
  private var schema: Field = _
  private var columns: StructColumn = _
  private var codec: Codec = _
  @volatile private var scan: BlockScan = _
  private var row = 0
  private var rows = 0
  private var built = Array.emptyObjectArray
  private var position = 0

  def hasNext: Boolean = position < built.length || buildMore()

  def next(): AnyRef = {
    if (!hasNext) {
      throw new NoSuchElementException("no records are left")
    }
    position += 1
    built(position - 1)
  }

  /** If records are left, reading them fails: it never looks like the end. */
  def close(): Unit = Option(scan).foreach(_.close())

  private def buildMore(): Boolean = (row < rows || loadBatch()) && {
    built = codec.readAll(row, RecordReader.RecordsAtOnce.min(rows - row))
    position = 0
    row += built.length
    true
  }

  private def loadBatch(): Boolean = {
    while (scan != null && !scan.next() || scan == null && blocks.hasNext) {
      if (scan == null) {
        open(blocks.next())
      } else {
        scan.close()
        scan = null
      }
    }
    row = 0
    rows = if (scan == null) 0 else columns.length
    rows > 0
  }

  private def open(block: Block): Unit =
    try {
      val own = block.schema
      val stored = saved.fold(own)(_.schema)
      if (stored != schema) {
        columns = Column(stored).asInstanceOf[StructColumn]
        codec = RecordReader.bind(catalog, columns, saved.fold[Wanted](Wanted.AsWritten)(_.wanted))
        schema = stored
      }
      scan = block.scan(columns, Nil, as = Some(stored).filter(_.children != own.children))
    } finally block.close()
}

private[colstash] object RecordReader {

  /** The schema of a dataset's manifest, and what its reader expects of the records. */
  final case class Saved(schema: Field, wanted: Wanted) {

    /** Throws if the schema alone shows that they cannot be read. */
    def check(catalog: Catalog): Unit = {
      bind(catalog, Column(schema).asInstanceOf[StructColumn], wanted)
      KryoFields.check(Layout.recordsIn(schema), catalog)
    }
  }

  /** Few enough to be still in the processor's cache when they are used. */
  private val RecordsAtOnce = 128

  private def bind(catalog: Catalog, columns: StructColumn, wanted: Wanted): Codec = {
    val records = Layout.recordsIn(columns.field)
    val root =
      if (records eq columns.field) columns else columns.children.find(_.field eq records).get
    new Binder(catalog, new Restarts, SavedBy.of(records))
      .bindRecords(Layout.slotOf(records), root, wanted)
  }
}
