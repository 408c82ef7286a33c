package colstash.spark.internal.source

import org.apache.spark.sql.SQLContext
import org.apache.spark.sql.sources.{StreamSinkProvider, StreamSourceProvider}
import org.apache.spark.sql.streaming.OutputMode
import org.apache.spark.sql.types.StructType

import colstash.spark.ColstashException

/** Without these, Spark would stream from and to a dataset's directory as if it held plain files. */
private[source] trait NoStreams extends StreamSourceProvider with StreamSinkProvider {

  override def sourceSchema(
      context: SQLContext,
      schema: Option[StructType],
      name: String,
      options: Map[String, String]): Nothing =
    throw new ColstashException("a colstash dataset cannot be read as a stream: use spark.read")

  override def createSource(
      context: SQLContext,
      metadata: String,
      schema: Option[StructType],
      name: String,
      options: Map[String, String]): Nothing = sourceSchema(context, schema, name, options)

  override def createSink(
      context: SQLContext,
      options: Map[String, String],
      partitions: Seq[String],
      mode: OutputMode): Nothing =
    throw new ColstashException(
      "a stream cannot be written to a colstash dataset: append each batch in foreachBatch")
}
