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
  static final class Schema {
    final byte[] name;
    final byte[] format;
    final byte[] metadata;
    final boolean nullable;
    final Schema[] children;
    final Schema dictionary;

    Schema(
        byte[] name,
        byte[] format,
        byte[] metadata,
        boolean nullable,
        Schema[] children,
        Schema dictionary) {
      this.name = name;
      this.format = format;
      this.metadata = metadata;
      this.nullable = nullable;
      this.children = children;
      this.dictionary = dictionary;
    }
  }

  /** A colstash_value. Of a decimal, `unit` is the scale. */
  static final class Value {
    final int kind;
    final long low;
    final long high;
    final int unit;
    final byte[] bytes;

    Value(int kind, long low, long high, int unit, byte[] bytes) {
      this.kind = kind;
      this.low = low;
      this.high = high;
      this.unit = unit;
      this.bytes = bytes;
    }
  }

  /** A colstash_condition. A join has no operands, and `joined` conditions follow it. */
  static final class Condition {
    final byte[] column;
    final int op;
    final Value[] operands;
    final int joined;

    Condition(byte[] column, int op, Value[] operands, int joined) {
      this.column = column;
      this.op = op;
      this.operands = operands;
      this.joined = joined;
    }
  }

  /** A colstash_saved_block. */
  static final class Saved {
    final byte[] file;
    final long rows;
    final long bytes;
    final long checksum;

    Saved(byte[] file, long rows, long bytes, long checksum) {
      this.file = file;
      this.rows = rows;
      this.bytes = bytes;
      this.checksum = checksum;
    }
  }

  static final class Manifest {
    final Schema schema;
    final Saved[] blocks;

    Manifest(Schema schema, Saved[] blocks) {
      this.schema = schema;
      this.blocks = blocks;
    }
  }

  static final class Entry {
    final byte[] name;
    final boolean isFile;
    final long modified;

    Entry(byte[] name, boolean isFile, long modified) {
      this.name = name;
      this.isFile = isFile;
      this.modified = modified;
    }
  }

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

  static final class Summary {
    final long rows;
    final long bytes;
    final boolean homogeneous;

    Summary(long rows, long bytes, boolean homogeneous) {
      this.rows = rows;
      this.bytes = bytes;
      this.homogeneous = homogeneous;
    }
  }

  /** A file or a dataset that a stage reads. */
  static final class Input {
    final byte[] name;
    final boolean isFile;
    final long digest;

    Input(byte[] name, boolean isFile, long digest) {
      this.name = name;
      this.isFile = isFile;
      this.digest = digest;
    }
  }

  /** Hashes the files at a path. */
  interface Files {
    long digest(byte[] path);
  }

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

  static native long blockOpen(File file, byte[] name, long size, boolean trusted);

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

  static native void directoryAdd(Directory directory, byte[] path, boolean onlyCreate);

  static native void directoryManifest(Directory directory, byte[] path, OutputStream out);

  static native long claimCreate(byte[] id, long patienceMillis);

  static native byte[] claimDirectoryName(long claim);

  static native boolean claimTryTake(long claim, Directory job, byte[] path);

  static native void claimRenew(long claim, Directory job, byte[] path);

  static native void claimRelease(long claim, Directory job, byte[] path);

  static native void claimFree(long claim);

  static native byte[] stageDirectoryName(byte[] stage);

  static native byte[][] stageDirectoryNames(Directory job, byte[] path);

  static native void checkpointDiscard(Directory stage, byte[] path, byte[][] read);

  static native void checkpointRelease(Directory stage, byte[] path, byte[][] read);

  static native long jobCreate();

  static native void jobFree(long job);

  /** `code` has each part's name and then its digest. `inputs` and `asker` may be null. */
  static native long stageCreate(
      long job, byte[] name, byte[] version, byte[][] code, Input[] inputs, byte[] asker);

  static native boolean stageReuse(long stage, Files files);

  /** Null if the checkpoint is not stale. */
  static native byte[] stageChangeSince(long stage, byte[] lineage, Files files);

  static native void stageLoad(long stage, byte[] lineage);

  static native void stageCompute(long stage, byte[] reason);

  static native byte[] stageFinish(long stage, Input[] read, long rows);

  static native void stageFree(long stage);
}
