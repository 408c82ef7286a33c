package colstash.spark.internal.serializer

import java.io.IOException

import scala.reflect.ClassTag

import org.apache.spark.TaskContext
import org.apache.spark.serializer.SerializationStream
import org.apache.spark.sql.columnar.CachedBatch

import colstash.spark.internal.Using
import colstash.spark.internal.jni.{Block, WriteGuard}
import colstash.spark.internal.records.{Catalogs, RecordWriter}
import colstash.spark.internal.storage.{BlockSize, TaskEnd, WorkingMemory}

/**
 * Gathers runs of writeObject() into blocks, and passes the keys and values of shuffles to Kryo.
 *
 * The first object of a run is left whole to Kryo, because it may be the only one: a broadcast, or
 * a record that is flushed so that it can be moved. Those gain nothing from columns, and would lose
 * the references that they share.
 *
 * Once an object could not be written, every later call fails, close() included.
 */
private[colstash] final class ColumnarOutput(kryo: SerializationStream, catalogs: Catalogs)
    extends SerializationStream {
  import ColumnarOutput._

  private val guard = new WriteGuard
  private var inRun = false
  private var closed = false
  private var blocks: Blocks = _

  override def writeObject[T: ClassTag](value: T): SerializationStream = guard {
    val record = value.asInstanceOf[AnyRef]
    if (closed) {
      throw new IOException("Stream is closed")
    } else if (inRun) {
      if (blocks == null) {
        blocks = new Blocks
      }
      blocks.writer.write(record)
    } else if (record.isInstanceOf[CachedBatch]) {
      kryo.writeObject(value) // It is columns already, as are all that will follow it.
    } else {
      kryo.writeObject(new NamedFrame(record))
      inRun = true
    }
    this
  }

  override def writeKey[T: ClassTag](key: T): SerializationStream = pass(key)
  override def writeValue[T: ClassTag](value: T): SerializationStream = pass(value)

  override def flush(): Unit = {
    endRun()
    kryo.flush()
  }

  override def close(): Unit =
    if (!closed) {
      closed = true
      Using.resources(kryo, Option(blocks).getOrElse(NoBlocks))((_, _) => endRun())
    }

  private def pass[T: ClassTag](value: T): SerializationStream = {
    endRun()
    kryo.writeObject(value)
    this
  }

  private def endRun(): Unit = guard {
    if (inRun) {
      inRun = false
      Option(blocks).foreach(_.writer.flush())
    }
  }

  private def emit(block: Block): Unit =
    Using.resource(block)(whole => kryo.writeObject(new BlockFrame(whole))): Unit

  private final class Blocks extends AutoCloseable {
    private val lease = catalogs.borrow()
    private val memory = new WorkingMemory
    private val wanted =
      if (TaskContext.get() == null) BlockBytes else BlockSize.usual.min(BlockBytes)
    val writer =
      new RecordWriter(lease.catalog, memory.blockBytes(wanted), (block, _) => emit(block))
    // Spark does not close the stream of a task that fails.
    private val taskEnd = new TaskEnd(() => writer.close())

    def close(): Unit = {
      taskEnd.cancel()
      writer.close()
      memory.close()
      lease.close()
    }
  }
}

private object ColumnarOutput {

  /** Spark reserves memory for a stream only after it has grown, so it grows in small steps. */
  private val BlockBytes = 4L << 20

  private val NoBlocks: AutoCloseable = () => ()
}
