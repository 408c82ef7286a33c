package colstash.spark.internal.jobs

import java.nio.file.Files
import java.util.concurrent.TimeUnit

import colstash.spark.Programs

final class KilledJobSuite extends JobFixture {

  test("a PySpark job is killed after one save and during another, and the next run resumes it") {
    GatedFiles.hold(root, "cut")
    val settings = Seq(GatedFiles.Setting, "spark.colstash.job.timeout" -> "2s")
    val flags = Seq("--jars", s"${Programs.Jar},${Programs.TestsJar}") ++
      settings.flatMap { case (key, value) => Seq("--conf", s"$key=$value") }
    val program = Programs.Root.resolve("bindings/spark/src/test/python/killed_job.py").toString
    val log = root.resolve("log")
    val driver = Programs.start(log, Programs.submission("local[2]", flags, program, root.toString))
    try {
      def isMidway = files.exists(_.startsWith("cut.stage/part-00000"))
      val deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(4)
      while (!(Files.exists(root.resolve("ready")) && isMidway)) {
        assert(
          driver.isAlive && System.nanoTime() < deadline,
          Files.readString(log).takeRight(20000))
        Thread.sleep(50)
      }
    } finally {
      val python = driver.descendants().toArray(new Array[ProcessHandle](_))
      driver.destroyForcibly().waitFor()
      python.foreach(_.destroyForcibly())
    }
    assert(driver.exitValue() == 128 + 9 && files.exists(_.startsWith(".colstash-run-")))

    Files.delete(root.resolve("hold-cut"))
    val seen = succeed { job =>
      val saved = job.stage("saved")(neverCalled)
      val cut = job.stage("cut")(saved.select("noise"))
      assert(job.whyComputed("cut").contains("it had no checkpoint"))
      rowsOf(cut).map(_.getString(0))
    }
    assert(seen.length == 9 && seen.mkString(" ") == Files.readString(root.resolve("seen")))
    assert(!Files.exists(root.resolve("job")))
  }
}
