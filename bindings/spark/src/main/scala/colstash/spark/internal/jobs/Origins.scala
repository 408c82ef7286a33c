package colstash.spark.internal.jobs

import java.io.{ByteArrayInputStream, ByteArrayOutputStream}

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.{ColstashJobAccess, Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types.StructType
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.{Failures, JavaBytes, Using}
import colstash.spark.internal.Iterators.followedBy
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.jni.Block
import colstash.spark.internal.sql.SavedRows

/** Where a stage's rows come from, in the order of its life. All give the same rows, or fail. */
private[jobs] object Origins {

  /**
   * Until the stage is returned. Attempts that run at once, such as speculative ones, might cache
   * different rows for one partition, so only the first to finish may.
   */
  def computing(rows: RDD[InternalRow]): RDD[InternalRow] = rows.mapPartitions { partition =>
    val task = TaskContext.get()
    followedBy(partition)(ColstashJobAccess.requireFirstAttempt(task))
  }

  /**
   * The rows computed again. They wait on the executor's disk, so that nobody reads any before all
   * are known to be those that were `returned`. Shuffles deliver in any order, so that may differ.
   */
  def checked(
      rows: RDD[InternalRow],
      stage: String,
      schema: StructType,
      returned: Seq[RowDigest]): RDD[Array[Byte]] = {
    val expected = returned.map(_.anyOrder).toArray
    val copies = rows.mapPartitionsWithIndex { (index, partition) =>
      val digest = new RowDigest.Builder(schema)
      followedBy(partition.map(digest.add(_).copy().getBytes)) {
        if (digest.result.anyOrder != expected(index)) {
          throw Failures(
            Failures.Lost,
            s"partition $index of stage '$stage' was lost before it was saved, and has other rows " +
              "when it is computed again. Run the job again")
        }
      }
    }
    copies.persist(StorageLevel.DISK_ONLY)
  }

  /** Until it is saved. A task that was sent before that may find the checkpoint all the same. */
  def unsaved(
      checked: RDD[Array[Byte]],
      schema: StructType,
      rows: Long,
      directory: Directory): RDD[InternalRow] =
    new Unsaved(checked, schema, rows, new Shipped(checked.context, directory))

  def files(context: SparkContext, saved: SavedDataset, schema: StructType): RDD[InternalRow] = {
    val shipped = new Shipped(context, saved.directory -> saved.partitions)
    new Blocks(context, saved.partitions.length, new SavedRows(schema))({ index =>
      val (directory, partitions) = shipped.value
      partitions(index).open(directory)
    })
  }

  /** Once its files have gone. Reads them now, and keeps their blocks on the driver. */
  def copies(context: SparkContext, saved: SavedDataset, schema: StructType): RDD[InternalRow] = {
    val (directory, partitions) = (saved.directory, saved.partitions)
    val runs = context.parallelize(partitions.indices, partitions.length.max(1)).map { index =>
      val out = new ByteArrayOutputStream
      partitions(index).open(directory).foreach(Using.resource(_)(_.write(out)))
      out.toByteArray
    }
    val collected = runs.collect()
    val starts = collected.scanLeft(0)(_ + _.length)
    val bytes = context.broadcast(Array.concat(collected.toIndexedSeq: _*))
    new Blocks(context, partitions.length, new SavedRows(schema))({ index =>
      val in =
        new ByteArrayInputStream(bytes.value, starts(index), starts(index + 1) - starts(index))
      Iterator.continually(in).takeWhile(_.available() > 0).map(Block.read)
    })
  }

  private final case class Index(index: Int) extends Partition

  private final class Blocks(context: SparkContext, count: Int, table: SavedRows)(
      open: Int => Iterator[Block])
      extends RDD[InternalRow](context, Nil) {

    override protected def getPartitions: Array[Partition] = Array.tabulate(count)(Index(_))

    override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] =
      table.read(open(split.index))
  }

  private final class Unsaved(
      checked: RDD[Array[Byte]],
      schema: StructType,
      rows: Long,
      shipped: Shipped[Directory])
      extends RDD[InternalRow](checked) {

    override protected def getPartitions: Array[Partition] = firstParent[Array[Byte]].partitions

    override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = {
      val directory = shipped.value
      Try(Checkpoint.find(directory)).toOption.flatten.filter(_.hasRows(rows)) match {
        case Some(found) =>
          new SavedRows(schema).read(found.saved.partitions(split.index).open(directory))
        case None =>
          val row = new UnsafeRow(schema.length)
          firstParent[Array[Byte]].iterator(split, task).map { bytes =>
            row.pointTo(bytes, bytes.length)
            row
          }
      }
    }
  }

  /** A value that few tasks need, and that is too large to send with all. Kryo may refuse it. */
  private final class Shipped[Value: ClassTag](context: SparkContext, original: Value)
      extends Serializable {
    private val bytes = context.broadcast(JavaBytes.of(original))

    def value: Value = JavaBytes.read[Value](bytes.value, getClass.getClassLoader)
  }
}
