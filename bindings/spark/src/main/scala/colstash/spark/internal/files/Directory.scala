package colstash.spark.internal.files

import java.io.{FileNotFoundException, IOException, OutputStream}

import scala.annotation.tailrec
import scala.util.{Failure, Try}

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration

import colstash.spark.internal.Using
import colstash.spark.internal.jni.{HostDirectory, SavedBlock}

/** A saved dataset's directory, reached through Hadoop from the driver or from a task. */
private[colstash] final class Directory private (location: String, conf: Configuration)
    extends Serializable {
  private val sentConf = new SerializableConfiguration(conf)

  /** Qualified here, so that a relative path means the same on every executor. */
  val path: Path = Using.resource(new OpenDirectory(new Path(location), conf))(_.path)

  private[files] def open(): OpenDirectory = new OpenDirectory(path, sentConf.value)
}

private[colstash] object Directory {
  def apply(context: SparkContext, path: String): Directory =
    new Directory(path, context.hadoopConfiguration)

  def apply(path: String, conf: Configuration): Directory = new Directory(path, conf)

  /** A session may have Hadoop settings of its own, such as credentials. */
  def apply(session: SparkSession, path: String): Directory =
    new Directory(path, session.sessionState.newHadoopConf())
}

/** The files of a directory. It must be closed. */
private[files] final class OpenDirectory(target: Path, conf: Configuration)
    extends HostDirectory
    with AutoCloseable {
  val system: FileSystem = target.getFileSystem(conf)

  /* Blocks have checksums of their own, and Hadoop's .crc files are foreign to other colstash
   * tools. */
  private val files = system match {
    case checksummed: ChecksumFileSystem => checksummed.getRawFileSystem
    case other => other
  }

  val path: Path = system.makeQualified(target)

  /** A file system from Hadoop's cache is the whole JVM's. Any other was made for us alone. */
  def close(): Unit =
    if (conf.getBoolean(s"fs.${path.toUri.getScheme}.impl.disable.cache", false)) {
      system.close()
    }

  protected def location: String = path.toString

  protected def entries(): Seq[HostDirectory.Entry] =
    try
      files.listStatus(path).toSeq.map { file =>
        HostDirectory.Entry(file.getPath.getName, file.isFile, file.getModificationTime)
      }
    catch { case _: FileNotFoundException => Nil }

  protected def contents(name: String): Option[Array[Byte]] = contents(new Path(path, name), Nil)

  /**
   * Another save may replace or remove the file meanwhile, which each file system reports in its
   * own way. So a failure counts only if the file looked the same for three attempts.
   */
  @tailrec
  private def contents(file: Path, failed: Seq[(Long, Long)]): Option[Array[Byte]] = {
    val found =
      try Some(files.getFileStatus(file))
      catch { case _: FileNotFoundException => None }
    val look = found.map(status => status.getLen -> status.getModificationTime)
    Try(found.map(whole)) match {
      case Failure(_: IOException) if failed.count(look.contains) < 2 =>
        contents(file, failed ++ look)
      case outcome => outcome.get
    }
  }

  private def whole(file: FileStatus): Array[Byte] = {
    val opening = files.openFile(file.getPath).withFileStatus(file).build()
    val bytes = Using.resource(BlockFile.await(opening))(_.readAllBytes())
    if (bytes.length != file.getLen) {
      throw new IOException(s"${file.getPath} changed while it was being read")
    }
    bytes
  }

  protected def put(name: String, bytes: Array[Byte]): Unit = write(name)(_.write(bytes))

  def has(name: String): Boolean = files.exists(new Path(path, name))

  protected def remove(name: String): Unit =
    if (!files.delete(new Path(path, name), false) && has(name)) {
      throw new IOException(s"cannot remove $path/$name")
    }

  /** The options spare an object store a request for the length, and a read to the file's end. */
  def blockFile(saved: SavedBlock): BlockFile = {
    val file = new Path(path, saved.file)
    def open() = files
      .openFile(file)
      .opt("fs.option.openfile.length", saved.bytes.toString)
      .opt("fs.option.openfile.read.policy", "random")
      .build()
    new BlockFile(file.toString, saved.bytes, () => BlockFile.await(open()))
  }

  /** Makes a file, and fails if there is one of that name. */
  def write[Result](name: String)(fill: OutputStream => Result): Result =
    Using.resource(files.create(new Path(path, name), false)) { out =>
      val result = fill(out)
      if (out.hasCapability(StreamCapabilities.HSYNC)) {
        out.hsync()
      }
      result
    }

  /**
   * One step on a local disk and on HDFS. Elsewhere the target is removed first, and the source is
   * there until the new target is.
   */
  protected def replace(source: String, name: String): Unit = {
    val (from, to) = (new Path(path, source), new Path(path, name))
    val renamed =
      try files.rename(from, to)
      catch { case _: FileAlreadyExistsException => false }
    if (!renamed) {
      FileUtil.rename(files, from, to, Options.Rename.OVERWRITE)
    }
  }
}
