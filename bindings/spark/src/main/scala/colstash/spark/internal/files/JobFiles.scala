package colstash.spark.internal.files

import java.io.{FileNotFoundException, IOException}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}
import java.util.UUID

import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.spark.sql.SparkSession

import colstash.spark.internal.{Failures, Using}
import colstash.spark.internal.jni.{HostDirectory, HostedJob}

/** A job's directory, and the files that its stages read, on any of Hadoop's file systems. */
private[colstash] final class JobFiles(session: SparkSession, root: String, name: String) {
  val directory: Directory = Directory(session, new Path(root, name).toString)

  def stage(stage: String): Directory = {
    val found = child(HostedJob.stageDirectoryName(stage))
    JobFiles.refuseLink(found)
    found
  }

  /** Those of earlier runs too. */
  def stages(): Seq[Directory] =
    JobFiles.using(directory)(HostedJob.stageDirectoryNames).map(child).filterNot(JobFiles.isLink)

  def qualified(path: String): String = Directory(session, path).path.toString

  /**
   * Hashes the names, sizes and times of the files at a path, or under it. It is a pattern if no
   * file has its name. The job's own files do not count, and the hash is 0 if nothing is there.
   */
  def digest(path: String): Long = Using.resource(Directory(session, path).open()) { opened =>
    val files = opened.system
    val tops =
      try Seq(files.getFileStatus(opened.path))
      catch {
        case _: FileNotFoundException =>
          Option(files.globStatus(opened.path)).toSeq.flatMap(_.toSeq)
      }
    val lines = tops.flatMap(filesUnder(files, _)).map { file =>
      s"${file.getPath} ${file.getLen} ${file.getModificationTime}"
    }
    if (tops.isEmpty) 0L
    else UUID.nameUUIDFromBytes(lines.sorted.mkString("\n").getBytes(UTF_8)).getLeastSignificantBits
  }

  private def filesUnder(files: FileSystem, top: FileStatus): Seq[FileStatus] =
    if (top.getPath == directory.path) Nil
    else if (top.isDirectory) files.listStatus(top.getPath).toSeq.flatMap(filesUnder(files, _))
    else Seq(top)

  private def child(name: String) = Directory(session, new Path(directory.path, name).toString)
}

private[colstash] object JobFiles {

  def using[Result](directory: Directory)(body: HostDirectory => Result): Result =
    Using.resource(directory.open())(body)

  /** It would lead the job to write and remove files elsewhere. */
  def refuseLink(directory: Directory): Unit =
    if (isLink(directory)) {
      throw Failures.invalid(s"${directory.path} is a symbolic link, which a job does not follow")
    }

  def removeIfEmpty(directory: Directory): Unit = Using.resource(directory.open()) { opened =>
    try opened.system.delete(opened.path, false): Unit
    catch { case _: IOException => () } // It is not empty.
  }

  private def isLink(directory: Directory): Boolean = {
    val uri = directory.path.toUri
    uri.getScheme == "file" && Files.isSymbolicLink(Paths.get(uri.getPath))
  }
}
