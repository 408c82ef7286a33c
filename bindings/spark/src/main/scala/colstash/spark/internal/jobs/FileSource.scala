package colstash.spark.internal.jobs

import scala.collection.mutable

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapred.{FileInputFormat, JobConf}
import org.apache.spark.rdd.{HadoopRDD, NewHadoopRDD, RDD}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{ExternalRDD, LogicalRDD}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.{DataSourceV2Relation, FileTable}

import colstash.spark.internal.Converters._
import colstash.spark.internal.files.SavedDataset
import colstash.spark.internal.source.DatasetRelation
import colstash.spark.internal.sql.SavedTable

/**
 * The files, directories and globs that one leaf of a plan scans.
 *
 * @param isCurrent whether it will scan what they hold now. Most sources list their files when the
 *   DataFrame is made, which may be long before
 */
private[jobs] final class FileSource(val paths: Seq[String], val isCurrent: () => Boolean)

private[jobs] object FileSource {

  def at(node: LogicalPlan, session: SparkSession): Option[FileSource] = node match {
    case DatasetRelation(path) => Some(listedLate(Seq(path)))
    case leaf: LogicalRelation =>
      Some(leaf.relation).collect { case files: HadoopFsRelation =>
        indexed(files.location, files.options, session)
      }
    case leaf: DataSourceV2Relation =>
      Some(leaf.table).collect {
        case files: FileTable => indexed(files.fileIndex, leaf.options.asScala.toMap, session)
        case table: SavedTable => loaded(table.saved)
      }
    case hive: HiveTableRelation => Some(inHive(hive, session))
    case rows: LogicalRDD => Some(listedLate(readBy(rows.rdd)))
    case objects: ExternalRDD[_] => Some(listedLate(readBy(objects.rdd)))
    case _ => None
  }

  private def listedLate(paths: Seq[Path]) = new FileSource(paths.map(_.toString), () => true)

  private def loaded(saved: SavedDataset): FileSource =
    new FileSource(
      Seq(saved.directory.path.toString),
      () => SavedDataset.find(saved.directory).exists(_.partitions == saved.partitions))

  private def inHive(table: HiveTableRelation, session: SparkSession): FileSource = {
    val partitions =
      if (!table.isPartitioned) Nil
      else session.sessionState.catalog.listPartitions(table.tableMeta.identifier)
    val places = table.tableMeta.storage +: partitions.map(_.storage)
    listedLate(outermost(places.flatMap(_.locationUri).map(new Path(_))))
  }

  private def indexed(
      index: FileIndex,
      options: Map[String, String],
      session: SparkSession): FileSource = {
    val listing = index match {
      case catalog: CatalogFileIndex => catalog.filterPartitions(Nil)
      case other => other
    }
    // Of a glob, Spark keeps only the matches, unless it was the only path.
    val glob = options.get("path").filter(_.exists("*?[{".contains(_)))
    def roots = glob.map(new Path(_)).fold(listing.rootPaths) { pattern =>
      val files = pattern.getFileSystem(session.sessionState.newHadoopConfWithOptions(options))
      Option(files.globStatus(pattern)).toSeq.flatMap(_.toSeq.map(_.getPath))
    }
    def isCurrent = listing match {
      case old: InMemoryFileIndex =>
        val partitions = Some(old.partitionSpec())
        val fresh = new InMemoryFileIndex(session, roots, options, None, NoopCache, partitions)
        contents(fresh) == contents(old)
      case _ => true
    }
    val paths = outermost(index.rootPaths ++ listing.rootPaths).map(_.toString)
    new FileSource(glob.fold(paths)(Seq(_)), () => isCurrent)
  }

  private def contents(index: InMemoryFileIndex): Set[(Path, Long, Long)] =
    index.allFiles().map(file => (file.getPath, file.getLen, file.getModificationTime)).toSet

  /** A table's partitions are mostly, but not always, inside its directory. */
  private def outermost(paths: Seq[Path]): Seq[Path] = {
    val all = paths.toSet
    paths.distinct.filterNot { path =>
      Iterator.iterate(path.getParent)(_.getParent).takeWhile(_ != null).exists(all)
    }
  }

  /** An RDD knows only its files. The parts that Spark wrote stand for their directory. */
  private def whole(file: Path): Path =
    if (file.getName.startsWith("part-")) file.getParent else file

  /** As far back as its lineage goes. */
  private def readBy(last: RDD[_]): Seq[Path] = {
    def inputs(conf: Configuration) = FileInputFormat.getInputPaths(new JobConf(conf)).toSeq
    val seen = mutable.Set(last.id)
    val waiting = mutable.Queue[RDD[_]](last)
    val paths = Vector.newBuilder[Path]
    while (waiting.nonEmpty) {
      paths ++= (waiting.dequeue() match {
        case old: HadoopRDD[_, _] => inputs(old.getConf)
        case newer: NewHadoopRDD[_, _] => inputs(newer.getConf)
        case scan: FileScanRDD => scan.filePartitions.flatMap(_.files.map(_.toPath)).map(whole)
        case derived =>
          for (parent <- derived.dependencies if seen.add(parent.rdd.id)) {
            waiting.enqueue(parent.rdd)
          }
          Nil
      })
    }
    paths.result().distinct
  }
}
