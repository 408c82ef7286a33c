package colstash.spark.internal.files

import java.io.{BufferedInputStream, FileNotFoundException}

import scala.util.Using

import org.apache.spark.{SPARK_VERSION, SparkContext}
import org.apache.spark.rdd.RDD

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Field
import colstash.spark.internal.jni.{Block, Manifest, SavedBlock}
import colstash.spark.internal.storage.Support

/**
 * A dataset in colstash's saved format. Each of Spark's partitions is a run of block files, so that
 * a task holds only one small block at a time. Other readers see a partition for each file.
 */
private[colstash] final class SavedDataset private (directory: Directory, manifest: Manifest) {

  /** As Block.schema gives it. */
  def schema: Field = manifest.schema

  /** Reads and checks each block when it is pulled. Whoever pulls it must close it. */
  def blocks(context: SparkContext): RDD[Block] = {
    val runs = SavedDataset.runLengths(manifest).scanLeft(0)(_ + _)
    val partitions = runs.zip(runs.tail).map { case (from, to) => manifest.blocks.slice(from, to) }
    val source = directory
    // Only a range of numbers is sent to tasks without Kryo, which may refuse other classes.
    if (partitions.isEmpty) context.emptyRDD
    else
      context.parallelize(partitions.indices, partitions.length).flatMap { partition =>
        partitions(partition).iterator.map(SavedDataset.readBlock(source, _))
      }
  }
}

private[colstash] object SavedDataset {
  import Directory.ManifestName

  /** The metadata key that lists how many files each of Spark's partitions has. */
  private val RunsKey = "colstash.spark:partitions"

  def exists(directory: Directory): Boolean = directory.has(ManifestName)

  def open(directory: Directory): SavedDataset = {
    Support.check(SPARK_VERSION)
    if (!exists(directory)) {
      throw new ColstashException(
        s"${directory.path} has no manifest: nothing was saved there, or the save did not finish")
    }
    new SavedDataset(directory, readManifest(directory))
  }

  /**
   * Replaces any dataset in `directory`, which stays whole until the new manifest is in place.
   *
   * @param schema the type that every block was written with
   * @param blocks pins, which are closed here
   */
  def save(blocks: RDD[Block], schema: Field, directory: Directory): Unit = {
    Support.check(SPARK_VERSION)
    checkTarget(directory)
    directory.create()

    val partitions = blocks.getNumPartitions.toLong
    // As text, because Kryo may have been told to refuse every class that it was not given.
    val written = blocks.mapPartitionsWithIndex { (partition, run) =>
      Iterator(
        run.zipWithIndex
          .map { case (block, index) =>
            toText(Using.resource(block)(writeBlock(directory, _, partition + index * partitions)))
          }
          .mkString("\n"))
    }
    val runs = written.collect().toVector.map(_.linesIterator.map(fromText).toVector)

    val manifest =
      Manifest(schema.annotated(RunsKey, runs.map(_.length).mkString(",")), runs.flatten)
    directory.write(manifest.write)(_ => ManifestName)
    val listed = manifest.blocks.map(_.file).toSet
    val names = directory.list().map(_.getPath.getName)
    names.filter(name => Directory.isRemovable(name) && !listed(name)).foreach(directory.remove)
  }

  private def toText(saved: SavedBlock): String = saved.productIterator.mkString(" ")

  private def fromText(text: String): SavedBlock = {
    val parts = text.split(' ')
    SavedBlock(parts(0), parts(1).toLong, parts(2).toLong, parts(3).toLong)
  }

  /** Throws if save() would refuse the directory. */
  def checkTarget(directory: Directory): Unit = {
    val files = directory.list()
    for (foreign <- files.find(!Directory.isOurs(_))) {
      throw new ColstashException(
        s"cannot save to ${directory.path}: ${foreign.getPath} is not part of a saved dataset; " +
          "choose a new or empty directory")
    }
    if (exists(directory)) {
      readManifest(directory): Unit // It may be another program's, or a newer version's.
    }
  }

  private def readManifest(directory: Directory): Manifest =
    naming(directory, ManifestName)(Manifest.parse(directory.read(ManifestName)(_.readAllBytes())))

  private def writeBlock(directory: Directory, block: Block, position: Long): SavedBlock =
    directory.write(SavedBlock.write(block, position, _))(_.file)

  private def readBlock(directory: Directory, saved: SavedBlock): Block =
    naming(directory, saved.file) {
      directory.read(saved.file) { in =>
        Using.resource(Block.read(new BufferedInputStream(in))) { block =>
          saved.check(block)
          block.pin()
        }
      }
    }

  private def naming[Result](directory: Directory, file: String)(body: => Result): Result =
    try body
    catch {
      case cause: ColstashException =>
        throw new ColstashException(s"${directory.path}/$file: ${cause.getMessage}", cause)
      case cause: FileNotFoundException =>
        throw new ColstashException(
          s"${directory.path}/$file is missing: it was removed, or a later save replaced it",
          cause)
    }

  // Another program may have saved the same schema again, with other blocks.
  private def runLengths(manifest: Manifest): Seq[Int] =
    (manifest.schema +: manifest.schema.children.take(1))
      .flatMap(_.annotation(RunsKey))
      .map(_.split(',').toSeq.flatMap(_.toIntOption))
      .find(runs => runs.forall(_ >= 0) && runs.map(_.toLong).sum == manifest.blocks.length)
      .getOrElse(manifest.blocks.map(_ => 1))
}
