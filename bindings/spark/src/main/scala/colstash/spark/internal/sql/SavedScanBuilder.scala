package colstash.spark.internal.sql

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.types._

import colstash.spark.internal.columns.{Field, Format}
import colstash.spark.internal.files.SavedDataset
import colstash.spark.internal.jni.Condition

/**
 * Learns from Spark which fields and rows a query needs. It takes filters as Catalyst has them: for
 * other sources Spark turns constants into Java's classes, which overflows for the earliest times.
 *
 * @param schema has the dataset's fields in their order, though perhaps under other names
 */
private[sql] final class SavedScanBuilder(
    context: SparkContext,
    saved: SavedDataset,
    schema: StructType)
    extends CatalystScanBuilder {
  private var wanted = schema
  private var filter = Seq.empty[Condition]

  override def pruneColumns(required: StructType): Unit = wanted = required

  /** Returns those that Spark must still apply, which is all of them. */
  override def pushFilters(predicates: Seq[Expression]): Seq[Expression] = {
    filter = new Filters((column, names) => find(stored(column.name), names))(predicates)
    predicates
  }

  override def pushedFilters: Array[Predicate] = Array.empty

  override def build(): Scan = {
    val columns = wanted.toVector.map { column =>
      val whole = SavedTypes.decoded(stored(column.name))
      // The rows that are read are unsafe ones, in which a stand-in is the value itself.
      val dataType = SavedTypes.withStandIns(column.dataType)
      pruned(whole, schema(column.name).dataType, column.dataType) -> dataType
    }
    SavedScan(saved, wanted, Table(columns), filter)(context)
  }

  private def stored(column: String): Field = saved.schema.children(schema.fieldIndex(column))

  /** A field of the type `whole`, without the fields of structs that `part` leaves out. */
  private def pruned(field: Field, whole: DataType, part: DataType): Field = (whole, part) match {
    case (all: StructType, some: StructType) =>
      field.copy(children = some.toVector.map { member =>
        val index = all.fieldIndex(member.name)
        pruned(field.children(index), all(index).dataType, member.dataType)
      })
    case (all: ArrayType, some: ArrayType) =>
      field.copy(children = field.children.map(pruned(_, all.elementType, some.elementType)))
    case (all: MapType, some: MapType) =>
      field.copy(children = field.children.map(pruned(_, entry(all), entry(some))))
    case _ => field
  }

  private def entry(map: MapType): StructType =
    new StructType().add("key", map.keyType).add("value", map.valueType)

  private def find(column: Field, names: Seq[String]): Option[Filters.Stored] = {
    val path = (column.name +: names).mkString(".")
    val isUnclear =
      names.nonEmpty && (column.name.contains('.') || saved.schema.children.exists(_.name == path))
    val field = names.foldLeft(if (isUnclear) None else Some(column)) { (parent, name) =>
      parent.filter(_.format == Format.Struct).flatMap(_.children.find(_.name == name))
    }
    field.map(found => Filters.Stored(path, SavedTypes.hasCategories(found)))
  }
}
