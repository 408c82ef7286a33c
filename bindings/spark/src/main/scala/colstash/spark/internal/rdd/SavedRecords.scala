package colstash.spark.internal.rdd

import scala.reflect.ClassTag

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel

import colstash.spark.ColstashException
import colstash.spark.internal.{JavaBytes, Using}
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records._
import colstash.spark.internal.source.CachedQueries
import colstash.spark.internal.storage.WorkingMemory

/** RDDs as saved datasets. */
private[colstash] object SavedRecords {

  /** A dataset has one schema, which is only known once every record has been seen. */
  def save[T: ClassTag](records: RDD[T], path: String): Unit = records match {
    case columnar: ColumnarRDD[T] if columnar.isStored => saveBlocks(columnar.blocks, path)
    case _ =>
      // On disk, where it evicts nothing.
      val temporary = ColumnarRDD.persist(records, StorageLevel.DISK_ONLY)
      try saveBlocks(temporary.blocks, path)
      finally temporary.unpersist(blocking = false)
  }

  def load[T: ClassTag](context: SparkContext, path: String, wanted: Wanted): RDD[T] = {
    val dataset = SavedDataset.open(Directory(context, path))
    val saved = RecordReader.Saved(dataset.schema, wanted)
    try Partitions.check(saved)
    catch {
      case wrong: ColstashException =>
        throw new ColstashException(s"cannot load $path: ${wrong.getMessage}", wrong)
    }
    new LoadedRDD[T](dataset.blocks(context), saved).setName(path)
  }

  private def saveBlocks(blocks: RDD[Block], path: String): Unit = {
    val directory = Directory(blocks.sparkContext, path)
    SavedDataset.checkTarget(directory)
    // As bytes, because Kryo may have been told to refuse every class that it was not given.
    val slots = blocks.mapPartitions { partition =>
      Iterator(JavaBytes.of(merged(partition.map(Using.resource(_)(slotOf)))))
    }
    val slot = merged(
      slots.collect().iterator.map(JavaBytes.read[Slot](_, getClass.getClassLoader)))
    val saved = blocks.flatMap(reshaped(_, slot))
    val inKryo =
      if (!slot.usesKryo) Nil
      else
        saved
          .mapPartitions(_.flatMap(Partitions.describeKryo).toSet[String].iterator)
          .collect()
          .toSeq
    SavedDataset.save(saved, KryoFields.recorded(Layout.schemaOf(slot), inKryo), directory)
    CachedQueries.refresh(directory.path)
  }

  private def reshaped(block: Block, slot: Slot): Iterator[Block] =
    if (Layout.schemaOf(slotOf(block)) == Layout.schemaOf(slot)) {
      Iterator.single(block)
    } else {
      val records = Partitions.decode[Any](Iterator.single(block))
      WorkingMemory.saving { blockBytes =>
        Partitions.encode(records)(new ShapedWriter(_, slot, blockBytes, _)).map(_._1)
      }
    }

  private def slotOf(block: Block): Slot = Layout.slotOf(Layout.recordsIn(block.schema))

  private def merged(slots: Iterator[Slot]): Slot = slots.foldLeft(Slot())(_.merge(_))
}
