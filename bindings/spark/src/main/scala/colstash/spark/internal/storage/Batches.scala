package colstash.spark.internal.storage

import colstash.spark.internal.jni.BlockScan

/**
 * A task's pass over a run of blocks. Whatever it has open is freed when the task ends, so a reader
 * may stop at any point.
 *
 * @param scans opens each as it is pulled; they are closed here
 * @param onSkipped is told how many chunks each scan skipped, once it has ended
 */
private[colstash] final class Batches(scans: Iterator[BlockScan], onSkipped: Long => Unit) {
  @volatile private var scan: BlockScan = _
  private val taskEnd = new TaskEnd(() => Option(scan).foreach(_.close()))

  /** Loads the next batch into the columns of its scan, or returns false at the end. */
  def next(): Boolean = {
    while (scan == null || !scan.next()) {
      for (ended <- Option(scan)) {
        onSkipped(ended.skippedChunks)
        ended.close()
      }
      scan = null
      if (!scans.hasNext) {
        taskEnd.cancel()
        return false
      }
      scan = scans.next()
    }
    true
  }
}
