package colstash.spark.internal.jni;

import colstash.spark.ColstashException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The C API, call for call. A long is a pointer, which a NativeResource owns. Text is UTF-8.
 *
 * <p>A batch crosses as a "layout": for each of its columns, parents first, its length, its count
 * of nulls and the addresses of its three Arrow buffers.
 */
final class Native {
  static {
    NativeLibrary.load();
  }

  private Native() {}

  /** An ArrowSchema. */
  record Schema(
      byte[] name,
      byte[] format,
      byte[] metadata,
      boolean nullable,
      Schema[] children,
      Schema dictionary) {}

  /** A colstash_value. Of a decimal, `unit` is the scale. */
  record Value(int kind, long low, long high, int unit, byte[] bytes) {}

  /** A colstash_condition. */
  record Condition(byte[] column, int op, Value[] operands) {}

  /** A colstash_saved_block. */
  record Saved(byte[] file, long rows, long bytes, long checksum) {}

  record Manifest(Schema schema, Saved[] blocks) {}

  record Entry(byte[] name, boolean isFile, long modified) {}

  /** A colstash_directory and its colstash_blocks_writer. A file that is missing reads as null. */
  interface Directory {
    Entry[] list();

    byte[] read(byte[] name);

    void write(byte[] name, byte[] bytes);

    void replace(byte[] source, byte[] target);

    void remove(byte[] name);

    void warn(byte[] message);

    byte[] writeBlocks(int save);
  }

  /** The callbacks of a colstash_file. */
  interface File {
    void read(long offset, ByteBuffer into);

    void willRead(long offset, long length);

    void close();
  }

  record Summary(long rows, long bytes, boolean homogeneous) {}

  /** Called by the native side. */
  static ColstashException failure(byte[] message) {
    return new ColstashException(new String(message, StandardCharsets.UTF_8));
  }

  static native long writerCreate(Schema schema);

  static native void writerAppend(long writer, long[] layout);

  static native long writerFinish(long writer);

  static native void writerFree(long writer);

  static native Summary blockSummarize(long block);

  static native Schema blockSchema(long block);

  static native long blockPin(long block);

  static native void blockWrite(long block, OutputStream out);

  static native long blockRead(InputStream in);

  static native long blockOpen(File file, byte[] name, long size);

  static native void blockFree(long block);

  /** Null `columns` are all of them. `as` may be wider than the block's own type, or null. */
  static native long scanOpen(
      long block, byte[][] columns, Condition[] filter, int batchRows, Schema as);

  static native Schema scanSchema(long scan);

  /** Returns false at the end. The addresses last until the next call. */
  static native boolean scanNext(long scan, long[] layout);

  static native long scanSkippedChunks(long scan);

  static native void scanFree(long scan);

  static native Saved savedBlockWrite(long block, OutputStream out);

  static native byte[] savedBlockName(int save, long position);

  static native void savedBlockCheck(long block, Saved saved);

  static native void manifestWrite(Manifest manifest, OutputStream out);

  static native Manifest manifestRead(byte[] bytes);

  static native void directorySave(Directory directory, byte[] path, boolean onlyCheck);

  static native void directoryManifest(Directory directory, byte[] path, OutputStream out);
}
