package colstash.spark.internal.rdd

import org.apache.spark.HashPartitioner
import org.apache.spark.mllib.clustering.KMeans
import org.apache.spark.mllib.linalg.Vectors
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel

import colstash.spark._
import colstash.spark.internal.jni.NativeResource
import colstash.spark.internal.rdd.Samples._

final class PersistSuite extends SparkFixture {
  private def context = spark.sparkContext
  private def people(count: Int): RDD[Person] = context.parallelize(0 until count, 3).map(person)

  test("records are computed once, at every level") {
    import StorageLevel._
    for (level <- Seq(MEMORY_ONLY, MEMORY_AND_DISK_SER, OFF_HEAP, DISK_ONLY)) {
      val computed = context.longAccumulator
      val cached = people(50000)
        .map { each =>
          computed.add(1)
          each
        }
        .persistColumnar(level)
      assert(cached.count() == 50000)
      assert(cached.collect().toSeq == (0 until 50000).map(person))
      assert(computed.value == 50000, level)
    }
  }

  test("an RDD with no partitions or no records counts 0") {
    assert(context.emptyRDD[Person].persistColumnar().count() == 0)
    assert(people(0).persistColumnar().count() == 0)
    assert(people(1).persistColumnar().collect().toSeq == Seq(person(0)))
  }

  test("count() builds no record") {
    val cached =
      context.parallelize(1 to 10, 2).map(new PersistSuite.Unreadable(_)).persistColumnar()
    assert(cached.count() == 10 && cached.count() == 10)
    assert(failureOf(cached.foreach(_ => ())).contains("was rebuilt"))
  }

  test("it is persisted, named and unpersisted as any RDD is") {
    val cached = people(1000).persistColumnar().setName("people")
    cached.count()
    assert(cached.getStorageLevel.useOffHeap && cached.name == "people")
    eventually("it is in the Storage tab") {
      context.getRDDStorageInfo.map(info => (info.name, info.numCachedPartitions)).toSeq ==
        Seq(("people", 3))
    }
    assert(cached.persistColumnar() eq cached)
    assert(failureOf(cached.persist(StorageLevel.DISK_ONLY)).contains("storage level"))

    cached.unpersist(blocking = true)
    assert(cached.getStorageLevel == StorageLevel.NONE && context.getPersistentRDDs.isEmpty)
    assert(cached.count() == 1000 && cached.first() == person(0))
    eventually("nothing is kept")(NativeResource.count == 0)
    assert(cached.persist(StorageLevel.DISK_ONLY).count() == 1000)
    assert(cached.getStorageLevel == StorageLevel.DISK_ONLY)
  }

  test("the partitioner is kept, so a later reduction needs no shuffle") {
    val partitioner = new HashPartitioner(4)
    val cached = people(1000).keyBy(_.age).partitionBy(partitioner).persistColumnar()
    val reduced = cached.mapValues(_ => 1).reduceByKey(_ + _)
    assert(cached.partitioner.contains(partitioner))
    assert(reduced.dependencies.forall(_.isInstanceOf[org.apache.spark.OneToOneDependency[_]]))
    assert(reduced.values.sum() == 1000)
    assert(cached.lookup(31).toSet == (0 until 1000).map(person).filter(_.age == 31).toSet)
  }

  test("checkpoints of both kinds hold the records") {
    context.setCheckpointDir(scratchDirectory().toString)
    val reliable = people(1000).persistColumnar()
    reliable.checkpoint()
    val local = people(1000).persistColumnar().localCheckpoint()
    for (cached <- Seq(reliable, local)) {
      assert(cached.count() == 1000 && cached.isCheckpointed && cached.getStorageLevel.useOffHeap)
      assert(cached.collect().toSeq == (0 until 1000).map(person))
    }
  }

  test("a reader that stops early and a source that fails leave nothing behind") {
    assert(people(100000).persistColumnar().take(1).toSeq == Seq(person(0)))
    val failing = context.parallelize(0 until 100000, 1).map { index =>
      require(index < 90000, "the source broke")
      if (index < 50) pet(index) else person(index)
    }
    assert(failureOf(failing.persistColumnar().count()).contains("the source broke"))
  }

  test("a record that cannot be stored is reported with the path to the field") {
    val services = context.parallelize(Seq("mail"), 1).map { name =>
      Service(name, List(Connection(Thread.currentThread)))
    }
    val failure = failureOf(services.persistColumnar().count())
    assert(failure.contains("cannot store Service.connections[].worker"))
  }

  test("columns need no registration, but what is left to Kryo does") {
    withSettings(
      "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
      "spark.kryo.registrationRequired" -> "true") {
      val cached = people(1000).persistColumnar(StorageLevel.DISK_ONLY)
      assert(cached.count() == 1000 && cached.filter(_ == person(7)).count() == 1)
      val trees = people(10).map(_ => Fork(Leaf(1), Leaf(2))).persistColumnar()
      assert(failureOf(trees.count()).contains("Class is not registered"))
    }
  }

  test("the rows of a DataFrame keep their values and their schema") {
    val table = spark.range(100).selectExpr("id", "array(string(id)) texts", "id / 3.0 third")
    val rows = table.rdd.persistColumnar().collect().toSeq
    assert(rows == table.collect().toSeq && rows.last.schema == table.schema)
  }

  test("K-means finds the same centres") {
    val points = context.parallelize(0 until 3000, 2).map { index =>
      val point = Vectors.dense(index % 3 * 10.0, index % 7 * 0.1, 0)
      if (index % 5 == 0) point.toSparse else point
    }
    def centres(data: RDD[org.apache.spark.mllib.linalg.Vector]) =
      new KMeans().setK(3).setSeed(seed).setMaxIterations(3).run(data).clusterCenters.toSeq
    assert(centres(points.persistColumnar()) == centres(points.cache()))
  }
}

object PersistSuite {
  final class Unreadable(var value: Int) extends java.io.Externalizable {
    def this() = this(0)
    def writeExternal(out: java.io.ObjectOutput): Unit = out.writeInt(value)
    def readExternal(in: java.io.ObjectInput): Unit = throw new IllegalStateException("was rebuilt")
  }
}
