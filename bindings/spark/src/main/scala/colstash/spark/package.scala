package colstash

import org.apache.spark.sql.{DataFrame, Dataset, SparkSession}

import colstash.spark.sql.SavedTable

/** `import colstash.spark._` adds these methods to Spark's classes. */
package object spark {

  implicit class ColumnarDatasetFunctions[T](private val dataset: Dataset[T]) extends AnyVal {

    /** Saves the rows as a colstash dataset, replacing any that is at `path`. */
    def saveColumnar(path: String): Unit = SavedTable.save(dataset.toDF(), path)
  }

  implicit class ColumnarSessionFunctions(private val session: SparkSession) extends AnyVal {

    /** The columns of a saved dataset, whichever program saved it. Reads only its manifest now. */
    def loadColumnar(path: String): DataFrame = SavedTable.load(session, path)
  }
}
