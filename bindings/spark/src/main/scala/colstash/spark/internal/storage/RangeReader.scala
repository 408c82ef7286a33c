package colstash.spark.internal.storage

import java.nio.ByteBuffer

import scala.collection.AbstractIterator

import org.apache.spark.SparkEnv
import org.apache.spark.memory.ColstashPool

import colstash.spark.ColstashException
import colstash.spark.internal.jni.{Block, HostFile}

/**
 * The blocks of a stored partition, of which a scan copies only the ranges that it needs.
 *
 * @param release lets Spark free the bytes. It is called once the last block has been passed and
 *   every pin closed, or when the task ends. Later reads throw
 */
private[storage] final class RangeReader(name: String, bytes: Bytes, release: () => Unit)
    extends AbstractIterator[CachedBlock] {
  private val environment = SparkEnv.get
  private val charge = new WorkingMemory
  private var position = 0L
  private var upcoming = Option.empty[Header]
  private var users = 1 // This iterator and the open blocks, guarded by this object's lock.
  private val taskEnd: TaskEnd = new TaskEnd(() => dismiss(Int.MaxValue): Unit)

  def hasNext: Boolean = {
    if (upcoming.isEmpty) {
      upcoming = Some(
        Header.next(name, bytes.size - position)(into => copy(position, ByteBuffer.wrap(into))))
      if (upcoming.contains(Header.End)) {
        leave()
      }
    }
    !upcoming.contains(Header.End)
  }

  def next(): CachedBlock =
    if (!hasNext) Iterator.empty.next()
    else {
      val block = new Stored(upcoming.get, position + Header.Size)
      position += Header.Size + upcoming.get.length
      upcoming = None
      block
    }

  private final class Stored(header: Header, start: Long) extends CachedBlock {
    def length: Long = header.length
    def numRows: Int = header.rows
    def sizeInBytes: Long = header.rawBytes

    def open(): Block = {
      if (bytes.isInstanceOf[FileBytes]) {
        charge.cover(header.length)
      }
      whileHeld(users += 1)
      new HostFile(s"the cached partition $name", header.length, trusted = true) {
        def read(offset: Long, into: ByteBuffer): Unit = copy(start + offset, into)
        def willRead(offset: Long, length: Long): Unit = ()
        def close(): Unit = leave()
      }.openBlock()
    }
  }

  private def copy(offset: Long, into: ByteBuffer): Unit = whileHeld(bytes.read(offset, into))

  // A context that stops frees its blocks without waiting for their readers.
  private def whileHeld(use: => Unit): Unit = synchronized {
    if (users == 0 || ColstashPool.hasStopped(environment)) {
      throw new ColstashException(s"$name was used after it was freed: its task has ended")
    }
    use
  }

  private def leave(): Unit = if (dismiss(1)) taskEnd.cancel()

  /** Whether these were the last users. */
  private def dismiss(count: Int): Boolean = {
    val last = synchronized {
      val before = users
      users = (users - count).max(0)
      before > 0 && users == 0
    }
    if (last) {
      charge.close()
      try bytes.close()
      finally release()
    }
    last
  }
}
