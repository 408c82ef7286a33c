package colstash.spark.records

/** Moves objects to and from one column, for one thread at a time. */
private[records] abstract class Codec {

  /** Appends the value, or returns false if it does not fit. Part of it may then be left. */
  def write(value: AnyRef): Boolean

  def read(row: Int): AnyRef
}
