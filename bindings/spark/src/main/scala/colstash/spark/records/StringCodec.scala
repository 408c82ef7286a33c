package colstash.spark.records

import java.nio.charset.StandardCharsets.UTF_8

import colstash.spark.columns.BytesColumn

/** Strings as UTF-8. It refuses one with an unpaired surrogate, which UTF-8 cannot express. */
private[records] final class StringCodec(column: BytesColumn) extends Codec {

  def write(value: AnyRef): Boolean = {
    val text = value.asInstanceOf[String]
    writeAscii(text) || StringCodec.isWellFormed(text) && {
      column.append(text.getBytes(UTF_8))
      true
    }
  }

  def read(row: Int): String = new String(column.data, column.start(row), column.size(row), UTF_8)

  private def writeAscii(text: String): Boolean = {
    val length = text.length
    val at = column.reserve(length.toLong)
    val data = column.data
    var bits = 0
    var index = 0
    while (index < length) {
      val char = text.charAt(index)
      bits |= char
      data(at + index) = char.toByte
      index += 1
    }
    val ascii = bits < 0x80
    if (ascii) {
      column.endRow(length)
    }
    ascii
  }
}

private[records] object StringCodec {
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
}
