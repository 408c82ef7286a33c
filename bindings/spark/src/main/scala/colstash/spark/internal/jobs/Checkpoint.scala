package colstash.spark.internal.jobs

import java.util.Base64

import org.apache.spark.sql.types.{DataType, StructType}

import colstash.spark.internal.columns.Field
import colstash.spark.internal.files.{Directory, SavedDataset}

/**
 * What a stage's manifest says of it, in the metadata of its schema.
 *
 * @param schema exactly as Spark had it, with what may not be null
 * @param rows a hash of the schema, and of the rows of each partition in order
 * @param lineage what it was made from, which only the core reads
 */
private[jobs] final class StageRecord(
    val schema: StructType,
    val rows: Long,
    val lineage: Array[Byte]) {
  import Checkpoint._

  def addedTo(field: Field): Field = field
    .annotated(SchemaKey, schema.json)
    .annotated(RowsKey, rows.toString)
    .annotated(LineageKey, Base64.getEncoder.encodeToString(lineage))
}

/** A stage that has been saved whole. */
private[jobs] final class Checkpoint(val saved: SavedDataset) {
  import Checkpoint._

  def files: Set[String] = saved.partitions.flatMap(_.run).map(_.file).toSet

  def hasRows(rows: Long): Boolean = saved.schema.annotation(RowsKey).contains(rows.toString)

  /** None if something other than a Spark job saved it. */
  def record: Option[StageRecord] =
    for {
      schema <- saved.schema.annotation(SchemaKey)
      rows <- saved.schema.annotation(RowsKey)
      lineage <- saved.schema.annotation(LineageKey)
    } yield new StageRecord(
      DataType.fromJson(schema).asInstanceOf[StructType],
      rows.toLong,
      Base64.getDecoder.decode(lineage))
}

private[jobs] object Checkpoint {
  val SchemaKey = "colstash.spark:stage.schema"
  val RowsKey = "colstash.spark:stage.rows"
  val LineageKey = "colstash.spark:stage.lineage"

  def find(directory: Directory): Option[Checkpoint] =
    if (SavedDataset.exists(directory)) Some(new Checkpoint(SavedDataset.open(directory))) else None
}
