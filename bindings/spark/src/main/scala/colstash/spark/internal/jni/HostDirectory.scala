package colstash.spark.internal.jni

import java.io.{ByteArrayOutputStream, IOException}
import java.nio.charset.StandardCharsets.UTF_8

import scala.collection.mutable.ArrayBuffer

import org.slf4j.LoggerFactory

import colstash.spark.ColstashException

/** A directory's file operations, as colstash_directory describes them. The core orders them. */
private[colstash] abstract class HostDirectory {
  protected def location: String
  protected def entries(): Seq[HostDirectory.Entry]
  protected def contents(name: String): Option[Array[Byte]]
  protected def put(name: String, bytes: Array[Byte]): Unit
  protected def replace(source: String, target: String): Unit
  protected def remove(name: String): Unit

  /** @param writeBlocks is given the save's id, for SavedBlock.name */
  final def save(writeBlocks: Int => Manifest): Unit =
    new Calls(Some(writeBlocks)).run(Native.directorySave(_, _, false))

  /** Like save(), but adds to a dataset that is there or, with `onlyCreate`, refuses one. */
  final def add(onlyCreate: Boolean)(writeBlocks: Int => Manifest): Unit =
    new Calls(Some(writeBlocks)).run(Native.directoryAdd(_, _, onlyCreate))

  /** Throws if save() would refuse the directory. */
  final def checkTarget(): Unit = new Calls(None).run(Native.directorySave(_, _, true))

  final def manifest(): Option[Manifest] = {
    val out = new ByteArrayOutputStream
    new Calls(None).run(Native.directoryManifest(_, _, out))
    if (out.size > 0) Some(Manifest.parse(out.toByteArray)) else None
  }

  /** For another call into the core that takes a directory and its path. */
  private[jni] final def lend[Result](call: (Native.Directory, Array[Byte]) => Result): Result = {
    var result = Option.empty[Result]
    new Calls(None).run((directory, path) => result = Some(call(directory, path)))
    result.get
  }

  private final class Calls(writer: Option[Int => Manifest]) extends Native.Directory {
    private val failures = ArrayBuffer.empty[Throwable]

    /** If the core fails because an operation did, this throws the operation's own exception. */
    def run(call: (Native.Directory, Array[Byte]) => Unit): Unit = {
      NativeLibrary.load()
      try call(this, location.getBytes(UTF_8))
      catch { case reported: ColstashException => throw failures.headOption.getOrElse(reported) }
      failures.headOption.foreach(throw _) // One that warn() did not excuse, such as an interrupt.
    }

    def list(): Array[Native.Entry] = kept {
      entries().map(e => new Native.Entry(e.name.getBytes(UTF_8), e.isFile, e.modified)).toArray
    }
    def read(name: Array[Byte]): Array[Byte] = kept(contents(text(name)).orNull)
    def write(name: Array[Byte], bytes: Array[Byte]): Unit = kept(put(text(name), bytes))
    def replace(source: Array[Byte], target: Array[Byte]): Unit =
      kept(HostDirectory.this.replace(text(source), text(target)))
    def remove(name: Array[Byte]): Unit = kept(HostDirectory.this.remove(text(name)))
    def writeBlocks(save: Int): Array[Byte] = kept(writer.get(save).bytes)

    // A warning follows at once on the failure that it excuses.
    def warn(message: Array[Byte]): Unit = {
      val cause = failures.lastOption
      if (cause.exists(_.isInstanceOf[IOException])) {
        failures.remove(failures.length - 1)
      }
      LoggerFactory.getLogger(classOf[HostDirectory]).warn(text(message), cause.orNull)
    }

    private def text(bytes: Array[Byte]) = new String(bytes, UTF_8)

    private def kept[Result](operation: => Result): Result =
      try operation
      catch {
        case failure: Throwable =>
          failures += failure
          throw failure
      }
  }
}

private[colstash] object HostDirectory {
  final case class Entry(name: String, isFile: Boolean, modified: Long)
}
