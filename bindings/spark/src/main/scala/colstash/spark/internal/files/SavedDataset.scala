package colstash.spark.internal.files

import scala.util.Try

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SaveMode

import colstash.spark.ColstashException
import colstash.spark.internal.Support
import colstash.spark.internal.Using
import colstash.spark.internal.columns.Field
import colstash.spark.internal.jni.{Block, Manifest, SavedBlock}

/**
 * A dataset in colstash's saved format. Each of Spark's partitions is a run of block files, so that
 * a task holds only one small block at a time. Other readers see a partition for each file.
 */
private[colstash] final class SavedDataset private (val directory: Directory, manifest: Manifest) {

  /** As Block.schema gives it. */
  def schema: Field = manifest.schema

  def rows: Long = manifest.blocks.map(_.rows).sum

  /** The size of the block files. */
  def bytes: Long = manifest.blocks.map(_.bytes).sum

  def partitions: IndexedSeq[SavedPartition] = {
    val ends = SavedDataset.runLengths(manifest).toVector.scanLeft(0)(_ + _)
    ends.zip(ends.tail).map { case (from, to) => SavedPartition(manifest.blocks.slice(from, to)) }
  }

  /** The blocks as SavedPartition.open gives them. */
  def blocks(context: SparkContext): RDD[Block] = {
    val (source, runs) = (directory, partitions)
    // Only a range of numbers is sent to tasks without Kryo, which may refuse other classes.
    if (runs.isEmpty) context.emptyRDD
    else context.parallelize(runs.indices, runs.length).flatMap(runs(_).open(source))
  }
}

private[colstash] object SavedDataset {

  /** The metadata key that lists how many files each of Spark's partitions has. */
  private val RunsKey = "colstash.spark:partitions"

  def exists(directory: Directory): Boolean =
    Using.resource(directory.open())(files => files.has("manifest") || files.manifest().nonEmpty)

  def find(directory: Directory): Option[SavedDataset] = {
    Support.check()
    Using.resource(directory.open())(_.manifest()).map(new SavedDataset(directory, _))
  }

  def open(directory: Directory): SavedDataset = find(directory).getOrElse {
    throw new ColstashException(
      s"${directory.path} has no manifest: nothing was saved there, or the save did not finish")
  }

  /**
   * Any dataset in `directory` stays whole until the new manifest is in place.
   *
   * @param schema the type that every block was written with
   * @param blocks pins, which are closed here
   * @param mode says whether to replace that dataset or to add to it; any other refuses it
   */
  def save(
      blocks: RDD[Block],
      schema: Field,
      directory: Directory,
      mode: SaveMode = SaveMode.Overwrite): Unit = {
    Support.check()
    def write(save: Int): Manifest = {
      val runs = writeRuns(blocks, directory, save)
      Manifest(schema.annotated(RunsKey, runs.map(_.length).mkString(",")), runs.flatten)
    }
    Using.resource(directory.open()) { files =>
      if (mode == SaveMode.Overwrite) files.save(write)
      else files.add(onlyCreate = mode != SaveMode.Append)(write)
    }
  }

  /** Throws if save() would refuse the directory. */
  def checkTarget(directory: Directory): Unit =
    Using.resource(directory.open())(_.checkTarget())

  private def writeRuns(
      blocks: RDD[Block],
      directory: Directory,
      save: Int): Vector[Vector[SavedBlock]] = {
    val partitions = blocks.getNumPartitions.toLong
    // As text, because Kryo may have been told to refuse every class that it was not given.
    val written = blocks.mapPartitionsWithIndex { (partition, run) =>
      Using.resource(directory.open()) { files =>
        val saved = run.zipWithIndex.map { case (block, index) =>
          val name = SavedBlock.name(save, partition + index * partitions)
          Using.resource(block)(pin => files.write(name)(SavedBlock.write(pin, name, _)))
        }
        Iterator(saved.map(toText).mkString("\n"))
      }
    }
    written.collect().toVector.map(_.linesIterator.map(fromText).toVector)
  }

  private def toText(saved: SavedBlock): String = saved.productIterator.mkString(" ")

  private def fromText(text: String): SavedBlock = {
    val parts = text.split(' ')
    SavedBlock(parts(0), parts(1).toLong, parts(2).toLong, parts(3).toLong)
  }

  // Another program may have saved the same schema again, with other blocks.
  private def runLengths(manifest: Manifest): Seq[Int] =
    (manifest.schema +: manifest.schema.children.take(1))
      .flatMap(_.annotation(RunsKey))
      .map(_.split(',').toSeq.flatMap(count => Try(count.toInt).toOption))
      .find(runs => runs.forall(_ >= 0) && runs.map(_.toLong).sum == manifest.blocks.length)
      .getOrElse(manifest.blocks.map(_ => 1))
}
