package colstash.spark

import org.apache.spark.{SparkContext, SparkEnv, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions._
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.jni.NativeResource

/** What ClusterSuite submits to two executors, each with one core and a pool of 16 MiB. */
object ClusterJob {
  final case class Person(id: String, age: Int)

  sealed trait Letter
  final case class A(name: String) extends Letter
  final case class B(name: String) extends Letter

  private val People = 200000

  private def person(number: Int) = Person("id-" + number, number * 0x9e3779b9)

  def ageSum: Long = (0 until People).map(person(_).age.toLong).sum

  def main(arguments: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    try {
      awaitExecutors(spark.sparkContext)
      if (arguments(0) == "tables") tables(spark, arguments(1))
      else serializer(spark.sparkContext)
      spark.catalog.clearCache()
      spark.sparkContext.getPersistentRDDs.values.foreach(_.unpersist(blocking = true))
      await("nothing native is held")(
        onEachExecutor(spark.sparkContext)(NativeResource.count + storedBytes).sum == 0)
      assert(onEachExecutor(spark.sparkContext)(NativeResource.abandonedCount).sum == 0)
    } finally spark.stop()
    println("done")
  }

  private def tables(spark: SparkSession, directory: String): Unit = {
    val context = spark.sparkContext
    def noise(megabytes: Int, partitions: Int) =
      spark.range(0, megabytes * 131072L, 1, partitions).select(xxhash64(col("id")).as("v"))
    def digest(table: DataFrame) = table.agg(count("v"), bit_xor(col("v"))).head()

    // Each executor has room for one partition, and so refuses the replica of the other.
    val crowded = noise(18, partitions = 2)
    val crowdedDigest = digest(crowded)
    assert(digest(crowded.persist(StorageLevel.MEMORY_ONLY_2)) == crowdedDigest)
    assert(onEachExecutor(context)(storedBytes >> 20).max == 9)
    crowded.unpersist(blocking = true)

    val replicated = noise(2, partitions = 2).persist(StorageLevel.MEMORY_AND_DISK_2)
    val replicatedDigest = digest(replicated)
    assert(onEachExecutor(context)(storedBytes >> 20) == Seq(2, 2))
    replicated.createGlobalTempView("replicated")
    assert(digest(spark.newSession().table("global_temp.replicated")) == replicatedDigest)
    assert(digest(replicated.coalesce(1)) == replicatedDigest)

    val large = noise(60, partitions = 12)
    val largeDigest = digest(large)
    large.cache()
    val people = source(context).persistColumnar()
    def check(): Unit = {
      assert(people.count() == People && isWhole(people))
      assert(digest(large) == largeDigest)
      assert(digest(large.coalesce(1)) == largeDigest) // which fetches the other executor's blocks
      assert(digest(replicated) == replicatedDigest)
    }
    check()
    assert(context.getRDDStorageInfo.exists(_.diskSize > 0))
    killAnExecutor(context)
    check()

    people.saveColumnar(directory)
    assert(isWhole(context.loadColumnar[Person](directory)))
  }

  private def serializer(context: SparkContext): Unit = {
    val people = source(context).persist(StorageLevel.OFF_HEAP)
    val large = context.parallelize(0 until 30 * People, 12).map { number =>
      (number, new java.util.SplittableRandom(number.toLong).nextLong())
    }
    val largeDigest = large.values.reduce(_ ^ _)
    large.persist(StorageLevel.OFF_HEAP)
    val shared = context.broadcast(Seq[Letter](A("a"), B("b")))
    def check(): Unit = {
      assert(people.count() == People && isWhole(people))
      assert(large.values.reduce(_ ^ _) == largeDigest)
      val letters = context.parallelize(1 to 3, 3).flatMap(_ => shared.value).map((_, 1))
      assert(letters.reduceByKey(_ + _).collect().toMap == Map(A("a") -> 3, B("b") -> 3))
    }
    check()
    val stored = context.getRDDStorageInfo
    assert(stored.exists(_.diskSize > 0))
    assert(stored.filter(_.id == people.id).forall(rdd => rdd.memSize + rdd.diskSize < 6L * People))
    killAnExecutor(context)
    check()
  }

  private def storedBytes: Long = SparkEnv.get.memoryManager.offHeapStorageMemoryUsed

  private def source(context: SparkContext): RDD[Person] =
    context.parallelize(0 until People, 4).map(person)

  private def isWhole(people: RDD[Person]): Boolean =
    people.collect().sameElements((0 until People).map(person))

  private def killAnExecutor(context: SparkContext): Unit = {
    val before = onEachExecutor(context)(ProcessHandle.current.pid)
    context.parallelize(Seq(0), 1).foreach { _ =>
      if (TaskContext.get().attemptNumber() == 0) Runtime.getRuntime.halt(1)
    }
    awaitExecutors(context)
    assert(onEachExecutor(context)(ProcessHandle.current.pid).intersect(before).length == 1)
  }

  // The tasks of a barrier stage run at the same time, and so on different executors.
  def onEachExecutor(context: SparkContext)(figure: => Long): Seq[Long] =
    context.parallelize(1 to 2, 2).barrier().mapPartitions(_ => Iterator(figure)).collect().toSeq

  def awaitExecutors(context: SparkContext): Unit =
    await("two executors run")(context.getExecutorMemoryStatus.size == 3) // with the driver

  private def await(what: String)(condition: => Boolean): Unit = {
    val deadline = System.nanoTime() + 180L * 1000 * 1000 * 1000
    while (!condition) {
      assert(System.nanoTime() < deadline, s"it never happened that $what")
      Thread.sleep(200)
    }
  }
}
