package colstash.spark.internal.storage

import org.apache.spark.TaskContext
import org.apache.spark.memory.{ColstashPool, MemoryConsumer, TaskMemoryManager}

import colstash.spark.internal.Iterators.followedBy

/**
 * Charges a task's execution memory for the block that it is writing or reading. It takes what it
 * can get without waiting, and gives way to the task's other operators. Outside a task it does
 * nothing. Any thread may close it, and the end of the task does.
 */
private[colstash] final class WorkingMemory extends AutoCloseable {
  import WorkingMemory._

  private val account = Option(TaskContext.get()).map(ColstashPool.managerOf).map(new Account(_))
  private val taskEnd = new TaskEnd(() => account.foreach(_.close()))

  /** Raises the charge towards `bytes`, and returns what it now is. */
  def cover(bytes: Long): Long = account.fold(bytes)(_.cover(bytes))

  /** Charges for writing a block of up to `wanted` bytes before encoding, and returns its size. */
  def blockBytes(wanted: Long): Long =
    (cover(wanted * BlockSize.CopiesToWrite) / BlockSize.CopiesToWrite).max(BlockSize.Smallest)

  /** The same elements, after the last of which this is closed. */
  def closeAfter[T](elements: Iterator[T]): Iterator[T] = followedBy(elements)(close())

  def close(): Unit = {
    taskEnd.cancel()
    account.foreach(_.close())
  }
}

private[colstash] object WorkingMemory {

  /** Charges for the blocks that `write` makes for files, which do not shrink if it is refused. */
  def saving[T](write: Long => Iterator[T]): Iterator[T] = {
    val memory = new WorkingMemory
    memory.cover(BlockSize.generous * BlockSize.CopiesToWrite)
    memory.closeAfter(write(BlockSize.generous))
  }

  /** Guarded by the lock of `memory`, which Spark holds when it calls spill(). */
  private final class Account(memory: TaskMemoryManager)
      extends MemoryConsumer(memory, 0, ColstashPool.mode) {
    private var growing = true

    // A block that is being evicted is written under a lock that must be taken after this one.
    def cover(bytes: Long): Long =
      if (ColstashPool.isLocked) bytes
      else {
        memory.synchronized {
          val more =
            if (growing && getUsed < bytes) (bytes - getUsed).min(ColstashPool.available) else 0L
          if (more > 0) {
            acquireMemory(more)
          }
          getUsed
        }
      }

    override def spill(bytes: Long, trigger: MemoryConsumer): Long =
      if (trigger eq this) 0 else shrink(bytes)

    def close(): Unit = if (getUsed > 0 || !ColstashPool.isLocked) shrink(Long.MaxValue): Unit

    private def shrink(bytes: Long): Long = memory.synchronized {
      growing = false
      val freed = bytes.min(getUsed)
      if (freed > 0) {
        freeMemory(freed)
      }
      freed
    }
  }
}
