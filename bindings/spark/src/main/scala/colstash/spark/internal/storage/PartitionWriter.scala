package colstash.spark.internal.storage

import java.nio.ByteBuffer
import java.nio.channels.WritableByteChannel

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.storage.{ColstashSlot, StorageLevel}
import org.apache.spark.unsafe.Platform

/**
 * Stores one partition, in a slot that this task has locked for writing. Memory is reserved for
 * each block before it is kept. Once that is refused, the partition goes to disk if it may.
 */
private[storage] final class PartitionWriter(slot: ColstashSlot, level: StorageLevel) {
  private val kept = ArrayBuffer.empty[ByteBuffer]

  /** None if it was stored, and the slot is now locked for reading. Otherwise, all of its blocks. */
  def write(compute: => Iterator[EncodedBlock]): Option[Iterator[CachedBlock]] =
    try {
      val blocks = compute.buffered
      val inMemory = level.useMemory && keepAll(blocks)
      if (inMemory || level.useDisk) {
        if (inMemory) putInMemory() else slot.putOnDisk(spill(blocks, _))
        slot.publish()
        None
      } else Some(handBack() ++ blocks)
    } catch {
      case failure: Throwable =>
        discard()
        slot.abandon()
        throw failure
    }

  private def keepAll(blocks: scala.collection.BufferedIterator[EncodedBlock]): Boolean =
    slot.reserve(Header.Size.toLong) && {
      while (blocks.hasNext && slot.reserve(Header.Size + blocks.head.length)) {
        piecesOf(blocks.next()).foreach(keep)
      }
      !blocks.hasNext
    }

  private def keep(piece: Array[Byte]): Unit =
    if (level.useOffHeap) {
      kept += Platform.allocateDirectBuffer(piece.length)
      kept.last.put(piece).flip(): Unit
    } else kept += ByteBuffer.wrap(piece)

  private def putInMemory(): Unit = {
    keep(Header.End.toBytes)
    slot.putInMemory(kept.toArray)
    kept.clear()
  }

  private def spill(rest: Iterator[EncodedBlock], file: WritableByteChannel): Unit = {
    def append(bytes: ByteBuffer): Unit = while (bytes.hasRemaining) file.write(bytes)
    kept.foreach(chunk => append(chunk.duplicate()))
    discard()
    rest.flatMap(piecesOf(_).iterator).map(ByteBuffer.wrap).foreach(append)
    append(ByteBuffer.wrap(Header.End.toBytes))
  }

  /** The blocks so far, which stay charged until they have been read. */
  private def handBack(): Iterator[CachedBlock] = {
    keep(Header.End.toBytes)
    slot.abandon()
    val bytes = new ChunkedBytes(kept.toArray)
    new RangeReader(slot.name, bytes, () => discard())
  }

  private def discard(): Unit = {
    slot.discard(kept.toArray)
    kept.clear()
  }

  private def piecesOf(block: EncodedBlock): Array[Array[Byte]] =
    Header(block.length, block.numRows, block.sizeInBytes).toBytes +: block.pieces
}
