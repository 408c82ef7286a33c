package colstash.spark.internal.columns

import java.util.Arrays

/** A growable bitmap in Arrow's bit order. Every bit is clear until it is set. */
private[columns] final class Bits {
  private var bytes = Array.emptyByteArray

  def apply(index: Int): Boolean =
    (index >>> 3) < bytes.length && (bytes(index >>> 3) >> (index & 7) & 1) != 0

  def set(index: Int): Unit = {
    reserve(index + 1)
    bytes(index >>> 3) = (bytes(index >>> 3) | 1 << (index & 7)).toByte
  }

  /** Clears the bits from `index` on. */
  def truncate(index: Int): Unit =
    if ((index >>> 3) < bytes.length) {
      bytes(index >>> 3) = (bytes(index >>> 3) & ((1 << (index & 7)) - 1)).toByte
      Arrays.fill(bytes, (index >>> 3) + 1, bytes.length, 0.toByte)
    }

  def region(count: Int): Region = {
    reserve(count)
    Region(bytes, byteCount(count))
  }

  /** Becomes the opposite of the first `count` bits of `other`, and clear after them. */
  def invert(other: Bits, count: Int): Unit = {
    reserve(count)
    other.reserve(count)
    var index = 0
    while (index < byteCount(count)) {
      bytes(index) = (~other.bytes(index)).toByte
      index += 1
    }
    truncate(count)
  }

  private def byteCount(bits: Int): Int = (bits + 7) >>> 3

  private def reserve(bits: Int): Unit =
    if (byteCount(bits) > bytes.length) {
      bytes = Arrays.copyOf(bytes, Region.grownLength(bytes.length, byteCount(bits)))
    }
}
