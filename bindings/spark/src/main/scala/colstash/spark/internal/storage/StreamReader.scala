package colstash.spark.internal.storage

import java.io.{DataInputStream, InputStream}
import java.util.concurrent.atomic.AtomicBoolean

import scala.collection.AbstractIterator

/**
 * The blocks of a partition that is encrypted or was fetched, each read whole.
 *
 * @param release is called once, after the last block or when the task ends
 */
private[storage] final class StreamReader(
    name: String,
    stream: InputStream,
    storedBytes: Long,
    release: () => Unit)
    extends AbstractIterator[CachedBlock] {
  private val in = new DataInputStream(stream)
  private val charge = new WorkingMemory
  private val closed = new AtomicBoolean
  private var left = storedBytes
  private var upcoming = Option.empty[Header]
  private val taskEnd = new TaskEnd(() => close())

  def hasNext: Boolean = {
    if (upcoming.isEmpty) {
      upcoming = Some(Header.next(name, left)(in.readFully))
      if (upcoming.contains(Header.End)) {
        taskEnd.cancel()
        close()
      }
    }
    !upcoming.contains(Header.End)
  }

  def next(): CachedBlock =
    if (!hasNext) Iterator.empty.next()
    else {
      val header = upcoming.get
      charge.cover(2 * header.length) // The block, and a scan's copy of its parts.
      val pieces = (0L until header.length by EncodedBlock.PieceBytes.toLong).map { start =>
        val piece =
          new Array[Byte]((header.length - start).min(EncodedBlock.PieceBytes.toLong).toInt)
        in.readFully(piece)
        piece
      }
      left -= Header.Size + header.length
      upcoming = None
      new EncodedBlock(header.rows, header.rawBytes, pieces.toArray)
    }

  private def close(): Unit =
    if (!closed.getAndSet(true)) {
      charge.close()
      try in.close()
      finally release()
    }
}
