package colstash.spark.internal.files

import java.io.{FileNotFoundException, InputStream, IOException, OutputStream}
import java.util.concurrent.ThreadLocalRandom

import scala.util.Using

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration

/** A saved dataset's directory, reached through Hadoop from the driver or from a task. */
private[colstash] final class Directory private (location: String, conf: Configuration)
    extends Serializable {
  private val sentConf = new SerializableConfiguration(conf)

  /** Qualified here, so that a relative path means the same on every executor. */
  val path: Path = new Path(location).getFileSystem(conf).makeQualified(new Path(location))

  /* Blocks have checksums of their own, and Hadoop's .crc files are foreign to other colstash
   * tools. */
  @transient private lazy val files: FileSystem = path.getFileSystem(sentConf.value) match {
    case checksummed: ChecksumFileSystem => checksummed.getRawFileSystem
    case other => other
  }

  def create(): Unit = if (!files.mkdirs(path)) throw new IOException(s"cannot create $path")

  def list(): Seq[FileStatus] =
    try files.listStatus(path).toSeq
    catch { case _: FileNotFoundException => Nil }

  def has(name: String): Boolean = files.exists(new Path(path, name))
  def remove(name: String): Unit = files.delete(new Path(path, name), false): Unit

  def read[Result](name: String)(use: InputStream => Result): Result =
    Using.resource(files.open(new Path(path, name)))(use)

  /** Writes a file under a temporary name, and then gives it the name that its result has. */
  def write[Result](fill: OutputStream => Result)(nameOf: Result => String): Result = {
    val tag = ThreadLocalRandom.current.nextLong()
    val temporary = new Path(path, f"${Directory.TemporaryPrefix}$tag%016x")
    try {
      val result = Using.resource(files.create(temporary, false)) { out =>
        val result = fill(out)
        if (out.hasCapability(StreamCapabilities.HSYNC)) {
          out.hsync()
        }
        result
      }
      replace(temporary, new Path(path, nameOf(result)))
      result
    } catch {
      case failure: Throwable =>
        try files.delete(temporary, false)
        catch { case another: IOException => failure.addSuppressed(another) }
        throw failure
    }
  }

  // A plain rename replaces its target only on some file systems.
  private def replace(source: Path, target: Path): Unit = {
    def renamed =
      try files.rename(source, target)
      catch { case _: FileAlreadyExistsException => false }
    if (!renamed) {
      try {
        val context = FileContext.getFileContext(path.toUri, sentConf.value)
        context.rename(source, target, Options.Rename.OVERWRITE)
      } catch {
        case _: UnsupportedFileSystemException =>
          files.delete(target, false)
          if (!renamed) {
            throw new IOException(s"cannot rename $source to $target")
          }
      }
    }
  }
}

private[colstash] object Directory {
  val ManifestName = "manifest"
  private val TemporaryPrefix = ".colstash-tmp-"
  private val LockName = ".colstash-lock"

  def apply(context: SparkContext, path: String): Directory =
    new Directory(path, context.hadoopConfiguration)

  /** A session may have Hadoop settings of its own, such as credentials. */
  def apply(session: SparkSession, path: String): Directory =
    new Directory(path, session.sessionState.newHadoopConf())

  /** Whether a save may have made a file of this name, and may remove it if it is not listed. */
  def isRemovable(name: String): Boolean =
    name.matches(raw"part-\d{5,}-[0-9a-f]{16}\.block|\Q$TemporaryPrefix\E[0-9a-f]{16}")

  def isOurs(file: FileStatus): Boolean = {
    val name = file.getPath.getName
    file.isFile && (isRemovable(name) || name == ManifestName || name == LockName)
  }
}
