package colstash.spark.internal.serializer

import java.io.{ByteArrayInputStream, ByteArrayOutputStream, EOFException, IOException}

import scala.util.Random

import com.esotericsoftware.kryo.Kryo
import org.apache.spark.SparkConf
import org.apache.spark.serializer.{KryoRegistrator, KryoSerializer, SerializationStream}
import org.apache.spark.storage.StorageLevel

import colstash.spark.{Serializer => Columnar, _}
import colstash.spark.internal.Using
import colstash.spark.internal.rdd.Exactly.assertSame
import colstash.spark.internal.rdd.RandomRecords
import colstash.spark.internal.rdd.Samples._

final class SerializerSuite extends SparkFixture {
  override protected def settings: Map[String, String] =
    Map("spark.serializer" -> classOf[Columnar].getName, "spark.rdd.compress" -> "false")

  private def context = spark.sparkContext
  private def serializer(pairs: (String, String)*) = new Columnar(new SparkConf().setAll(pairs))

  private def written(by: KryoSerializer)(write: SerializationStream => Any): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    Using.resource(by.newInstance().serializeStream(bytes))(write)
    bytes.toByteArray
  }

  private def opened(bytes: Array[Byte], by: KryoSerializer = serializer()) =
    by.newInstance().deserializeStream(new ByteArrayInputStream(bytes))

  private def bytesInMemory: Long = context.getRDDStorageInfo.map(_.memSize).sum

  private def registering(classes: Class[_]*) =
    "spark.kryo.classesToRegister" -> classes.map(_.getName).mkString(",")

  test("an unchanged program caches under a third of the bytes of registered, uncompressed Kryo") {
    def cachedBytes(): Long = {
      val people = context
        .parallelize(0 until 1000000, 2)
        .mapPartitions { indices =>
          val random = new Random(1)
          indices.map(index => Person("id-" + index, random.nextInt(Int.MaxValue)))
        }
        .persist(StorageLevel.OFF_HEAP)
      assert(people.count() == 1000000 && people.count() == 1000000)
      assert(people.zipWithIndex().filter(each => each._1.id != "id-" + each._2).isEmpty())
      eventually("both are listed")(context.getRDDStorageInfo.exists(_.numCachedPartitions == 2))
      bytesInMemory
    }
    val columnar = cachedBytes()
    withSettings(
      "spark.serializer" -> classOf[KryoSerializer].getName,
      registering(classOf[Person])) {
      assert(columnar < 0.3 * cachedBytes())
    }
  }

  test("subclasses of a trait are cached, shuffled, sorted and broadcast") {
    val pets = context.parallelize(0 until 3000, 3).map(pet).persist(StorageLevel.DISK_ONLY)
    val expected = (0 until 3000).map(pet)
    val counts = expected.groupBy(identity).map { case (key, same) => key -> same.length }
    assert(pets.map((_, 1)).reduceByKey(_ + _).collect().toMap == counts)
    assert(pets.repartition(250).collect().sortBy(_.toString).toSeq == expected.sortBy(_.toString))
    assert(pets.sortBy(_.toString).collect().toSeq == expected.sortBy(_.toString))
    val two = context.parallelize(Seq[Pet](Cat("a"), Dog("b", 1))).map((_, 1)).reduceByKey(_ + _)
    assert(two.collect().toMap == Map(Cat("a") -> 1, Dog("b", 1) -> 1))
    val shared = context.broadcast(counts)
    assert(pets.map(each => shared.value(each)).max() == 1000)
  }

  test("aggregations and sorts that spill give the same answers") {
    withSettings("spark.shuffle.spill.numElementsForceSpillThreshold" -> "500") {
      val people = context.parallelize(0 until 5000, 2).map(person)
      val expected = (0 until 5000).map(person)
      val groups = people.groupBy(_.age).mapValues(_.toSet).collect().toMap
      assert(groups == expected.toSet.groupBy((each: Person) => each.age))
      assert(people.sortBy(_.id).collect().toSeq == expected.sortBy(_.id))
    }
  }

  test("a partition that does not fit in memory goes on to disk, or to its reader") {
    withSettings("spark.memory.offHeap.size" -> "4m") {
      val memoryOnly = StorageLevel(false, true, true, false, 1)
      for (level <- Seq(StorageLevel.OFF_HEAP, memoryOnly)) {
        val noise =
          context.range(0, 1500000, 1, 1).map(index => (index, new Random(index).nextLong()))
        noise.persist(level)
        for (_ <- 1 to 2) {
          val right = noise.zipWithIndex().filter { case ((index, value), position) =>
            index == position && value == new Random(index).nextLong()
          }
          assert(right.count() == 1500000)
        }
        assert(noise.take(2).map(_._1).toSeq == Seq(0L, 1L))
        assert(bytesInMemory == 0)
      }
    }
  }

  test("checkpoints, DataFrames and persistColumnar work beside it") {
    context.setCheckpointDir(scratchDirectory().toString)
    val people = context.parallelize(0 until 1000, 2).map(person)
    people.checkpoint()
    assert(people.count() == 1000 && people.collect().toSeq == (0 until 1000).map(person))
    assert(people.persistColumnar(StorageLevel.DISK_ONLY).collect().last == person(999))
    assert(spark.range(1000).persist(StorageLevel.DISK_ONLY).filter("id > 9").count() == 990)
  }

  test("a task that fails while it caches leaves nothing behind") {
    val failing = context.parallelize(0 until 50000, 1).map { index =>
      if (index < 40000) person(index) else Connection(Thread.currentThread)
    }
    val failure = failureOf(failing.persist(StorageLevel.OFF_HEAP).count())
    assert(failure.contains("cannot store record(Connection).worker"))
  }

  test("a stream refuses to finish once an object could not be written") {
    for (before <- Seq(0, 1, 50)) {
      val stream = serializer().newInstance().serializeStream(new ByteArrayOutputStream)
      stream.writeAll(Iterator.tabulate(before)(person))
      intercept[Exception](stream.writeObject(("kept in part", Connection(Thread.currentThread))))
      for (next <- Seq(() => stream.writeObject(person(1)), stream.flush _, stream.close _)) {
        assert(failureOf(next()).contains("after a write that failed"))
      }
    }
  }

  test("or once a block could not be, though the disk has room again") {
    var full = false
    val disk = new ByteArrayOutputStream {
      override def write(bytes: Array[Byte], from: Int, count: Int): Unit =
        if (full) throw new IOException("no space left") else super.write(bytes, from, count)
    }
    val stream = serializer().newInstance().serializeStream(disk)
    full = true
    val records = Iterator.tabulate(Int.MaxValue)(index => new Random(index).nextLong())
    assert(failureOf(stream.writeAll(records)).contains("no space left"))
    full = false
    assert(failureOf(stream.close()).contains("after a write that failed"))
  }

  test("cached bytes do not depend on what was registered, or in which order") {
    val records = Seq.fill(100)(Fork(Leaf(1), Bush(List(Leaf(2)))))
    val classes = Seq(classOf[Leaf], classOf[Bush], classOf[Fork])
    val all = Seq(classes, classes.reverse, Nil).map { order =>
      written(serializer(registering(order: _*)))(_.writeAll(records.iterator)).toSeq
    }
    assert(all.distinct.length == 1)
    assert(opened(all.head.toArray).asIterator.toSeq == records)
  }

  test("Kryo's settings are honoured") {
    val custom = serializer("spark.kryo.registrator" -> classOf[CelsiusRegistrator].getName)
    val bytes = written(custom)(_.writeAll(Iterator.fill(3)(Celsius(5))))
    assert(opened(bytes, custom).asIterator.toSeq == Seq.fill(3)(Celsius(5, "serializer")))

    val strict = serializer("spark.kryo.registrationRequired" -> "true")
    assert(failureOf(written(strict)(_.writeObject(person(1)))).contains("not registered"))
    val small = serializer("spark.kryoserializer.buffer.max" -> "1m").newInstance()
    assert(failureOf(small.serialize(new Array[Byte](2 << 20))).contains("buffer.max"))
  }

  test("keys and values are Kryo's own bytes") {
    def pairs(stream: SerializationStream) =
      (0 until 100).foreach(index => stream.writeKey(pet(index)).writeValue(index))
    val bytes = written(serializer())(pairs)
    assert(bytes.toSeq == written(new KryoSerializer(new SparkConf))(pairs).toSeq)
    assert(
      opened(bytes).asKeyValueIterator.toSeq == (0 until 100).map(index => pet(index) -> index))
  }

  test("what was flushed can be read at once, and in any order") {
    val bytes = new ByteArrayOutputStream
    val runs = Seq(1, 1, 500, 2, 1).zipWithIndex.map { case (size, run) =>
      Seq.fill(size)(pet(run))
    }
    val pieces = Using.resource(serializer().newInstance().serializeStream(bytes)) { stream =>
      runs.map { run =>
        bytes.reset()
        stream.writeAll(run.iterator).flush()
        bytes.toByteArray
      }
    }
    assert(opened(pieces.reverse.flatten.toArray).asIterator.toSeq == runs.reverse.flatten)
  }

  test("objects can be relocated unless a registrator stops Kryo from resetting") {
    def relocates(instance: Columnar) =
      classOf[Columnar].getMethod("supportsRelocationOfSerializedObjects").invoke(instance)
    assert(relocates(serializer()) == true)
    val registrator = "spark.kryo.registrator" -> classOf[SerializerSuite.NoReset].getName
    assert(relocates(serializer(registrator)) == false)
  }

  test("any mix of writes is read by any mix of reads") {
    val random = new Random(seed)
    for (round <- seed until seed + 20) withClue(s"seed $round: ") {
      val records =
        (0 until 400).map(index => if (index % 50 == 0) null else pet(random.nextInt(99)))
      val bytes = written(serializer()) { stream =>
        for (record <- records) random.nextInt(40) match {
          case 0 => stream.writeKey(record)
          case 1 => stream.writeValue(record).flush()
          case _ => stream.writeObject(record)
        }
      }
      assert(opened(bytes).asKeyValueIterator.flatMap(_.productIterator).toSeq == records)
      Using.resource(opened(bytes)) { stream =>
        assert(
          Seq.fill(200)(Seq(stream.readKey[Any](), stream.readObject[Any]())).flatten == records)
        assertThrows[EOFException](stream.readObject[Any]())
      }
    }
  }

  test("random records come back the same") {
    val instance = serializer()
    for (round <- seed until seed + 30) withClue(s"seed $round: ") {
      val records = "first" +: new RandomRecords(round).take(200)
      val bytes = written(instance)(_.writeAll(records.iterator))
      assertSame(opened(bytes, instance).asIterator.toSeq, records)
    }
  }

  test("a lone object keeps the references that it shares") {
    val row = Array(1.0)
    val bytes = written(serializer())(_.writeObject(Array(row, row)))
    val copy = Using.resource(opened(bytes))(_.readObject[Array[Array[Double]]]())
    assert(copy(0) eq copy(1))
  }

  test("every record keeps the mutable objects that it shares") {
    def twice(value: AnyRef) = Seq((value, value), (value, Box(List(value))))
    def isShared(pair: Any) = pair match {
      case (first: AnyRef, Box(List(second: AnyRef))) => first eq second
      case (first: AnyRef, second: AnyRef) => first eq second
      case _ => fail(s"$pair was not written")
    }
    def mutables = Seq(
      scala.collection.mutable.ArrayBuffer(1),
      Array(1),
      new Counter(1, null),
      new java.util.LinkedList[Int])
    val records = mutables.flatMap(twice) ++ mutables.zip(mutables) ++ mutables.flatMap(twice)
    val bytes = written(serializer())(_.writeAll(records.iterator))
    assert(opened(bytes).asIterator.map(isShared).toSeq == records.map(isShared))
  }

  test("a stream that is cut or altered fails, and is never short") {
    val bytes = written(serializer())(_.writeAll(Iterator.tabulate(1000)(person)))
    val altered = bytes.updated(bytes.length / 2, (~bytes(bytes.length / 2)).toByte)
    for (damaged <- Seq(bytes.take(20), bytes.take(bytes.length / 2), bytes.init, altered)) {
      assertThrows[ColstashException](Using.resource(opened(damaged))(_.asIterator.length))
    }
  }
}

object SerializerSuite {
  final class NoReset extends KryoRegistrator {
    def registerClasses(kryo: Kryo): Unit = kryo.setAutoReset(false)
  }
}
