package colstash.spark

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.Programs._

/** Submits [[SmallHeapJob]] to real executors on loopback. */
final class SmallHeapSuite extends AnyFunSuite {

  test("partitions larger than the heap are fetched, replicated and evicted") {
    val settings = Seq(
      "spark.plugins=colstash.spark.Plugin",
      "spark.executor.memory=300m",
      "spark.testing.reservedMemory=0", // Spark would refuse so small a heap.
      "spark.memory.offHeap.enabled=true",
      "spark.memory.offHeap.size=450m",
      "spark.serializer=org.apache.spark.serializer.KryoSerializer"
    ).flatMap(Seq("--conf", _))
    val program = Seq("--class", "colstash.spark.SmallHeapJob", TestsJar)
    val command = submission("local-cluster[2,1,300]", Seq("--jars", Jar) ++ settings, program: _*)
    assert(Programs.run(command: _*).endsWith("done"))
  }
}
