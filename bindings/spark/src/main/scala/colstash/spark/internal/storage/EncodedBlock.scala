package colstash.spark.internal.storage

import java.io.OutputStream
import java.nio.ByteBuffer

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql.columnar.CachedBatch

import colstash.spark.ColstashException
import colstash.spark.internal.Using
import colstash.spark.internal.jni.{Block, HostFile}

/** An element of a persisted RDD. Its `sizeInBytes` is before encoding, as the planner expects. */
private[colstash] trait CachedBlock extends CachedBatch {

  /** As it is stored. */
  def length: Long

  /** A pin, to be closed. It must be opened before the end of its partition is asked for. */
  def open(): Block
}

private[colstash] object CachedBlock {
  def open(element: CachedBatch): Block = element match {
    case block: CachedBlock => block.open()
    case other => throw new ColstashException(s"${other.getClass} was not cached by colstash")
  }
}

/** A block's bytes on the heap, on their way to Spark or from a stream. */
private[colstash] final class EncodedBlock(
    val numRows: Int,
    val sizeInBytes: Long,
    val pieces: Array[Array[Byte]])
    extends CachedBlock
    with Serializable {

  def length: Long = pieces.foldLeft(0L)(_ + _.length)

  def open(): Block = new HostFile("a cached block", length, trusted = true) {
    private val bytes = new ChunkedBytes(pieces.map(ByteBuffer.wrap))

    def read(offset: Long, into: ByteBuffer): Unit = bytes.read(offset, into)
    def willRead(offset: Long, length: Long): Unit = ()
    def close(): Unit = ()
  }.openBlock()
}

private[colstash] object EncodedBlock {

  /** With its array's header, a quarter of G1's smallest region, so none of the heap is wasted. */
  val PieceBytes: Int = (256 << 10) - 64

  /** Closes the block. */
  def apply(block: Block, rawBytes: Long): EncodedBlock = Using.resource(block) { _ =>
    val out = new Pieces(block.bytes.min(PieceBytes.toLong).toInt)
    block.write(out)
    new EncodedBlock(Math.toIntExact(block.rows), rawBytes, out.result())
  }

  private final class Pieces(firstBytes: Int) extends OutputStream {
    private val full = ArrayBuffer.empty[Array[Byte]]
    private var last = ByteBuffer.allocate(firstBytes)

    override def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit = {
      var done = 0
      while (done < length) {
        if (!last.hasRemaining) {
          full += last.array
          last = ByteBuffer.allocate(PieceBytes)
        }
        val count = (length - done).min(last.remaining)
        last.put(bytes, offset + done, count)
        done += count
      }
    }

    def result(): Array[Array[Byte]] =
      (full :+ java.util.Arrays.copyOf(last.array, last.position())).toArray
  }
}
