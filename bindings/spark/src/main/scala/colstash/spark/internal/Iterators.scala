package colstash.spark.internal

private[colstash] object Iterators {

  /** The same elements. `action` runs once they have all been taken. */
  def followedBy[Element](elements: Iterator[Element])(action: => Unit): Iterator[Element] =
    elements ++ {
      action
      Iterator.empty
    }
}
