package colstash.spark.internal.rdd

import java.io.ObjectInputStream
import java.util.concurrent.atomic.AtomicInteger

import scala.collection.{immutable, mutable}
import scala.reflect.ClassTag
import scala.reflect.runtime.universe.{typeOf, TypeTag}
import scala.util.{Success, Try}

import org.apache.spark.SparkContext
import org.apache.spark.api.java.JavaSparkContext
import org.apache.spark.rdd.RDD

import colstash.spark._
import colstash.spark.internal.columns.Field
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.rdd.Exactly.assertSame
import colstash.spark.internal.rdd.LoadedTypesSuite._
import colstash.spark.internal.rdd.Samples._

/** What `loadColumnar[T]` makes of data that is not quite a `T`. */
final class LoadedTypesSuite extends SparkFixture {
  private def context = spark.sparkContext

  private def saved(records: Any*): String = {
    val path = scratchDirectory().toString
    context.parallelize(records, 1).saveColumnar(path)
    path
  }

  private def assertLoads[T: ClassTag: TypeTag](records: T*): Unit = withClue(s"${typeOf[T]}: ") {
    assertSame(context.loadColumnar[T](saved(records: _*)).collect().toSeq, records)
  }

  private def assertRefused[T: ClassTag: TypeTag](record: Any, words: String): Unit = {
    val path = saved(record)
    withClue(s"${typeOf[T]}: ") {
      val failure = failureOf(rebuilt(context.loadColumnar[T](path)))
      assert(failure.contains("ColstashException") && failure.contains(words), failure)
    }
  }

  private def unchecked[T](value: Any): T = value.asInstanceOf[T]

  test("a null in a tuple is not loaded as zero") {
    assertRefused[(Int, Int)]((1, null), "Tuple2._2: it holds a null, which is not a valid int")
    val mixed = saved((1, 2), (1, null), (null, "a"))
    assert(failureOf(context.loadColumnar[(Any, Int)](mixed)).contains("java.lang.String"))
    assertLoads[(Int, Integer)]((1, null), (2, 3))
    assertLoads[(Int, String)]((1, null))
    assertLoads[(Int, Any)]((1, null), (2, 3))
    assertLoads[(Int, Double)]((0, 0.0))
  }

  test("nor is a null anywhere else in the columns") {
    def refused[T: ClassTag: TypeTag](record: Any, path: String) =
      assertRefused[T](record, s"$path: it holds a null")
    refused[(String, (Long, Boolean))](("a", (1L, null)), "Tuple2._2._2")
    refused[List[Double]](List[Any](1.0, null), "record[]")
    refused[collection.Seq[Char]](mutable.ArrayBuffer(null), "record[]")
    refused[Array[(Int, Int)]](Array((1, null)), "record[]._2")
    refused[Map[String, Long]](Map("a" -> null), "record[]._2")
    refused[String => Long](Map("a" -> null), "record[]._2")
    refused[java.util.List[Int]](new java.util.ArrayList(java.util.Arrays.asList(null, null)), "[]")
    refused[Option[Int]](Some(null), ".value")
    refused[Option[List[Int]]](Some(List(null)), "record[]")
    refused[Either[String, Float]](Right(null), "Right.value")
    refused[Seq[Int]](Array[Any](1, null).toSeq, "[]")
    refused[Cell[Int]](Cell(null), "Cell.value")
    refused[Holder[Int]](Cell(null), "Cell.value")
    refused[Holder[(Int, String)]](Swapped("a", null), "Swapped.second")
    refused[Scores](Scores(unchecked[List[Int]](List(null))), "Scores.values[]")
    refused[Any](Scores(unchecked[List[Int]](List(null))), "Scores.values[]")
    refused[Wrapping](Wrapping(new Ids(unchecked[List[Int]](List(null)))), "Wrapping.ids[]")
    refused[Pair]((1, null), "Tuple2._2")
  }

  test("nor is a null in Kryo's bytes") {
    def refused[T: ClassTag: TypeTag](record: Any) = assertRefused[T](record, "it holds a null")
    refused[mutable.LinkedHashMap[String, Int]](mutable.LinkedHashMap("a" -> null))
    refused[(Int, Seq[Int])]((1, immutable.Queue(null)))
    refused[java.util.Map[String, Int]](java.util.Collections.singletonMap("a", null))
    refused[Try[Int]](Success(null))
    refused[Chain[Int]](Chain[Any](1, Chain(2, Chain(null, null))))
    assertRefused[Chain[Int]](Chain[Any](1, Chain("a", null)), "stored as java.lang.String")
  }

  test("nor is a null in a class that is local to a method") {
    def reloaded(counts: List[Any], names: List[String]) =
      countAsLocal(context, saved(_), unchecked[List[Int]](counts), names)
    assert(reloaded(List(1), List("a", null)) == 1)
    assert(failureOf(reloaded(List(1, null), Nil)).contains("counts[]: it holds a null"))
  }

  test("nulls that are no values are left alone") {
    val groups = context.parallelize(Seq(1 -> 5, 2 -> 6, 2 -> 7), 1).groupByKey()
    val path = scratchDirectory().toString
    groups.saveColumnar(path)
    val loaded = context.loadColumnar[(Int, Iterable[Int])](path).mapValues(_.toList)
    assert(loaded.collect().toMap == Map(1 -> List(5), 2 -> List(6, 7)))
    assert(context.loadColumnar[Lazy[Int]](saved(new Lazy(3))).first().later == 3)
    assert(context.loadColumnar[Special[Int]](saved(new Special(3))).first().value == 3)
  }

  test("generic code without a TypeTag refuses only a null that may be a primitive's") {
    def load[T: ClassTag](path: String) = context.loadColumnar[T](path).collect().toSeq
    assert(failureOf(load[(Int, Int)](saved((1, null)))).contains("TypeTag"))
    assert(load[(Int, String)](saved((1, null), (2, "a"))) == Seq((1, null), (2, "a")))
    val java =
      JavaColumnar.loadColumnar(new JavaSparkContext(context), saved((1, null)), classOf[(_, _)])
    assert(java.first() == ((1, null)))
  }

  test("every form of the layout loads as its own type") {
    assertLoads[Pet](Cat("a"), Dog(null, 1), Goldfish, null)
    assertLoads[Tree](Fork(Leaf(1), Bush(List(Leaf(2), Fork(Leaf(3), Leaf(4))))))
    assertLoads(Trip(Metres(1), Some(Metres(2))), Trip(Metres(3), None))
    assertLoads(Cat("a"), Dog("b", 2))
    assertLoads[(Some[Int], ::[Int], Serializable)](
      (Some(1), ::(1, Nil), unchecked[Serializable](Set(1))))
    assertLoads[(Unit, Goldfish.type, Weekday.Value)](((), Goldfish, Weekday.Monday))
    assertLoads[Either[List[_], Array[Int]]](Left(List(1, null)), Right(Array(1)))
    assertLoads(Chain(1, Chain(2, null)))
    assertLoads(
      immutable.TreeMap(1 -> Cat("a")),
      immutable.TreeMap(2 -> Cat("b"))(Ordering[Int].reverse))
    assertLoads(mutable.LinkedHashMap(person(1) -> immutable.Queue[Pet](Goldfish, Cat("a"))))
    val now = java.time.ZonedDateTime.now()
    assertLoads(
      new java.util.TreeMap[String, java.time.ZonedDateTime](java.util.Map.of("key", now)))
    assertLoads(java.util.List.of(person(1), person(2)))
    assertLoads((1 to 5, BigDecimal(1, java.math.MathContext.DECIMAL32), new java.net.URI("a:b")))
    assertLoads(java.util.EnumSet.of(java.time.DayOfWeek.MONDAY))
    assertLoads(org.apache.spark.ml.linalg.Vectors.dense(1.0))
    assertLoads(org.apache.spark.sql.Row(1, null, person(1)))
    val failed = context.loadColumnar[Exception](saved(new IllegalStateException("why")))
    assert(failed.first().getMessage == "why")
  }

  test("the libraries' classes load as themselves, with nothing allowed") {
    val step = 5
    val values = Seq[AnyRef](
      spark.sql("select 1 n, array('a') l, map(1, 2.5) m, struct(now()) s").head(),
      org.apache.spark.mllib.linalg.Matrices.speye(2),
      new org.apache.spark.util.StatCounter(Seq(1.0)),
      org.apache.spark.util.sketch.BloomFilter.create(10),
      org.roaringbitmap.RoaringBitmap.bitmapOf(1, 2),
      com.google.common.collect.ImmutableList.of("a", "b"),
      new org.apache.hadoop.fs.Path("/a"),
      new java.io.File("a"),
      java.net.InetAddress.getLoopbackAddress,
      new java.sql.Time(1),
      new java.text.SimpleDateFormat("y"),
      new java.lang.StringBuilder("a"),
      java.util.Calendar.getInstance(),
      java.util.Locale.UK,
      java.util.Currency.getInstance("EUR"),
      java.util.regex.Pattern.compile("a+"),
      java.util.Optional.of(person(1)),
      java.util.Collections.synchronizedMap(
        new java.util.HashMap[Int, Int](java.util.Map.of(1, 2))),
      new java.util.concurrent.ConcurrentHashMap[Int, Int](java.util.Map.of(1, 2)),
      new java.util.concurrent.atomic.LongAdder,
      java.time.ZoneId.of("Asia/Tokyo"),
      scala.concurrent.duration.Duration(1, "s"),
      scala.util.Failure(new RuntimeException(new java.io.IOException("why"))),
      "a+".r,
      Symbol("name"),
      Weekday.values,
      OwnCollections.lazyList,
      1L until 5L,
      immutable.BitSet(1, 70),
      immutable.IntMap(1 -> 2),
      Map(1 -> 2).withDefaultValue(0),
      Map(1 -> 2).keySet,
      mutable.PriorityQueue(1),
      new StringBuilder("abc"),
      new Indexed(List("a")),
      new Tagged("tag"),
      Scaled(_ + step)
    )
    val jvm = new JavaSparkContext(context)
    val refused = values.flatMap { value =>
      // Made in the task, since not all of them are Serializable.
      val path = scratchDirectory().toString
      LoadedTypesSuite.current = value
      context.parallelize(Seq(0), 1).map(_ => LoadedTypesSuite.current).saveColumnar(path)
      val loaded = Try(rebuilt(JavaColumnar.loadColumnar(jvm, path, value.getClass).rdd))
      loaded.failed.toOption.map(failure => s"${value.getClass}: ${failure.getMessage.take(500)}")
    }
    assert(refused.isEmpty, refused.mkString("\n", "\n", ""))
  }

  test("a class in the columns that the type cannot hold is refused at once") {
    for (stranger <- Seq(new Stranger, List(new Stranger), Cell(1))) {
      val path = saved(("a", stranger))
      built.set(0)
      assert(failureOf(context.loadColumnar[(String, List[Pet])](path)).contains("Tuple2._2"))
      assert(built.get == 0)
    }
  }

  test("an object that a field cannot hold is not initialized") {
    val path = scratchDirectory().toString
    val source = SavedDataset.open(Directory(context, saved(Owner(Goldfish))))
    val pet = source.schema.children.head
    val renamed: Field = source.schema.copy(children = Vector(
      pet.annotated("colstash:jvm_class", s"${LoadedTypesSuite.getClass.getName}Untouched$$")))
    SavedDataset.save(source.blocks(context), renamed, Directory(context, path))
    built.set(0)
    assert(failureOf(context.loadColumnar[Owner](path)).contains("Owner.pet: it was stored as"))
    assert(built.get == 0)
    assert(Untouched.toString.nonEmpty && built.get == 1)
  }

  test("a class in Kryo's bytes that the type cannot hold is not built") {
    val viaJava = new Hooked(new Stranger)
    for (hidden <- Seq[AnyRef](immutable.Queue(new Stranger), immutable.Queue(viaJava))) {
      val path = saved(hidden)
      built.set(0)
      val failure = failureOf(rebuilt(context.loadColumnar[Seq[Hooked[Pet]]](path)))
      assert(failure.contains("Stranger, which the type given to loadColumnar cannot hold"))
      assert(built.get == 0)
      assert(rebuilt(context.loadColumnar[Seq[Any]](path)) == 1 && built.get == 1)
    }
  }

  test("the caller may allow a class that stands in for another") {
    val path = saved(new Replaced("text"))
    assert(failureOf(rebuilt(context.loadColumnar[Replaced](path))).contains("`allow`"))
    val loaded = context.loadColumnar[Replaced](path, allow = Seq(classOf[Replacement]))
    assert(loaded.map(_.text).first() == "text")
    val java = new JavaSparkContext(context)
    assert(
      rebuilt(JavaColumnar.loadColumnar(java, path, classOf[Replaced], classOf[AnyRef]).rdd) == 1)
  }
}

object LoadedTypesSuite {

  /** Counts the records by building each of them, which count() need not do. */
  def rebuilt(records: RDD[_]): Long = records.map(_ => ()).count()
  type Pair = (Int, Int)

  /** Here, since a class that is local to a test would hold on to the suite. */
  def countAsLocal(
      context: SparkContext,
      save: Any => String,
      counts: List[Int],
      names: List[String]): Long = {
    final case class Local(counts: List[Int], names: List[String])
    rebuilt(context.loadColumnar[Local](save(Local(counts, names))))
  }

  sealed trait Holder[T]
  final case class Cell[T](value: T) extends Holder[T]
  final case class Swapped[A, B](first: A, second: B) extends Holder[(B, A)]
  final case class Scores(values: List[Int])
  final case class Chain[T](value: T, next: Chain[T])
  final class Ids(val values: List[Int]) extends AnyVal
  final case class Wrapping(ids: Ids)
  final case class Scaled(by: Int => Int)
  @volatile var current: AnyRef = _
  final case class Owner(pet: Pet)
  final class Special[@specialized(Int) T](val value: T) extends Serializable

  final class Lazy[T](now: T) extends Serializable {
    lazy val later: T = now
  }

  /** Counts the times that the code of the classes below has run. */
  val built = new AtomicInteger

  object Untouched {
    built.incrementAndGet()
  }

  final class Stranger extends Serializable {
    private def readObject(in: ObjectInputStream): Unit = {
      in.defaultReadObject()
      built.incrementAndGet(): Unit
    }
  }

  final class Hooked[T](val content: T) extends Serializable {
    private def readObject(in: ObjectInputStream): Unit = in.defaultReadObject()
  }
}
