package colstash.spark.internal.storage

import java.nio.ByteBuffer
import java.nio.channels.FileChannel
import java.util.Arrays

import colstash.spark.ColstashException

/** Bytes that can be read at any offset. */
private[storage] trait Bytes extends AutoCloseable {
  def size: Long

  /** Fills `into`, from a range that is within `size`. */
  def read(offset: Long, into: ByteBuffer): Unit
}

private[storage] final class ChunkedBytes(all: Array[ByteBuffer]) extends Bytes {
  private val chunks = all.filter(_.hasRemaining)
  private val starts = chunks.scanLeft(0L)(_ + _.remaining)

  def size: Long = starts.last

  def read(offset: Long, into: ByteBuffer): Unit = {
    val found = Arrays.binarySearch(starts, offset)
    var index = if (found >= 0) found else -found - 2
    var skipped = (offset - starts(index)).toInt
    while (into.hasRemaining) {
      val part = chunks(index).slice()
      part.position(skipped)
      part.limit(skipped + part.remaining.min(into.remaining))
      into.put(part)
      index += 1
      skipped = 0
    }
  }

  def close(): Unit = ()
}

private[storage] final class FileBytes(
    name: String,
    channel: FileChannel,
    start: Long,
    val size: Long)
    extends Bytes {

  def read(offset: Long, into: ByteBuffer): Unit = {
    val end = start + offset + into.remaining
    while (into.hasRemaining) {
      if (channel.read(into, end - into.remaining) < 0) {
        throw new ColstashException(s"the file of the cached partition $name is cut short")
      }
    }
  }

  def close(): Unit = channel.close()
}
