package colstash.spark.internal.rdd

import scala.util.Random

import colstash.spark.internal.rdd.Samples._

/** Records whose types agree for the most part, as those of an RDD do. */
final class RandomRecords(seed: Long) {
  private val random = new Random(seed)

  def take(count: Int): Vector[Any] = {
    val source = sourceOf(depth = 4)
    Vector.fill(count)(source())
  }

  private def sourceOf(depth: Int): () => Any = {
    lazy val first = sourceOf(depth - 1)
    lazy val second = sourceOf(depth - 1)
    val rarity = 1 << random.nextInt(10)
    def rarely = random.nextInt(rarity + 1) == 0
    def size = random.nextInt(7)

    random.nextInt(if (depth == 0) 8 else 24) match {
      case 0 => () => random.nextInt()
      case 1 => () => java.lang.Double.longBitsToDouble(random.nextLong())
      case 2 => () => if (rarely) s"${0xd800.toChar}" else random.nextString(size)
      case 3 => () => pet(random.nextInt(100))
      case 4 => () => (random.nextInt(), random.nextLong())
      case 5 => () => Array.fill(size)(random.nextFloat())
      case 6 => () => java.time.Duration.ofNanos(random.nextLong())
      case 7 => () => random.nextBoolean()
      case 8 | 9 | 10 => () => if (rarely) null else first()
      case 11 | 12 | 13 => () => if (rarely) second() else first()
      case 14 | 15 => () => if (rarely) None else Some(first())
      case 16 => () => if (rarely) Some(first()) else None
      case 17 | 18 => () => (first(), second())
      case 19 => () => List.fill(size)(first())
      case 20 => () => Array.fill[Any](size)(first())
      case 21 => () => (0 until size).map(key => s"key $key" -> first()).toMap
      case 22 => () => if (rarely) Left(first()) else Right(second())
      case _ => () => Box(first())
    }
  }
}
