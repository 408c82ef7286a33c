package colstash.spark

import java.nio.file.{Files, Path}

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSession
import org.scalatest.{BeforeAndAfterAll, Outcome}
import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.internal.jni.NativeResource

/** Tests on a local Spark. After each one, all is unpersisted and nothing native may be left. */
abstract class SparkFixture extends AnyFunSuite with BeforeAndAfterAll {
  private var running: Option[(Map[String, String], SparkSession)] = None
  private var overrides = Map.empty[String, String]

  /** What a suite adds to the settings that every test has. */
  protected def settings: Map[String, String] = Map.empty

  protected val seed: Long = sys.env.get("COLSTASH_TEST_SEED").fold(1L)(_.toLong)

  protected def spark: SparkSession = {
    val wanted = SparkFixture.Settings ++ settings ++ overrides
    if (!running.exists(_._1 == wanted)) {
      stop()
      running = Some(
        wanted -> SparkSession.builder().config(new SparkConf().setAll(wanted)).getOrCreate())
    }
    running.get._2
  }

  /** Within `body`, `spark` is one that was started with these settings too. */
  protected def withSettings(pairs: (String, String)*)(body: => Unit): Unit = {
    overrides = pairs.toMap
    try body
    finally overrides = Map.empty
  }

  protected def scratchDirectory(): Path = Files.createTempDirectory("colstash-test")

  /** Waits for what another thread is about to make true. */
  protected def eventually(what: => String)(condition: => Boolean): Unit = {
    val deadline = System.nanoTime() + 60L * 1000 * 1000 * 1000
    while (!condition) {
      assert(System.nanoTime() < deadline, what)
      Thread.sleep(10)
    }
  }

  /** The messages of a failure and of all its causes. */
  protected def failureOf(body: => Any): String = {
    val causes = Iterator.iterate[Throwable](intercept[Exception](body))(_.getCause)
    causes.takeWhile(_ != null).map(_.toString).mkString("\n")
  }

  override protected def withFixture(test: NoArgTest): Outcome = {
    val abandoned = NativeResource.abandonedCount
    val outcome = super.withFixture(test)
    for ((_, session) <- running) {
      session.catalog.clearCache()
      session.sparkContext.getPersistentRDDs.values.foreach(_.unpersist(blocking = true))
    }
    if (outcome.isSucceeded) {
      eventually(s"${NativeResource.count} native objects leaked")(NativeResource.count == 0)
      assert(NativeResource.abandonedCount == abandoned, "only the garbage collector freed some")
    }
    outcome
  }

  override protected def afterAll(): Unit = stop()

  private def stop(): Unit = {
    running.foreach(_._2.stop())
    running = None
  }
}

object SparkFixture {
  val Settings: Map[String, String] = Map(
    "spark.master" -> "local[2]",
    "spark.app.name" -> "colstash tests",
    "spark.driver.host" -> "127.0.0.1",
    "spark.ui.enabled" -> "false",
    "spark.sql.shuffle.partitions" -> "3",
    "spark.memory.offHeap.enabled" -> "true",
    "spark.memory.offHeap.size" -> "512m",
    "spark.sql.cache.serializer" -> "colstash.spark.CacheSerializer",
    "spark.sql.extensions" -> "colstash.spark.Extensions"
  )
}
