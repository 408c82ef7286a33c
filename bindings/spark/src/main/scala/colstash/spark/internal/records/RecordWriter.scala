package colstash.spark.internal.records

import scala.collection.mutable

import colstash.spark.internal.Using
import colstash.spark.internal.jni.{Block, WriteGuard}

/**
 * Turns any records into few blocks.
 *
 * Learning ends many blocks early. Those are held back, and then written again together in the
 * latest schema, so no record is written more than twice.
 *
 * @param emit takes over each block, and is told its size before encoding
 */
private[colstash] final class RecordWriter(
    catalog: Catalog,
    blockBytes: Long,
    emit: (Block, Long) => Unit)
    extends BlockMaker {
  private val smallBytes = blockBytes / 8
  private val held = mutable.Queue.empty[(Block, Long)]
  private var heldBytes = 0L
  private val writer = new LearningWriter(catalog, Slot(), blockBytes, finished)
  private val guard = new WriteGuard

  def write(record: AnyRef): Unit = guard(writer.write(record))

  def flush(): Unit = guard {
    writer.flush()
    emitHeld()
  }

  def close(): Unit = {
    writer.close()
    held.dequeueAll(_ => true).foreach(_._1.close())
  }

  private def finished(block: Block, rawBytes: Long): Unit =
    if (rawBytes < smallBytes) {
      held += block -> rawBytes
      heldBytes += rawBytes
      if (heldBytes >= smallBytes) {
        emitHeld()
      }
    } else {
      Using.resource(block) { large =>
        emitHeld()
        emit(large.pin(), rawBytes)
      }
    }

  private def emitHeld(): Unit = {
    if (held.length == 1) {
      emit.tupled(held.dequeue())
    } else if (held.nonEmpty) {
      val blocks = Iterator.fill(held.length)(held.dequeue()._1)
      Using.resources(
        new RecordReader(catalog, blocks),
        new LearningWriter(catalog, writer.slot, blockBytes, emit)) { (records, joined) =>
        records.foreach(joined.write)
        joined.flush()
      }
    }
    heldBytes = 0
  }
}
