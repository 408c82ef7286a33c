package colstash.spark.internal.storage

import java.nio.ByteBuffer

import colstash.spark.ColstashException

/**
 * A stored partition is each of its blocks after one of these, and then [[Header.End]]. So even an
 * empty one has a size, which Spark takes as the sign that it is cached.
 */
private[storage] final case class Header(length: Long, rows: Int, rawBytes: Long) {
  def toBytes: Array[Byte] =
    ByteBuffer
      .allocate(Header.Size)
      .putLong(length)
      .putInt(rows)
      .putLong(rawBytes)
      .putInt(hashCode)
      .array

  // The same in every JVM, and on every Scala.
  override def hashCode: Int = java.util.Arrays.hashCode(Array(length, rows.toLong, rawBytes))
}

private[storage] object Header {
  val Size = 24
  val End: Header = Header(0, 0, 0)

  /**
   * @param left how many of the partition's bytes have not been passed
   * @param read fills an array with the next of them
   */
  def next(name: String, left: Long)(read: Array[Byte] => Unit): Header = {
    def check(sound: Boolean): Unit =
      if (!sound) throw new ColstashException(s"the cached partition $name is damaged")
    check(left >= Size)
    val bytes = ByteBuffer.allocate(Size)
    read(bytes.array)
    val header = Header(bytes.getLong(), bytes.getInt(), bytes.getLong())
    check(bytes.getInt() == header.hashCode && header.length >= 0 && header.length <= left - Size)
    check(header != End || left == Size)
    header
  }
}
