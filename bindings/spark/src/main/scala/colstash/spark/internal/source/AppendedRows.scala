package colstash.spark.internal.source

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.analysis.Resolver
import org.apache.spark.sql.catalyst.expressions.Cast
import org.apache.spark.sql.types._

import colstash.spark.ColstashException

/** Gives rows the columns of the dataset that they are to join, by name and with no value changed. */
private[source] object AppendedRows {

  def apply(rows: DataFrame, columns: StructType, location: Location): DataFrame =
    if (DataType.equalsIgnoreNullability(rows.schema, columns)) rows
    else {
      val sameName = rows.sparkSession.sessionState.conf.resolver
      for (problem <- new Comparison(sameName).problems(rows.schema, columns, Nil).headOption) {
        throw new ColstashException(s"cannot append to ${location.path}: $problem")
      }
      rows.to(columns)
    }

  private final class Comparison(sameName: Resolver) {
    def problems(from: DataType, to: DataType, path: Seq[String]): Seq[String] = (from, to) match {
      case (added: StructType, old: StructType) =>
        val extra = added.filterNot(field => old.exists(each => sameName(each.name, field.name)))
        extra.map(field => s"the dataset has no column ${quoted(path :+ field.name)}") ++
          old.flatMap { field =>
            added.find(each => sameName(each.name, field.name)) match {
              case Some(found) => problems(found.dataType, field.dataType, path :+ field.name)
              case None => Seq(s"the new rows have no column ${quoted(path :+ field.name)}")
            }
          }
      case (added: ArrayType, old: ArrayType) => problems(added.elementType, old.elementType, path)
      case (added: MapType, old: MapType) =>
        problems(added.keyType, old.keyType, path) ++ problems(added.valueType, old.valueType, path)
      case _ if fits(from, to) => Nil
      case _ =>
        Seq(
          s"column ${quoted(path)} is ${to.sql} in the dataset, but ${from.sql} in the new " +
            "rows. Cast it")
    }

    private def quoted(path: Seq[String]) = path.mkString("'", ".", "'")
  }

  // Spark's own up-casts round large integers, and turn anything into text.
  private def fits(from: DataType, to: DataType): Boolean = (from, to) match {
    case (NullType, _) | (_: StringType, _: StringType) => true
    case (LongType, DoubleType) | (IntegerType | LongType, FloatType) => false
    case (_: NumericType, _: NumericType) => Cast.canUpCast(from, to)
    case _ => from == to
  }
}
