package colstash.spark.internal.files

import java.io.FileNotFoundException

import scala.util.control.NonFatal

import org.apache.hadoop.fs.FSDataInputStream
import org.slf4j.LoggerFactory

import colstash.spark.ColstashException

/**
 * Positioned reads of one block file, from any threads. Reads that overlap have a stream each,
 * because the streams of object stores serve one at a time.
 */
private[files] final class FileStreams(name: String, open: () => FSDataInputStream)
    extends AutoCloseable {
  private var idle = List.empty[FSDataInputStream]
  private var closed = false

  def read(offset: Long, length: Int): Array[Byte] =
    try {
      val stream = take()
      try readFully(stream, offset, length)
      finally giveBack(stream)
    } catch {
      case cause: FileNotFoundException =>
        throw new ColstashException(
          s"$name is missing: it was removed, or a later save replaced it",
          cause)
    }

  /** Does not wait: a stream that is in use is closed when its read ends. */
  def close(): Unit = synchronized {
    val streams = idle
    idle = Nil
    closed = true
    streams
  }.foreach(discard)

  // Hadoop's own would report a short file with the same exception as a broken connection.
  private def readFully(stream: FSDataInputStream, offset: Long, length: Int): Array[Byte] = {
    val bytes = new Array[Byte](length)
    var done = 0
    while (done < length) {
      val count = stream.read(offset + done, bytes, done, length - done)
      if (count < 0) {
        throw new ColstashException(
          s"$name is shorter than the manifest says: it was cut short or replaced")
      }
      done += count
    }
    bytes
  }

  private def take(): FSDataInputStream = synchronized {
    if (closed) {
      throw new ColstashException(s"$name was read after its task had ended")
    }
    val first = idle.headOption
    idle = idle.drop(1)
    first
  }.getOrElse(open())

  private def giveBack(stream: FSDataInputStream): Unit = {
    val kept = synchronized {
      if (!closed) {
        idle ::= stream
      }
      !closed
    }
    if (!kept) {
      discard(stream)
    }
  }

  // What was read has been checked, so a failure to close costs no rows.
  private def discard(stream: FSDataInputStream): Unit =
    try stream.close()
    catch { case NonFatal(e) => LoggerFactory.getLogger(getClass).warn(s"cannot close $name", e) }
}
