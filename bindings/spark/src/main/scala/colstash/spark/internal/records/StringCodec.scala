package colstash.spark.internal.records

import java.lang.invoke.MethodHandles
import java.nio.ByteOrder.nativeOrder
import java.nio.charset.StandardCharsets.UTF_8

import scala.annotation.nowarn

import colstash.spark.internal.columns.BytesColumn
import colstash.spark.internal.records.Fields.unsafe

/** Strings as UTF-8. It refuses one with an unpaired surrogate, which UTF-8 cannot express. */
private[records] final class StringCodec(column: BytesColumn) extends Codec {
  import StringCodec._

  override def checksClass: Boolean = true

  def write(value: AnyRef): Boolean = value match {
    case text: String => writeAscii(text) || writeUnicode(text)
    case _ => false
  }

  def read(row: Int): String = {
    val start = column.start(row)
    val size = column.size(row)
    if (isAscii(column.data, start, size)) fromAscii(column.data, start, size)
    else new String(column.data, start, size, UTF_8)
  }

  override def readAll(from: Int, count: Int): Array[AnyRef] = {
    val data = column.data
    var start = column.start(from)
    if (isAscii(data, start, column.start(from + count) - start)) {
      val strings = new Array[AnyRef](count)
      var index = 0
      while (index < count) {
        val end = column.start(from + index + 1)
        strings(index) = fromAscii(data, start, end - start)
        start = end
        index += 1
      }
      strings
    } else {
      super.readAll(from, count)
    }
  }

  private def writeAscii(text: String): Boolean = {
    val latin1 = latin1Of(text)
    latin1 != null && isAscii(latin1, 0, latin1.length) && {
      column.append(latin1)
      true
    }
  }

  private def writeUnicode(text: String): Boolean = isWellFormed(text) && {
    column.append(text.getBytes(UTF_8))
    true
  }
}

private[records] object StringCodec {
  private val HighBits = 0x8080808080808080L
  private val Words = MethodHandles.byteArrayViewVarHandle(classOf[Array[Long]], nativeOrder)

  // HotSpot and OpenJ9 keep a string as bytes, with a coder that is 0 if they are Latin-1.
  private val ValueOffset = offsetOf("value", classOf[Array[Byte]])
  private val CoderOffset = offsetOf("coder", classOf[Byte])

  def isWellFormed(text: String): Boolean = {
    var index = 0
    var paired = true
    while (paired && index < text.length) {
      val point = text.codePointAt(index)
      paired = point < Character.MIN_SURROGATE || point > Character.MAX_SURROGATE
      index += Character.charCount(point)
    }
    paired
  }

  /** The string's own array, which must not be changed, or null. */
  private def latin1Of(text: String): Array[Byte] =
    if (ValueOffset < 0 || CoderOffset < 0 || unsafe.getByte(text, CoderOffset) != 0) null
    else unsafe.getObject(text, ValueOffset).asInstanceOf[Array[Byte]]

  private def isAscii(bytes: Array[Byte], start: Int, size: Int): Boolean = {
    val end = start + size
    var bits = 0L
    var at = start
    if (size >= 8) {
      bits = wordAt(bytes, start) | wordAt(bytes, end - 8)
      at += 8
      while (at < end - 8) {
        bits |= wordAt(bytes, at)
        at += 8
      }
    } else {
      while (at < end) {
        bits |= bytes(at)
        at += 1
      }
    }
    (bits & HighBits) == 0
  }

  private def wordAt(bytes: Array[Byte], at: Int): Long = Words.get(bytes, at): Long

  // The constructor that takes a charset is too large for the JIT compiler to inline.
  @nowarn("cat=deprecation")
  private def fromAscii(bytes: Array[Byte], start: Int, size: Int): String =
    new String(bytes, 0, start, size)

  private def offsetOf(name: String, declared: Class[_]): Long =
    classOf[String].getDeclaredFields
      .find(field => field.getName == name && field.getType == declared)
      .fold(-1L)(Fields.offsetOf)
}
