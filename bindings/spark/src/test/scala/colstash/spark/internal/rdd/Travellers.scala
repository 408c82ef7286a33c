package colstash.spark.internal.rdd

import java.math.MathContext
import java.time.{Duration, LocalDate}

import scala.collection.{immutable, mutable}

import colstash.spark.internal.rdd.Samples._

/** Records to save with one Scala and load with another. */
object Travellers {
  final case class Order(
      lines: Seq[String],
      sizes: List[Int],
      prices: Vector[Double],
      notes: Map[String, Option[Long]],
      total: BigDecimal,
      delay: Duration)

  /** Its children are Kryo's bytes, and so is all that they hold. */
  final case class Node(value: Any, total: BigDecimal, children: Vector[Node])

  final case class Table(rows: Array[Vector[Int]])

  /** The last is a buffer on Scala 2.12. */
  def orders: Seq[Order] = Seq(
    Seq("a"),
    Vector("a", "b"),
    Array("c", null).toSeq,
    mutable.ArrayBuffer("d").toSeq
  ).zipWithIndex.map { case (lines, index) =>
    Order(
      lines,
      List.range(0, index),
      Vector.fill(index * 20)(0.5),
      (0 until index * 3).map(key => s"key $key" -> Some(key.toLong).filter(_ > 0)).toMap,
      if (index == 0) BigDecimal(1, MathContext.DECIMAL32) else BigDecimal("1.50") * index,
      Duration.ofSeconds(index.toLong)
    )
  }

  /** What each Scala reads from the other, whether it is in columns or in Kryo's bytes. */
  def portable: Seq[Any] = Seq(0, 1, 2, 3, 4, 5, 40, 2000).flatMap { size =>
    val pairs = (0 until size).map(key => key -> s"value $key")
    Seq[Any](pairs.toList, pairs.toVector, pairs.toMap, pairs.toSet) ++
      Seq[Any](immutable.HashMap(pairs: _*), immutable.HashSet(pairs: _*))
  } ++ Seq[Any](
    mutable.ArrayBuffer(1, 2),
    mutable.ListBuffer(1, 2),
    mutable.HashMap(1 -> 2),
    mutable.HashSet(1),
    None,
    Some(Left(1)),
    Right((1, 2L)),
    (1, "a", 2.5),
    scala.util.Success(1),
    (),
    Symbol("name"),
    Weekday.Monday,
    Goldfish,
    Array((1, "a"), null),
    Array(Option(1), None),
    Array(List(1), Nil),
    Array(BigDecimal(1)),
    person(1),
    BigDecimal("0." + "3" * 50),
    LocalDate.MIN,
    new javax.xml.namespace.QName("space", "name"), // Kryo reaches its fields only on Java 11.
    java.util.List.of(1, 2)
  )

  def inKryo(value: Any): Node = {
    val leaf = Node(value, BigDecimal("2.50"), Vector.empty)
    Node(null, 0, Vector(Node(null, 1, Vector(leaf))))
  }

  /** What may be refused instead. */
  def doubtful: Seq[Any] = Seq[Any](
    1 to 5,
    1L until 5L,
    immutable.Queue(1, 2),
    immutable.ListMap(2 -> 1, 1 -> 2),
    immutable.ListSet(2, 1),
    immutable.TreeMap(2 -> 1),
    immutable.BitSet(1, 70),
    mutable.LinkedHashMap(2 -> 1, 1 -> 2),
    mutable.Queue(1),
    OwnCollections.lazyList,
    inKryo(BigInt(7)),
    inKryo(Array(1, 2).toSeq),
    inKryo(1 to 3),
    inKryo(Array(Vector(1), Vector(2))),
    inKryo(Table(Array(Vector(1), Vector(2))))
  )
}
