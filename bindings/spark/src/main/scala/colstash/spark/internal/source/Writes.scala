package colstash.spark.internal.source

import org.apache.spark.sql.{DataFrame, SaveMode}
import org.apache.spark.sql.types.StructType

import colstash.spark.ColstashException
import colstash.spark.internal.files.SavedDataset
import colstash.spark.internal.sql.{DistinctNames, SavedTable, SavedTypes}

/** Spark's save modes. The core settles what happens to writes that run at once. */
private[source] object Writes {
  private val StageKeys = "colstash.spark:stage."

  def run(rows: DataFrame, location: Location, mode: SaveMode): Unit = {
    checkNames(rows)
    val directory = location.directory()
    def exists = SavedDataset.exists(directory)
    mode match {
      case SaveMode.Overwrite => SavedTable.save(rows, directory, mode)
      case SaveMode.Append =>
        val columns = SavedDataset.find(directory).map(appendable)
        SavedTable.save(columns.fold(rows)(AppendedRows(rows, _, location)), directory, mode)
      case SaveMode.ErrorIfExists =>
        if (exists) {
          throw new ColstashException(
            s"${location.path} already holds a dataset. Choose the mode overwrite, append or ignore")
        }
        SavedTable.save(rows, directory, mode)
      case SaveMode.Ignore =>
        try if (!exists) SavedTable.save(rows, directory, SaveMode.ErrorIfExists)
        catch { case _: ColstashException if exists => () } // Another write came first.
    }
  }

  private def appendable(old: SavedDataset): StructType = {
    if (old.schema.metadata.exists(_._1.startsWith(StageKeys))) {
      throw new ColstashException(
        s"cannot append to ${old.directory.path}: it is the checkpoint of a job's stage")
    }
    SavedTypes.table(old.schema)
  }

  // Spark would refuse to load them.
  private def checkNames(rows: DataFrame): Unit = {
    val ignoresCase = !rows.sparkSession.sessionState.conf.caseSensitiveAnalysis
    if (ignoresCase && DistinctNames(rows.schema) != rows.schema) {
      throw new ColstashException(
        s"several columns or fields share a name in ${rows.schema.simpleString}: rename them to save")
    }
  }
}
