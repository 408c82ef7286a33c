package colstash.spark.internal.rdd

import java.lang.ref.WeakReference

import scala.collection.{mutable, AbstractIterator}

import org.apache.spark.SparkEnv
import org.apache.spark.serializer.KryoSerializer

import colstash.spark.Serializer
import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records._
import colstash.spark.internal.storage.TaskEnd

/**
 * A task's way from records to blocks and back. Whatever is open is freed when the task ends. A
 * catalog only returns to its pool at the end of the input, when no thread can be using it.
 */
private[rdd] object Partitions {
  private var shared = (new WeakReference[SparkEnv](null), Option.empty[Catalogs])

  /** Each block, with its size before encoding. Whoever pulls one must close it. */
  def encode(records: Iterator[Any])(
      newMaker: (Catalog, (Block, Long) => Unit) => BlockMaker): Iterator[(Block, Long)] =
    new AbstractIterator[(Block, Long)] {
      private val lease = catalogs().borrow()
      private val ready = mutable.Queue.empty[(Block, Long)]
      private val maker = newMaker(lease.catalog, (block, rawBytes) => ready += block -> rawBytes)
      private var ended = false
      private val taskEnd = new TaskEnd(() => {
        maker.close()
        ready.foreach(_._1.close())
      })

      def hasNext: Boolean = {
        while (ready.isEmpty && !ended && records.hasNext) {
          maker.write(records.next().asInstanceOf[AnyRef])
        }
        if (ready.isEmpty && !ended) {
          maker.flush()
          ended = true
          lease.close()
        }
        if (ready.isEmpty) {
          taskEnd.cancel()
        }
        ready.nonEmpty
      }

      def next(): (Block, Long) = if (hasNext) ready.dequeue() else Iterator.empty.next()
    }

  /** Closes each block that it pulls. */
  def decode[T](blocks: Iterator[Block], saved: Option[RecordReader.Saved] = None): Iterator[T] =
    new AbstractIterator[T] {
      private val lease = catalogs().borrow()
      private val reader = new RecordReader(lease.catalog, blocks, saved)
      private val taskEnd = new TaskEnd(() => reader.close())

      def hasNext: Boolean = reader.hasNext || {
        taskEnd.cancel()
        lease.close()
        false
      }

      def next(): T = reader.next().asInstanceOf[T]
    }

  /** Throws what decode() would throw at its first block. */
  def check(saved: RecordReader.Saved): Unit =
    Using.resource(catalogs().borrow())(lease => saved.check(lease.catalog))

  /** The classes in the block's Kryo bytes, for [[KryoFields]]. It closes the block. */
  def describeKryo(block: Block): Seq[String] =
    Using.resource(catalogs().borrow()) { lease =>
      Using.resource(new RecordReader(lease.catalog, Iterator.single(block))) { records =>
        lease.catalog.kryo.describeReads(records.foreach(_ => ()))
      }
    }

  private def catalogs(): Catalogs = synchronized {
    val environment = SparkEnv.get
    shared._2.filter(_ => shared._1.get eq environment).getOrElse {
      val serializer = kryoSerializerOf(environment)
      val created = new Catalogs(() => serializer.newKryo(), exact = true)
      shared = (new WeakReference(environment), Some(created))
      created
    }
  }

  // References are always tracked, so that saved bytes do not depend on that setting.
  private def kryoSerializerOf(environment: SparkEnv): KryoSerializer =
    environment.serializer match {
      case own: KryoSerializer
          if own.getClass != classOf[KryoSerializer] && own.getClass != classOf[Serializer] =>
        own
      case _ =>
        new KryoSerializer(environment.conf.clone.set("spark.kryo.referenceTracking", "true"))
    }
}
