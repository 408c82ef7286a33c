package colstash.spark.internal.storage

import org.apache.spark.storage.ColstashAccess

/**
 * The native bytes of a whole partition. Spark only samples an array of more than 400 objects, but
 * counts what they share exactly once, so a partition's handles share one of these.
 */
private[storage] final class Charge extends ColstashAccess.KnownSize {
  private var bytes = 0L

  override def estimatedSize: Long = bytes

  def add(blockBytes: Long): Unit = bytes += blockBytes
}

private[storage] object Charge {
  private val expected = new ThreadLocal[(Place, Charge)]

  /** Spark reads a partition into memory on one thread, from its first handle on, and no other. */
  def ofDeserialized(place: Place): Charge = {
    val charge = expected.get match {
      case (`place`, begun) => begun
      case _ => new Charge
    }
    expected.set(place.copy(position = place.position + 1) -> charge)
    charge
  }
}
