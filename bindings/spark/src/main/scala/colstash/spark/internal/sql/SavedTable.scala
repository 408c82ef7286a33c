package colstash.spark.internal.sql

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row, SparkSession, SQLContext}
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.sources.{BaseRelation, CatalystScan}
import org.apache.spark.sql.types.StructType

import colstash.spark.ColstashException
import colstash.spark.internal.columns.{Field, Format}
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.storage.Hosting

/** A saved dataset as a table, which decodes only the columns and rows that a query needs. */
private final class SavedTable(session: SparkSession, saved: SavedDataset)
    extends BaseRelation
    with CatalystScan {

  /* Spark turns a filter's constants into Java's classes, which overflows for the earliest times,
   * unless the column has a dot in its name. load() gives the columns their own names again. */
  private val stored = saved.schema.children.map(field => s"saved.${field.name}" -> field)

  override val schema: StructType =
    StructType(stored.map { case (name, field) => SavedTypes.column(field).copy(name = name) })

  override def sqlContext: SQLContext = session.sqlContext
  override def needConversion: Boolean = false

  override def buildScan(selected: Seq[Attribute], predicates: Seq[Expression]): RDD[Row] = {
    val fields = stored.toMap
    val table = Table(selected.toVector.map { column =>
      SavedTypes.decoded(fields(column.name)) -> column.dataType
    })
    val filter = new Filters((column, names) => find(fields(column.name), names))(predicates)
    val skipped = Table.skippedChunks(session.sparkContext)
    val rows = saved.blocks(session.sparkContext).mapPartitions { blocks =>
      table.readRows(blocks.map(Table.Source(_, filter, Some(table.field))), skipped)
    }
    rows.asInstanceOf[RDD[Row]] // as Spark expects when no conversion is needed
  }

  private def find(column: Field, names: Seq[String]): Option[Filters.Stored] = {
    val path = (column.name +: names).mkString(".")
    val isUnclear =
      names.nonEmpty && (column.name.contains('.') || saved.schema.children.exists(_.name == path))
    val field = names.foldLeft(Option.unless(isUnclear)(column)) { (parent, name) =>
      parent.filter(_.format == Format.Struct).flatMap(_.children.find(_.name == name))
    }
    field.map(found => Filters.Stored(path, SavedTypes.hasCategories(found)))
  }
}

private[colstash] object SavedTable {

  def save(frame: DataFrame, path: String): Unit = {
    val names = frame.schema.fieldNames.toSeq
    for (repeated <- names.diff(names.distinct).headOption) {
      throw new ColstashException(s"several columns are named '$repeated': rename them to save")
    }
    val table = Table.named(frame.schema.map(column => column.name -> column.dataType))
    val schema = Field.table(frame.schema.map(SavedTypes.field))
    // The frame's own plan may date from before it, or its source, was cached or uncached.
    val execution = frame.select("*").queryExecution
    // Only within an execution do the session's settings reach the tasks.
    SQLExecution.withNewExecutionId(execution, Some("saveColumnar")) {
      val blocks = execution.toRdd.mapPartitions { rows =>
        table.write(rows, Hosting.LargestBlock).map(_.finish())
      }
      SavedDataset.save(blocks, schema, Directory(frame.sparkSession, path))
    }
  }

  def load(session: SparkSession, path: String): DataFrame = {
    val saved = SavedDataset.open(Directory(session, path))
    val names = saved.schema.children.map(_.name)
    session.baseRelationToDataFrame(new SavedTable(session, saved)).toDF(names: _*)
  }
}
