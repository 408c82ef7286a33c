package colstash.spark.internal.source

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType

import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.sql.SavedTypes

/** Where a dataset is, or will be. A table's outlives changes to the session's Hadoop settings. */
private[source] final class Location(
    session: SparkSession,
    written: String,
    hadoop: Map[String, String]) {

  val path: Path = reach(written).path

  def directory(): Directory = reach(path.toString)

  def schema(): StructType = SavedTypes.table(SavedDataset.open(directory()).schema)

  private def reach(at: String) =
    Directory(at, session.sessionState.newHadoopConfWithOptions(hadoop))
}
