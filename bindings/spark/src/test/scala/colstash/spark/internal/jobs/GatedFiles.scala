package colstash.spark.internal.jobs

import java.io.IOException
import java.net.URI
import java.nio.file.{Files, Path => LocalPath, Paths}

import org.apache.hadoop.fs.{FSDataOutputStream, Path, RawLocalFileSystem}
import org.apache.hadoop.util.Progressable
import org.apache.spark.TaskContext

/**
 * Local files, as `gated:///PATH`, in which a save can be stopped at its second partition from any
 * JVM. That waits while `hold-STAGE` lies beside the job's directory, and fails if `fail-STAGE` does.
 */
final class GatedFiles extends RawLocalFileSystem {
  override def getUri: URI = URI.create("gated:///")
  override def getScheme: String = "gated"

  override def create(
      path: Path,
      overwrite: Boolean,
      bufferSize: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable): FSDataOutputStream = {
    if (path.getName.startsWith("part-00001-")) {
      val stage = Paths.get(path.toUri.getPath).getParent
      def gate(kind: String) =
        stage.getParent.resolveSibling(s"$kind-${stage.getFileName}".stripSuffix(".stage"))
      while (Files.exists(gate("hold")) && !TaskContext.get().isInterrupted()) {
        Thread.sleep(10)
      }
      if (Files.exists(gate("fail"))) {
        throw new IOException("the disk is on fire")
      }
    }
    super.create(path, overwrite, bufferSize, replication, blockSize, progress)
  }
}

object GatedFiles {
  val Setting: (String, String) = "spark.hadoop.fs.gated.impl" -> classOf[GatedFiles].getName

  def hold(root: LocalPath, stage: String): LocalPath =
    Files.createFile(root.resolve(s"hold-$stage"))
  def fail(root: LocalPath, stage: String): LocalPath =
    Files.createFile(root.resolve(s"fail-$stage"))

  /** The paths of the files under a directory, from there. */
  def under(directory: LocalPath): Seq[String] =
    Option(directory.toFile.listFiles()).toSeq.flatMap(_.toSeq).sorted.flatMap { file =>
      if (file.isDirectory) under(file.toPath).map(rest => s"${file.getName}/$rest")
      else Seq(file.getName)
    }
}
