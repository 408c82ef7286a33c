package colstash.spark.internal.storage

private[colstash] object Hosting {
  val LargestBlock: Long = BlockSize.Largest
}
