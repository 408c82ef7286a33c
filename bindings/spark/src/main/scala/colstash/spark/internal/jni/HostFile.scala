package colstash.spark.internal.jni

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8

/**
 * A block's file, as colstash_file describes it. Any thread may call it. What it throws reaches the
 * block's reader unchanged.
 *
 * @param trusted whether this application wrote the bytes, so that their checksums are enough
 */
private[colstash] abstract class HostFile(val name: String, size: Long, trusted: Boolean = false)
    extends AutoCloseable {

  /** Fills `into`, which must not be kept. */
  def read(offset: Long, into: ByteBuffer): Unit

  def willRead(offset: Long, length: Long): Unit

  /** Reads the footer. This file is closed with the block's last pin, or now if that fails. */
  final def openBlock(): Block = {
    val calls = new Native.File {
      def read(offset: Long, into: ByteBuffer): Unit = HostFile.this.read(offset, into)
      def willRead(offset: Long, length: Long): Unit = HostFile.this.willRead(offset, length)
      def close(): Unit = HostFile.this.close()
    }
    try {
      NativeLibrary.load()
      new Block(Native.blockOpen(calls, name.getBytes(UTF_8), size, trusted))
    } catch {
      case failure: Throwable =>
        close()
        throw failure
    }
  }
}
