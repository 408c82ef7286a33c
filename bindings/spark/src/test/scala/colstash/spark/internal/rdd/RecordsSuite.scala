package colstash.spark.internal.rdd

import java.time._

import scala.collection.{immutable, mutable}

import org.apache.spark.SparkConf
import org.apache.spark.ml.{feature => mlFeature, linalg => ml}
import org.apache.spark.mllib.{linalg => mllib, regression}
import org.apache.spark.serializer.KryoSerializer

import colstash.spark.SparkFixture
import colstash.spark.internal.Converters._
import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block
import colstash.spark.internal.rdd.Exactly.assertSame
import colstash.spark.internal.rdd.Samples._
import colstash.spark.internal.records._

/** From records to blocks and back, with no job to copy them on the way. */
final class RecordsSuite extends SparkFixture {
  private val kryo = new KryoSerializer(
    new SparkConf().set("spark.kryo.registrator", classOf[CelsiusRegistrator].getName))
  private val catalog = new Catalog(new NamedKryo(kryo.newKryo(), exact = true))

  private def encode(records: Iterable[Any], blockBytes: Long = 1 << 20): Vector[Block] = {
    val blocks = Vector.newBuilder[Block]
    Using.resource(new RecordWriter(catalog, blockBytes, (block, _) => blocks += block)) { writer =>
      records.iterator.foreach(record => writer.write(record.asInstanceOf[AnyRef]))
      writer.flush()
    }
    blocks.result()
  }

  private def copied[T](records: Iterable[T], blockBytes: Long = 1 << 20): Vector[T] =
    Using.resource(new RecordReader(catalog, encode(records, blockBytes).iterator)) {
      _.map(_.asInstanceOf[T]).toVector
    }

  private def slotOf(records: Any*): Slot =
    encode(records)
      .map(Using.resource(_)(block => Layout.slotOf(Layout.recordsIn(block.schema))))
      .reduce(_.merge(_))

  /** Together, each alone, and inside a field. */
  private def assertKept(records: Any*): Unit = {
    assertSame(copied(records), records)
    assertSame(records.flatMap(record => copied(Seq(record))), records)
    assertSame(copied(records.map(Box)), records.map(Box))
  }

  private def assertColumns(records: Any*): Unit = {
    assertKept(records: _*)
    assert(!slotOf(records: _*).usesKryo)
  }

  test("primitives keep every bit, boxed, in fields and in arrays") {
    val nan = java.lang.Double.longBitsToDouble(0x7ff8000000abcdefL)
    val floatNan = java.lang.Float.intBitsToFloat(0xffc12345)
    assertColumns(true, 1.toByte, 2.toShort, '\uffff', 3, 4L, floatNan, nan, -0.0, 0.0)
    assertColumns(
      Primitives(true, -128, -32768, '\ud800', Int.MinValue, Long.MinValue, floatNan, nan),
      Primitives(false, 127, 32767, 'a', Int.MaxValue, Long.MaxValue, -0.0f, -0.0))
    assertColumns(Array(true, false), Array[Byte](1), Array[Short](2), Array('c'), Array(1, 2))
    assertColumns(Array(1L), Array(floatNan), Array(nan, -0.0), Array.emptyDoubleArray)
    assertColumns(Array(Array(1), null), Array("a", null), Array[Pet](Goldfish), Array[Any](1, "a"))
  }

  test("strings keep their characters, even unpaired surrogates") {
    assertColumns("", "plain", "caf\u00e9", "\u0000", "\u6f22\ud83d\ude00", "x" * 100000, null)
    assertKept(
      "good",
      s"${0xd800.toChar}",
      s"a${0xdc00.toChar}b",
      s"${0xdc00.toChar}${0xd800.toChar}",
      "good again")
  }

  test("tuples stay specialised, or not") {
    assertColumns((1, 2), (1L, 2.0), ('c', true), ("a", 1), (1: Any, 2: Any), Tuple1(1), (1, 2, 3))
    assertColumns((1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "eleven"))
  }

  test("null, None and Some(null) stay apart in any order") {
    for (options <- Seq[Any](null, None, Some(null), Some(1), Some(None)).permutations.take(40)) {
      assertSame(copied(options), options)
    }
    assertColumns(Some(Some(1)), Some(None), None, Left(1), Right("a"))
  }

  test("records of one class may be null, or options") {
    assertColumns(person(1), null)
    assertColumns(Some(person(1)), None)
  }

  test("collections are columns, and keep their classes") {
    val pairs = (1 to 6).map(key => key -> s"value $key")
    assertColumns(Nil, List(1), Vector.empty, Vector.range(0, 2000))
    assertColumns((0 to 6).flatMap(size => Seq[Any](pairs.take(size).toMap, (1 to size).toSet)): _*)
    assertColumns(immutable.HashMap(1 -> 2), immutable.HashSet(1), mutable.HashMap("a" -> null))
    assertColumns(mutable.ArrayBuffer(1), mutable.ListBuffer(1), mutable.HashSet(1))
    assertColumns(OwnCollections.columns :+ new java.util.ArrayList(Seq(1).asJava): _*)
  }

  test("other collections keep their classes") {
    assertKept(OwnCollections.others: _*)
    assertKept(
      1 to 5,
      1L until 5L,
      immutable.Queue(1, 2),
      immutable.ListMap(2 -> 1, 1 -> 2),
      immutable.ListSet(2, 1),
      immutable.TreeMap(2 -> 1),
      immutable.TreeSet(2, 1),
      immutable.BitSet(1, 70),
      immutable.IntMap(1 -> 2),
      Map(1 -> 2).keySet,
      immutable.HashMap(1 -> 2).keySet,
      Weekday.values,
      OwnCollections.lazyList,
      Map(1 -> 2).withDefaultValue(0),
      mutable.LinkedHashMap(2 -> 1, 1 -> 2),
      mutable.LinkedHashSet(2, 1),
      immutable.ListMap(1 -> "colstash:kryo:0").withDefaultValue("colstash:kryo:1"),
      mutable.TreeMap(2 -> 1),
      mutable.TreeSet(2, 1),
      mutable.LongMap(1L -> 2),
      mutable.Queue(1),
      mutable.BitSet(3),
      mutable.PriorityQueue(1),
      new StringBuilder("abc"),
      new java.util.TreeMap[Int, Int](Map(1 -> 2).asJava),
      new java.util.ArrayDeque(Seq(1).asJava),
      java.util.Arrays.asList(1, 2),
      java.util.List.of(1, 2),
      java.util.Collections.unmodifiableList(new java.util.ArrayList(Seq(1).asJava)),
      java.util.EnumSet.of(DayOfWeek.MONDAY)
    )
  }

  test("decimals and times are exact, within the range of a column and beyond it") {
    val instant = Instant.ofEpochSecond(-5, 123456789)
    assertColumns(
      BigDecimal("1.2300"),
      BigDecimal("1E+400"),
      new java.math.BigDecimal("0.1234567890123456789012345678901234567890123"),
      BigInt(10).pow(60),
      java.math.BigInteger.TEN,
      new java.util.UUID(-1, 5),
      instant,
      java.sql.Timestamp.from(instant),
      new java.sql.Date(12345),
      new java.util.Date(-1),
      LocalDate.of(1, 1, 1),
      LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4)
    )
    assertKept(
      instant,
      Instant.MAX,
      LocalDate.MIN,
      LocalDateTime.MAX,
      new java.sql.Timestamp(1L << 50))
    assertKept(BigDecimal("0." + "3" * 50), BigDecimal(1, java.math.MathContext.DECIMAL32))
  }

  test("classes of the JDK that Kryo cannot copy by their fields come back") {
    assertKept(
      new java.net.URI("file:///a?b"),
      java.util.BitSet.valueOf(Array(5L)),
      java.util.regex.Pattern.compile("a+"),
      java.time.ZonedDateTime.of(2020, 1, 1, 0, 0, 0, 0, ZoneId.of("Asia/Tokyo")),
      java.util.Optional.of(1),
      new java.util.SimpleTimeZone(3600000, "mine"),
      Symbol("name"),
      "a+".r,
      scala.reflect.ClassTag.Int,
      classOf[Int],
      ()
    )
  }

  test("vectors, matrices and labelled points of both libraries are columns") {
    val dense = ml.Vectors.dense(1, 0, 3)
    val matrix = ml.Matrices.dense(2, 3, Array(1, 0, 3, 4, 0, 6))
    val vectors = Seq(dense, dense.toSparse)
    val matrices = Seq(matrix, matrix.transpose, matrix.toSparse, matrix.toSparse.transpose)
    val points = vectors.map(mlFeature.LabeledPoint(1, _)) ++
      vectors.map(vector => regression.LabeledPoint(0, mllib.Vectors.fromML(vector)))
    val all = vectors ++ vectors.map(mllib.Vectors.fromML) ++ points ++
      matrices ++ matrices.map(mllib.Matrices.fromML)
    assertColumns(all: _*)
    assert(copied(all) == all)
    assert(copied(matrices).map(_.isTransposed) == Seq(false, true, false, true))
  }

  test("objects and enum constants stay the same instances") {
    val constants = Seq[AnyRef](Goldfish, None, JavaSamples.Suit.HEARTS, JavaSamples.Suit.CLUBS)
    assertColumns(constants: _*)
    assert(copied(constants).corresponds(constants)(_ eq _))
    assert(copied(Seq(Weekday.Monday)).head eq Weekday.Monday)
  }

  test("a class may have no fields, or fields with any names") {
    assertColumns(Blank(), Blank())
    assertColumns(Quoted("Ada", 1))
    val names = Layout.schemaOf(slotOf(Quoted("Ada", 1))).children.map(_.name)
    assert(names == Seq("first name", "value"))
  }

  test("value classes and Java records are columns") {
    assertColumns(Metres(1), Trip(Metres(2), Some(Metres(3))), Trip(Metres(4), None))
    assertColumns(JavaSamples.point(1, "a"), JavaSamples.point(2, null))
  }

  test("inherited, private, mutable and lazy fields are kept, and transient ones are not") {
    val account = Savings("ada")
    account.balance = 7
    val (opened, _) = (account.opened, account.shout)
    val copy = copied(Seq(account)).head
    assert(
      (copy.inheritedSecret, copy.ownSecret, copy.balance, copy.opened) == ((3, -3, 7, opened)))
    assert(copy.session == null && copy.shout == "ADA")
    assert(!slotOf(account).usesKryo)
  }

  test("an inner class keeps its outer object") {
    val library = new Library("Ghent")
    assert(copied(Seq(new library.Book("Maps"))).head.describe == "Maps in Ghent")
    assert(!slotOf(new library.Book("Maps")).usesKryo)
  }

  test("a class is called back if it has a readObject method") {
    assert(copied(Seq(new Indexed(List("a", "b")))).head.positions == Map("a" -> 0, "b" -> 1))
  }

  test("what a subclass or a replacement holds is kept") {
    assert(copied(Seq(new Replaced("text"))).head.text == "text")
    assert(copied(Seq(new Tagged("tag"))).head.tag == "tag")
    val reversed = new java.util.concurrent.ConcurrentSkipListSet[Int](Ordering.Int.reverse)
    Seq(1, 2).foreach(reversed.add)
    assert(copied(Seq(reversed)).head.asScala.toSeq == Seq(2, 1))
  }

  test("a cycle through a collection that is built after its elements is refused") {
    def sharing(collect: Seq[Peer] => AnyRef): Peer = {
      val peers = Seq.fill(2)(new Peer(null))
      val all = collect(peers)
      peers.foreach(_.peers = all)
      peers.head
    }
    for (collect <- Seq[Seq[Peer] => AnyRef](mutable.LinkedHashSet(_: _*), _.toList)) {
      val failure = failureOf(encode(Seq(sharing(collect))))
      assert(failure.contains("cannot store") && failure.contains("from inside itself"))
    }
    val all = copied(Seq(sharing(_.toArray))).head.peers.asInstanceOf[Array[Peer]]
    assert(all.forall(_.peers eq all))
  }

  test("the shell's wrapper of a line is stored once a block") {
    val line = new RecordsSuite.$iw(Array.range(0, 20000))
    val other = new RecordsSuite.$iw(Array(1))
    val records = Seq.tabulate(50000)(index => (if (index == 9000) other else line, pet(index / 9)))
    val blocks = encode(records).map(Using.resource(_)(_.bytes))
    assert(blocks.length < 6 && blocks.sum < 1000000)
    val lengths = copied(records, blockBytes = 200000).map(_._1.values.length)
    assert(lengths == records.map(_._1.values.length))
  }

  test("functions come back callable") {
    val step = 5
    assert(copied(Seq[Int => Int](_ + step, _ * 2)).map(_(1)) == Seq(6, 2))
  }

  test("recursive types come back, in a bounded number of columns") {
    def tree(size: Int): Tree =
      if (size < 2) Leaf(size)
      else if (size % 3 == 0) Bush(List(tree(size / 2), tree(size / 3)))
      else Fork(tree(size / 2), tree(size - size / 2 - 1))
    val trees = (0 until 200).map(tree)
    assertSame(copied(trees), trees)
    assert(slotOf(trees: _*).descendants.length < 20)
  }

  test("a cycle comes back as a cycle") {
    val ring = new Link(1, null)
    ring.next = new Link(2, ring)
    val links = copied(Seq(new Link(0, null), ring, new Link(3, new Link(4, null)), ring))
    assert(links.map(_.value) == Seq(0, 1, 3, 1) && links(2).next.value == 4)
    assert((links(1).next.next eq links(1)) && (links(3).next.next eq links(3)))

    val parent = new Parent("p")
    parent.children.add(new Child(parent))
    for ((_, copy) <- copied(Seq(1 -> parent, 2 -> parent))) {
      assert(copy.children.getFirst.parent eq copy)
    }

    val array = new Array[AnyRef](40)
    array.indices.foreach(array(_) = array)
    val copy = copied(Seq(array)).head
    assert(copy.forall(_ eq copy))
  }

  test("a record may be far deeper than a block nests or a stack recurses") {
    assertKept(Iterator.iterate[Any]("core")(inner => Some(List(inner -> 1))).drop(60).next())
    val chain = (1 to 50000).foldLeft(null: Link)((next, value) => new Link(value, next))
    val values = Iterator.iterate(copied(Seq(chain)).head)(_.next).takeWhile(_ != null).map(_.value)
    assert(values.sameElements((50000 to 1 by -1).iterator))
  }

  test("a record may be larger than a block") {
    val large = Array.tabulate(3000000)(_.toLong)
    val records = Seq(Array(1L), large, Array(2L), large)
    assert(copied(records).corresponds(records)(_.sameElements(_)))
  }

  test("a place may hold more classes than a union has alternatives") {
    val records = ofManyClasses(200) :+ null
    assertSame(copied(records ++ records), records ++ records)
  }

  test("a record is copied before its source changes it") {
    val counter = new Counter(0, Array(0))
    def source = Iterator.tabulate(10000) { index =>
      counter.value = index
      counter.digits(0) = -index
      if (index % 1000 == 999) Box(counter) else counter
    }
    val values = copied(new Iterable[Any] { def iterator: Iterator[Any] = source }).map {
      case Box(inner: Counter) => (inner.value, inner.digits(0))
      case plain: Counter => (plain.value, plain.digits(0))
      case other => fail(s"$other was not written")
    }
    assert(values == (0 until 10000).map(index => (index, -index)))
  }

  test("a block is flagged as mixed only if its own records are") {
    def flags(records: Seq[Any]) = encode(records, 1 << 16).map(Using.resource(_)(_.homogeneous))
    assert(flags(Seq(Cat("a"), Cat("b"))) == Seq(true))
    assert(flags(Seq(Cat("a"), Dog("b", 1))) == Seq(false))
    assert(flags(Seq(Duration.ZERO, Period.ZERO)) == Seq(false))
    val thenOnlyCats = flags((0 until 100).map(pet) ++ Seq.fill(20000)(Cat("a cat")))
    assert(!thenOnlyCats.head && thenOnlyCats.last)
  }

  test("learning leaves no trail of small blocks") {
    val records = ofManyClasses(100).flatMap(Seq.fill(3)(_))
    assert(encode(records).map(Using.resource(_)(_.rows)) == Seq(300))
  }

  test("a serializer that the job registered is used") {
    val used = Celsius(5, "serializer")
    assert(copied(Seq(Celsius(5), Box(List(Celsius(5))))) == Seq(used, Box(List(used))))
    assert(copied(Seq(mutable.LinkedHashSet(Celsius(5)))) == Seq(Set(used)))
  }

  test("random records come back the same") {
    for (round <- seed until seed + 150) withClue(s"seed $round: ") {
      val records = new RandomRecords(round).take(300)
      assertSame(copied(records, blockBytes = 1L << (12 + round % 9)), records)
    }
  }
}

object RecordsSuite {
  final class $iw(val values: Array[Int])
}
