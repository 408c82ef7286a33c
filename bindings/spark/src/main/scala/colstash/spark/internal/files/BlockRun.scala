package colstash.spark.internal.files

import colstash.spark.ColstashException
import colstash.spark.internal.jni.{Block, NativeResource, SavedBlock}
import colstash.spark.internal.storage.TaskEnd

/**
 * A task's pass over the block files of a partition. Each footer is fetched while the block before
 * it is read. A block must be done with before the end of the run is asked for.
 */
private[files] final class BlockRun(directory: Directory, run: IndexedSeq[SavedBlock])
    extends Iterator[Block] {
  private val files = directory.open()
  private var position = 0
  private var upcoming = Option.empty[BlockFile]
  private var closed = false
  private val taskEnd = new TaskEnd(() => close())

  def hasNext: Boolean = position < run.length || {
    taskEnd.cancel()
    close()
    false
  }

  def next(): Block = {
    val saved = run(position)
    val file = advance()
    NativeResource.prepared(file.openBlock()) { block =>
      try saved.check(block)
      catch {
        case cause: ColstashException =>
          throw new ColstashException(s"${file.name}: ${cause.getMessage}", cause)
      }
    }
  }

  private def advance(): BlockFile = synchronized {
    if (closed) {
      throw new ColstashException(s"${files.path} was read after its task had ended")
    }
    val file = upcoming.getOrElse(files.blockFile(run(position)))
    position += 1
    upcoming = run.lift(position).map(files.blockFile)
    file
  }

  private def close(): Unit = synchronized {
    if (!closed) {
      closed = true
      upcoming.foreach(_.close())
      files.close()
    }
  }
}
