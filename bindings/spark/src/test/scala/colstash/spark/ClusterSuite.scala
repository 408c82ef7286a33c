package colstash.spark

import java.nio.file.Files

import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.Programs._

/** Submits jobs to real executors on loopback, with the flags that the manual gives. */
final class ClusterSuite extends AnyFunSuite {

  /** The manual's flags, with this build's jar and a pool small enough to fill. */
  private def documented(example: Int): Seq[String] = {
    val manual = Files.readString(Root.resolve("docs/spark.md"))
    val command = "(?s)```sh\nspark-submit(.*?)app\\.jar".r.findAllMatchIn(manual).toSeq(example)
    val flags = command.group(1).replace("\\\n", " ").trim.split("\\s+").toSeq
    val pool = Seq("spark.memory.offHeap.enabled=true", "spark.memory.offHeap.size=16m")
    flags.map(_.replaceAll("[^=]*colstash-spark.jar", Jar)) ++ pool.flatMap(Seq("--conf", _))
  }

  private def submit(master: String, flags: Seq[String], program: String*): String =
    Programs.run(submission(master, flags, program: _*): _*)

  private def runOnCluster(flags: Seq[String], arguments: String*): Unit = {
    val program = Seq("--class", "colstash.spark.ClusterJob", TestsJar) ++ arguments
    assert(submit("local-cluster[2,1,1024]", flags, program: _*).endsWith("done"))
  }

  test("DataFrames and persistColumnar survive memory pressure and a killed executor") {
    val directory = Files.createTempDirectory("saved").toString
    runOnCluster(documented(0), "tables", directory)
    val program = "import colstash, sys; print(colstash.Store().load(sys.argv[1]).sum('age'))"
    assert(python(program, directory) == ClusterJob.ageSum.toString)
    blockDump(directory, "--verify")
  }

  test("an unchanged program survives them too, with colstash's serializer") {
    runOnCluster(documented(1), "serializer")
  }

  test("PySpark saves and loads with only the jar") {
    val program = Root.resolve("bindings/spark/src/test/python/saved_frames.py").toString
    val path = Files.createTempDirectory("saved").toString
    assert(submit("local[2]", Seq("--jars", Jar), program, path).endsWith("done"))
  }

  test("PySpark caches native blocks") {
    val program = Root.resolve("bindings/spark/src/test/python/cached_frames.py").toString
    assert(submit("local[2]", documented(0), program).endsWith("done"))
  }
}
