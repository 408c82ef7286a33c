package colstash.spark.internal.storage

import org.apache.spark.memory.ColstashPool

/** How large a block should be, in bytes before encoding. */
private[colstash] object BlockSize {

  /** Blocks stop getting faster to write or read at about this size. */
  val Largest: Long = 16L << 20
  val Smallest: Long = 256L << 10

  /** Writing a block takes its staged rows, the encoders' scratch and the result. */
  val CopiesToWrite = 3

  /** About 8,000 rows of numbers. With fewer, a query of a few columns feels each block's opening. */
  private val BytesPerField = 64L << 10

  /** Writing one takes a 16th of a task's share of this executor's pool. */
  def usual: Long = within(share / 16)

  /** For a table of so many fields. Writing one takes up to half of a task's share. */
  def forWidth(fields: Int): Long = (fields * BytesPerField).min(generous).max(usual)

  /** Writing one takes half of a task's share. */
  def generous: Long = within(share / 2)

  private def share: Long = ColstashPool.bytesPerTask

  private def within(workingBytes: Long): Long =
    (workingBytes / CopiesToWrite).max(Smallest).min(Largest)
}
