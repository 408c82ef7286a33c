package colstash.spark.internal.records

/** Takes records, and emits blocks of them in the same order. */
private[colstash] trait BlockMaker extends AutoCloseable {

  /** Copies the record, so the caller may change it afterwards. */
  def write(record: AnyRef): Unit

  /** Emits every record so far. */
  def flush(): Unit

  /** Frees what has not been emitted. */
  def close(): Unit
}
