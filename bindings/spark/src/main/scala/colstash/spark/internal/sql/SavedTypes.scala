package colstash.spark.internal.sql

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.types._

import colstash.spark.ColstashException
import colstash.spark.internal.columns.{Field, Format}

/** Spark's types in a saved dataset, which any program may have written. */
private[internal] object SavedTypes {

  /** The metadata key for a column as Spark declared it, which Arrow's type cannot fully say. */
  private val DeclaredKey = "colstash.spark:column"
  private val RunEnds = "+r"

  def field(column: StructField): Field = {
    val stored = withStandIns(column.dataType)
    if (Types.isOpaque(stored)) {
      throw new ColstashException(
        s"column '${column.name}' has the type ${column.dataType.sql}, which can be cached but " +
          "has no saved form. Convert it, to binary or text for example")
    }
    Types.field(column.name, stored).annotated(DeclaredKey, StructType(Seq(column)).json)
  }

  /**
   * With binary in the place of each type that colstash lacks, such as geometry. An UnsafeRow lays
   * out both types alike, so it can be read as either.
   */
  def withStandIns(dataType: DataType): DataType =
    if (!Types.isOpaque(dataType)) dataType
    else {
      Types.physical(dataType) match {
        case ArrayType(element, _) => ArrayType(withStandIns(element))
        case MapType(key, value, _) => MapType(withStandIns(key), withStandIns(value))
        case StructType(fields) =>
          StructType(fields.map(field => field.copy(dataType = withStandIns(field.dataType))))
        case leaf => if (UnsafeRow.isFixedLength(leaf)) leaf else BinaryType
      }
    }

  def table(schema: Field): StructType = StructType(schema.children.map(column))

  def column(field: Field): StructField = {
    // It does not parse if it names a user-defined type that this program lacks.
    val parsed =
      field.annotation(DeclaredKey).flatMap(json => Try(DataType.fromJson(json)).toOption)
    // As with Spark's own file sources, a null may be anywhere, whatever was declared.
    val declared = parsed.collect { case StructType(Array(one)) =>
      nullable(one).copy(name = field.name)
    }
    // Another program may have changed the column and kept its metadata.
    declared
      .filter(column => !Types.isOpaque(withStandIns(column.dataType)))
      .filter { column =>
        val expected = Types.field(field.name, withStandIns(column.dataType))
        expected.formats == field.formats && members(expected) == members(field)
      }
      .getOrElse(StructField(field.name, infer(decoded(field), field.name)))
  }

  def nullable(table: StructType): StructType = StructType(table.fields.map(nullable(_)))

  private def nullable(field: StructField): StructField =
    field.copy(dataType = nullable(field.dataType), nullable = true)

  private def nullable(dataType: DataType): DataType = dataType match {
    case ArrayType(element, _) => ArrayType(nullable(element))
    case MapType(key, value, _) => MapType(nullable(key), nullable(value))
    case struct: StructType => nullable(struct)
    case other => other
  }

  /** The names of the fields of every struct within. Those of a list's or a map's parts are free. */
  private def members(field: Field): Seq[String] = field.format match {
    case Format.Struct => field.children.flatMap(child => child.name +: members(child))
    case Format.Map => field.children.head.children.flatMap(members)
    case _ => field.children.flatMap(members)
  }

  /** The field to read a stored one as, with one of Arrow's many spellings of strings and lists. */
  def decoded(field: Field): Field = field.dictionary match {
    case Some(values) => decoded(values).copy(name = field.name, nullable = true)
    case None if field.format == RunEnds =>
      decoded(field.children(1)).copy(name = field.name, nullable = true)
    case None =>
      val format = field.format match {
        case "U" | "vu" => Format.String
        case "Z" | "vz" => Format.Binary
        case fixed if fixed.startsWith("w:") => Format.Binary
        case "+L" | "+vl" | "+vL" => Format.List
        case fixed if fixed.startsWith("+w:") => Format.List
        case other => other
      }
      Field(field.name, format, field.nullable, field.children.map(decoded))
  }

  def hasCategories(field: Field): Boolean =
    field.dictionary.nonEmpty || field.format == RunEnds && hasCategories(field.children(1))

  private def infer(field: Field, path: String): DataType = {
    def child(nested: Field) = infer(nested, s"$path.${nested.name}")
    field.format match {
      case Format.Null => NullType
      case Format.Boolean => BooleanType
      case Format.Int8 => ByteType
      case Format.Int16 | Format.UInt8 => ShortType
      case Format.Int32 | Format.UInt16 => IntegerType
      case Format.Int64 | Format.UInt32 => LongType
      case Format.Float32 => FloatType
      case Format.Float64 => DoubleType
      case Format.Decimal(precision, scale, 32 | 64 | 128) => DecimalType(precision, scale)
      case Format.String => StringType
      case Format.Binary => BinaryType
      case Format.Date => DateType
      case stamp if stamp.startsWith("ts") =>
        if (stamp.endsWith(":")) TimestampNTZType else TimestampType
      case duration if duration.startsWith("tD") => DayTimeIntervalType()
      case Format.Months => YearMonthIntervalType()
      case Format.List => ArrayType(child(field.children.head))
      case Format.Map =>
        val entry = field.children.head.children
        MapType(child(entry(0)), child(entry(1)))
      case Format.Struct =>
        StructType(field.children.map(nested => StructField(nested.name, child(nested))))
      case other =>
        throw new ColstashException(
          s"column '$path' has the Arrow format '$other', for which Spark has no type. Cast it " +
            "before saving; or, if it was saved from an RDD, load it as an RDD")
    }
  }
}
