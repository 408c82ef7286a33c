package colstash.spark.internal.serializer

import scala.collection.AbstractIterator
import scala.reflect.ClassTag

import org.apache.spark.serializer.DeserializationStream

import colstash.spark.ColstashException
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records.{Catalogs, RecordReader}
import colstash.spark.internal.storage.{TaskEnd, WorkingMemory}

/** Gives the objects of a Kryo stream, with each frame replaced by what it holds. */
private[colstash] final class ColumnarInput(kryo: DeserializationStream, catalogs: Catalogs)
    extends DeserializationStream {
  private var blocks: Blocks = _
  private var reader: RecordReader = _

  override def readObject[T: ClassTag](): T =
    (if (inBlock) reader.next() else unpack(kryo.readObject[Any]())).asInstanceOf[T]

  override def asIterator: Iterator[Any] = new AbstractIterator[Any] {
    private val objects = kryo.asIterator

    def hasNext: Boolean = inBlock || objects.hasNext || {
      close()
      false
    }

    def next(): Any = if (inBlock) reader.next() else unpack(objects.next())
  }

  override def asKeyValueIterator: Iterator[(Any, Any)] = new AbstractIterator[(Any, Any)] {
    private val objects = asIterator

    def hasNext: Boolean = objects.hasNext

    def next(): (Any, Any) = {
      val key = objects.next()
      if (!objects.hasNext) {
        throw new ColstashException("a stream of keys and values ends after a key")
      }
      (key, objects.next())
    }
  }

  override def close(): Unit =
    try Option(blocks).foreach(_.close())
    finally kryo.close()

  private def inBlock: Boolean = reader != null && reader.hasNext

  private def unpack(stored: Any): Any = stored match {
    case frame: NamedFrame => frame.value
    case frame: BlockFrame =>
      if (blocks == null) {
        blocks = new Blocks
        reader = blocks.reader
      }
      blocks.waiting = frame.block
      reader.next()
    case plain => plain
  }

  /** Hands the reader each block as it arrives. */
  private final class Blocks extends AbstractIterator[Block] with AutoCloseable {
    private val lease = catalogs.borrow()
    private val memory = new WorkingMemory
    var waiting: Block = _
    val reader = new RecordReader(lease.catalog, this)
    // Spark does not close a stream that is left before its end.
    private val taskEnd = new TaskEnd(() => reader.close())

    def hasNext: Boolean = waiting != null

    def next(): Block = {
      val block = waiting
      waiting = null
      memory.cover(block.bytes)
      block
    }

    def close(): Unit = {
      taskEnd.cancel()
      reader.close()
      memory.close()
      lease.close()
    }
  }
}
