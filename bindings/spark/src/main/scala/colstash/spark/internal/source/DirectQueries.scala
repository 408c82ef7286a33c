package colstash.spark.internal.source

import scala.util.Try

import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.mapreduce.Job
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.trees.{CurrentOrigin, Origin}
import org.apache.spark.sql.execution.datasources.FileFormat
import org.apache.spark.sql.internal.VariableSubstitution
import org.apache.spark.sql.types.StructType

import colstash.spark.ColstashException

/**
 * For SQL that names a path in the place of a table. Spark allows that only for a FileFormat, but
 * asks for a relation first and so uses none of its methods.
 */
private[source] trait DirectQueries extends FileFormat {

  /** Spark does not pass the path on. It does say which part of the SQL it is resolving. */
  protected def queriedPath(session: SparkSession): Option[String] = {
    val origin = CurrentOrigin.get
    val names = for {
      start <- origin.startIndex.toSeq
      stop <- origin.stopIndex.toSeq
      sql <- parsedText(origin).toSeq
      name <- Try(parse(session, sql, start, stop)).toOption
    } yield name
    names.collectFirst { case Seq(format, path) if format.equalsIgnoreCase(Options.Format) => path }
  }

  /** The text that the indices count in, which has values in the place of variables. */
  private def parsedText(origin: Origin): Option[String] = {
    def get(owner: Any, name: String) = owner.getClass.getMethod(name).invoke(owner)
    // From 4.1, parameters too are replaced in the text.
    val mapper = Try(get(origin, "positionMapper")).toOption.collect { case Some(found) => found }
    mapper
      .map(get(_, "substitutedText").toString)
      .orElse(origin.sqlText.map(new VariableSubstitution().substitute))
  }

  // The parser counts code points.
  private def parse(session: SparkSession, sql: String, start: Int, stop: Int): Seq[String] = {
    val name = sql.substring(sql.offsetByCodePoints(0, start), sql.offsetByCodePoints(0, stop + 1))
    session.sessionState.sqlParser.parseMultipartIdentifier(name)
  }

  override def inferSchema(
      session: SparkSession,
      options: Map[String, String],
      files: Seq[FileStatus]): Nothing = throw notFiles

  override def prepareWrite(
      session: SparkSession,
      job: Job,
      options: Map[String, String],
      schema: StructType): Nothing = throw notFiles

  private def notFiles = new ColstashException("a colstash dataset cannot be used file by file")
}
