package colstash.spark.internal.jobs

import java.nio.file.Files

import org.scalatest.DoNotDiscover
import org.scalatest.funsuite.AnyFunSuite

import colstash.spark.Programs

/** It is slow, so only `./dev test more spark` runs it. */
@DoNotDiscover
final class LostExecutorSuite extends AnyFunSuite {

  test("after an executor is killed, each stage gives the rows that it had given, or fails") {
    val settings = Seq(
      GatedFiles.Setting,
      "spark.plugins" -> "colstash.spark.Plugin",
      "spark.log.level" -> "WARN",
      "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
      "spark.kryo.registrationRequired" -> "true"
    )
    val flags = Seq("--jars", Programs.Jar, "--class", "colstash.spark.internal.jobs.LosingJob") ++
      settings.flatMap { case (key, value) => Seq("--conf", s"$key=$value") }
    val root = Files.createTempDirectory("colstash-test").toString
    val command = Programs.submission("local-cluster[1,2,1024]", flags, Programs.TestsJar, root)
    assert(Programs.run(command: _*).endsWith("done"))
  }
}
