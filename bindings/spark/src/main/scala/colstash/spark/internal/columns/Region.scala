package colstash.spark.internal.columns

import org.apache.spark.unsafe.Platform

import colstash.spark.ColstashException

/** The first `bytes` of a primitive array, whose elements begin at `base`. */
private[colstash] final class Region private (array: AnyRef, base: Int, val bytes: Long) {
  def copyTo(address: Long): Unit = Platform.copyMemory(array, base, null, address, bytes)
  def copyFrom(address: Long): Unit = Platform.copyMemory(null, address, array, base, bytes)
}

private[colstash] object Region {
  private val LongestArray = Int.MaxValue - 16

  val Empty: Region = Region(Array.emptyByteArray, 0)

  /** The first `count` elements. */
  def apply(array: AnyRef, count: Int): Region = {
    require(count >= 0 && count <= java.lang.reflect.Array.getLength(array))
    val (base, width) = array match {
      case _: Array[Byte] => (Platform.BYTE_ARRAY_OFFSET, 1L)
      case _: Array[Short] => (Platform.SHORT_ARRAY_OFFSET, 2L)
      case _: Array[Int] => (Platform.INT_ARRAY_OFFSET, 4L)
      case _: Array[Long] => (Platform.LONG_ARRAY_OFFSET, 8L)
      case _: Array[Float] => (Platform.FLOAT_ARRAY_OFFSET, 4L)
      case _: Array[Double] => (Platform.DOUBLE_ARRAY_OFFSET, 8L)
      case _ => throw new IllegalArgumentException(s"${array.getClass} is no array of numbers")
    }
    new Region(array, base, width * count)
  }

  /** The length to give an array of `length` elements that must hold `needed`. */
  def grownLength(length: Int, needed: Long): Int = {
    if (needed > LongestArray) {
      throw new ColstashException(
        s"one column of one record needs $needed elements, and an array holds only $LongestArray")
    }
    needed.max(2L * length).max(16L).min(LongestArray.toLong).toInt
  }
}
