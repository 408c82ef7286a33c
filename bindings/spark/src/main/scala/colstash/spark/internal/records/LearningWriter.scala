package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.jni.Block

/**
 * Writes any records. A block has one schema, so one that does not fit what has been learned so far
 * ends the block.
 *
 * @param emit takes over each block, and is told its size before encoding
 */
private[records] final class LearningWriter(
    catalog: Catalog,
    initial: Slot,
    blockBytes: Long,
    emit: (Block, Long) => Unit)
    extends BlockMaker {
  private var writer = new ShapedWriter(catalog, initial, blockBytes, emit)

  def slot: Slot = writer.slot

  def write(record: AnyRef): Unit =
    if (!writer.offer(record)) {
      writeMisfit(record)
    }

  def flush(): Unit = writer.flush()

  def close(): Unit = writer.close()

  private def writeMisfit(record: AnyRef): Unit = {
    val fits = reshape(Learner.widen(catalog, slot, record)) && writer.offer(record)
    if (!fits) {
      // No columns can hold it: it has a cycle, or refers to one mutable object twice.
      reshape(slot.copy(overflows = true))
      if (!writer.offerOverflow(record)) {
        throw new ColstashException(s"cannot store a ${record.getClass.getName}")
      }
    }
  }

  private def reshape(wider: Slot): Boolean = wider != slot && {
    flush()
    writer = new ShapedWriter(catalog, wider, blockBytes, emit)
    true
  }
}
