package colstash.spark.internal.rdd

import java.lang.invoke.MethodType
import java.nio.ByteBuffer

import scala.reflect.{classTag, ClassTag}
import scala.util.Using

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.serializer.{JavaSerializer, SerializerInstance}
import org.apache.spark.storage.StorageLevel

import colstash.spark.ColstashException
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records.{Layout, ShapedWriter, Slot}
import colstash.spark.internal.storage.Hosting

/** RDDs as saved datasets. */
private[colstash] object SavedRecords {

  /** A dataset has one schema, which is only known once every record has been seen. */
  def save[T: ClassTag](records: RDD[T], path: String): Unit = records match {
    case columnar: ColumnarRDD[T] if columnar.isStored => saveBlocks(columnar.blocks, path)
    case _ =>
      // On disk, where it evicts nothing and needs no off-heap memory.
      val temporary = ColumnarRDD.persist(records, StorageLevel.DISK_ONLY)
      try saveBlocks(temporary.blocks, path)
      finally temporary.unpersist(blocking = false)
  }

  def load[T: ClassTag](context: SparkContext, path: String): RDD[T] = {
    val saved = SavedDataset.open(Directory(context, path))
    val wanted = classTag[T].runtimeClass
    try checkClasses(Layout.slotOf(Layout.recordsIn(saved.schema)), wanted)
    catch {
      case wrong: ColstashException =>
        throw new ColstashException(s"cannot load $path: ${wrong.getMessage}", wrong)
    }
    val records = saved.blocks(context).mapPartitions { blocks =>
      val decoded = Partitions.decode[T](blocks)
      if (wanted.isPrimitive) decoded.tapEach(checkNotNull(_, wanted, path)) else decoded
    }
    records.setName(path)
  }

  // Scala would unbox it as zero. The schema cannot tell: no records and only nulls look the same.
  private def checkNotNull(record: Any, primitive: Class[_], path: String): Unit =
    if (record == null) {
      throw new ColstashException(
        s"cannot load $path: it holds a null record, which is not the $primitive given to " +
          s"loadColumnar. Load it as ${boxOf(primitive).getName}")
    }

  private def boxOf(wanted: Class[_]): Class[_] =
    if (wanted == classOf[Unit]) classOf[scala.runtime.BoxedUnit]
    else MethodType.methodType(wanted).wrap.returnType

  private def saveBlocks(blocks: RDD[Block], path: String): Unit = {
    val directory = Directory(blocks.sparkContext, path)
    SavedDataset.checkTarget(directory)
    // As bytes, because Kryo may have been told to refuse every class that it was not given.
    val slots = blocks.mapPartitions { partition =>
      Iterator(toBytes(merged(partition.map(Using.resource(_)(slotOf)))))
    }
    val slot = merged(slots.collect().iterator.map(fromBytes))
    SavedDataset.save(blocks.flatMap(reshaped(_, slot)), Layout.schemaOf(slot), directory)
  }

  private def reshaped(block: Block, slot: Slot): Iterator[Block] =
    if (Layout.schemaOf(slotOf(block)) == Layout.schemaOf(slot)) {
      Iterator.single(block)
    } else {
      val records = Partitions.decode[Any](Iterator.single(block))
      Partitions.encode(records)(new ShapedWriter(_, slot, Hosting.LargestBlock, _)).map(_._1)
    }

  private def slotOf(block: Block): Slot = Layout.slotOf(Layout.recordsIn(block.schema))

  private def merged(slots: Iterator[Slot]): Slot = slots.foldLeft(Slot())(_.merge(_))

  private def checkClasses(records: Slot, wanted: Class[_]): Unit = {
    val boxed = boxOf(wanted)
    // Options are stored with room for None, whether or not there was one.
    for (name <- records.shapes.map(_.name) if name != None.getClass.getName) {
      val stored =
        try Class.forName(name, false, Thread.currentThread.getContextClassLoader)
        catch {
          case missing: ClassNotFoundException =>
            throw new ColstashException(s"the class $name is not on the class path", missing)
        }
      if (!boxed.isAssignableFrom(stored)) {
        throw new ColstashException(
          s"it holds records of $name, which is not the ${wanted.getName} given to loadColumnar")
      }
    }
  }

  private def javaSerializer: SerializerInstance =
    new JavaSerializer(new SparkConf(false)).newInstance()

  private def toBytes(slot: Slot): Array[Byte] = {
    val buffer = javaSerializer.serialize(slot)
    Array.fill(buffer.remaining)(buffer.get())
  }

  private def fromBytes(bytes: Array[Byte]): Slot =
    javaSerializer.deserialize[Slot](ByteBuffer.wrap(bytes), getClass.getClassLoader)
}
