package colstash.spark.internal.records

/** Moves objects to and from one column, for one thread at a time. */
private[records] abstract class Codec {

  /** Appends the value, or returns false if it does not fit. Part of it may then be left. */
  def write(value: AnyRef): Boolean

  /** Whether write() refuses nulls and other classes itself. The rest must not be given any. */
  def checksClass: Boolean = false

  def read(row: Int): AnyRef

  /** The values of `count` rows. The commonest codecs build them a column at a time. */
  def readAll(from: Int, count: Int): Array[AnyRef] = {
    val values = new Array[AnyRef](count)
    var index = 0
    while (index < count) {
      values(index) = read(from + index)
      index += 1
    }
    values
  }
}
