package colstash.spark.internal.files

import java.io.{ByteArrayInputStream, ByteArrayOutputStream, FileNotFoundException}
import java.net.URI
import java.util.concurrent.atomic.{AtomicInteger, AtomicLong}

import scala.collection.concurrent.TrieMap

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable

/**
 * Files in memory, as the worst of the object stores keeps them. A rename never replaces, and is a
 * copy and then a delete. A file can be seen when half of it is written.
 *
 * A path is `store://CLIENT/FILE`. All clients see the same files.
 */
final class ObjectStore extends FileSystem {
  import ObjectStore._

  private var uri: URI = _

  override def initialize(name: URI, conf: Configuration): Unit = {
    super.initialize(name, conf)
    uri = URI.create(s"store://${name.getAuthority}")
    instances.incrementAndGet(): Unit
  }

  override def close(): Unit = {
    instances.decrementAndGet()
    super.close()
  }

  def getUri: URI = uri
  def getWorkingDirectory: Path = new Path("/")
  def setWorkingDirectory(path: Path): Unit = throw new UnsupportedOperationException
  def mkdirs(path: Path, permission: FsPermission): Boolean = step("mkdirs", path)(true)

  def append(path: Path, size: Int, progress: Progressable): FSDataOutputStream =
    throw new UnsupportedOperationException

  def getFileStatus(path: Path): FileStatus = step("status", path) {
    if (!key(path).stripPrefix("/").contains('/')) new FileStatus(0, true, 1, 1, 0, path)
    else status(key(path), find(path))
  }

  def listStatus(path: Path): Array[FileStatus] = step("list", path) {
    objects.snapshot().filter(_._1.startsWith(s"${key(path)}/")).map((status _).tupled).toArray
  }

  def open(path: Path, size: Int): FSDataInputStream = step("open", path) {
    val whole = find(path).bytes
    val bytes = new ByteArrayInputStream(whole)
    streams.incrementAndGet()
    new FSDataInputStream(new FSInputStream {
      def read(): Int = bytes.read()
      def getPos: Long = throw new UnsupportedOperationException
      def seek(to: Long): Unit = throw new UnsupportedOperationException
      def seekToNewSource(to: Long): Boolean = false
      override def close(): Unit = streams.decrementAndGet(): Unit

      override def read(offset: Long, into: Array[Byte], at: Int, length: Int): Int = {
        beforeRead(offset)
        val count = new ByteArrayInputStream(whole, offset.toInt, length).read(into, at, length)
        bytesRead.addAndGet(count.max(0).toLong)
        count
      }
    })
  }

  def create(
      path: Path,
      permission: FsPermission,
      overwrite: Boolean,
      size: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable): FSDataOutputStream = step("create", path) {
    if (!overwrite && objects.contains(key(path))) {
      throw new FileAlreadyExistsException(path.toString)
    }
    val bytes = new ByteArrayOutputStream { override def close(): Unit = put(path, toByteArray) }
    new FSDataOutputStream(bytes, null)
  }

  def delete(path: Path, recursive: Boolean): Boolean =
    step("delete", path)(objects.remove(key(path)).nonEmpty)

  def rename(from: Path, to: Path): Boolean =
    step("rename", from)(objects.get(key(from)).filterNot(_ => objects.contains(key(to)))).exists {
      source =>
        put(to, source.bytes)
        delete(from, false)
    }

  private def put(path: Path, bytes: Array[Byte]): Unit = {
    step("begin", path)(objects(key(path)) = Stored(bytes.take(bytes.length / 2), clock.get))
    step("finish", path)(objects(key(path)) = Stored(bytes, clock.get))
  }

  private def step[Result](action: String, path: Path)(body: => Result): Result = {
    beforeStep(Step(uri.getAuthority, action, path.getName))
    body
  }

  private def key(path: Path): String = path.toUri.getPath

  private def find(path: Path): Stored =
    objects.getOrElse(key(path), throw new FileNotFoundException(path.toString))

  private def status(name: String, file: Stored): FileStatus =
    new FileStatus(file.bytes.length.toLong, false, 1, 1, file.time, new Path(s"$uri$name"))
}

object ObjectStore {
  final case class Stored(bytes: Array[Byte], time: Long)
  final case class Step(client: String, action: String, file: String)

  val objects: TrieMap[String, Stored] = TrieMap.empty
  val clock = new AtomicLong

  /** Those that are not closed. */
  val instances = new AtomicInteger
  val streams = new AtomicInteger

  /** By positioned reads. */
  val bytesRead = new AtomicLong

  /** These may throw, or wait. */
  @volatile var beforeRead: Long => Unit = { _ => () }
  @volatile var beforeStep: Step => Unit = { _ => () }
}
