package colstash.spark.internal.sql

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex
import org.apache.spark.sql.execution.datasources.v2.FileScanBuilder
import org.apache.spark.sql.types.StructType

/** Before 4.1, Spark gives Catalyst's filters only to a builder of this class. It has no files. */
private[sql] abstract class CatalystScanBuilder
    extends FileScanBuilder(
      SparkSession.active,
      new InMemoryFileIndex(SparkSession.active, Nil, Map.empty, None),
      new StructType)
