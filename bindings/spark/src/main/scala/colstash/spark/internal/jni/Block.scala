package colstash.spark.internal.jni

import java.io.{ByteArrayInputStream, ByteArrayOutputStream, InputStream, OutputStream}

import colstash.spark.internal.Using
import colstash.spark.internal.columns.{Field, StructColumn}

/** One pin on a native block, which is freed with its last pin. Any thread may use it. */
private[colstash] final class Block private[jni] (address: Long)
    extends NativeResource(address, Native.blockFree) {
  private val summary = Native.blockSummarize(address)

  def rows: Long = summary.rows

  /** All the native memory that it occupies or, if it is read from a file, the size of that. */
  def bytes: Long = summary.bytes

  /** Whether every record has the same type. */
  def homogeneous: Boolean = summary.homogeneous

  /** A struct of its columns. Records that are not structs are one column, named "value". */
  def schema: Field = Schemas.fromNative(call(Native.blockSchema))

  /** Another pin, to be closed separately. */
  def pin(): Block = new Block(call(Native.blockPin))

  /**
   * Opens a scan that loads each batch into `into`, and has a pin of its own. The children of
   * `into` name the columns to decode, and must have their types.
   *
   * @param as the type to read the block as, if not its own. It may be wider, as its dataset's is
   */
  def scan(into: StructColumn, filter: Seq[Condition], as: Option[Field]): BlockScan = {
    val columns = into.field.children.map(column => Schemas.nameBytes(column.name)).toArray
    val conditions = filter.flatMap(_.toNative).toArray
    val wanted = as.map(Schemas.toNative).orNull
    BlockScan(call(Native.scanOpen(_, columns, conditions, BlockScan.BatchRows, wanted)), into)
  }

  def write(out: OutputStream): Unit = streaming(Native.blockWrite(_, out))

  def toBytes: Array[Byte] = {
    val out = new ByteArrayOutputStream
    write(out)
    out.toByteArray
  }

  /** Runs a slow call under a pin of its own: Spark closes blocks while it holds its own locks. */
  private[jni] def streaming[Result](body: Long => Result): Result =
    Using.resource(pin())(_.call(body))
}

private[colstash] object Block {

  /** Validates what write() produced, and reads nothing past its end. */
  def read(in: InputStream): Block = {
    NativeLibrary.load()
    new Block(Native.blockRead(in))
  }

  def fromBytes(bytes: Array[Byte]): Block = read(new ByteArrayInputStream(bytes))
}
