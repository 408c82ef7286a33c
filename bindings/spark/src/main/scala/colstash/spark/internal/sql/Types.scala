package colstash.spark.internal.sql

import org.apache.spark.sql.types._

import colstash.spark.internal.columns.{Field, Format}

/** What each of Spark's types is stored as. */
private[colstash] object Types {

  /**
   * The field for a column. One that holds a type unknown to this adapter, such as a later Spark's,
   * is binary: each value is an UnsafeRow of one field.
   */
  def field(name: String, dataType: DataType): Field =
    if (isOpaque(dataType)) Field(name, Format.Binary) else known(name, dataType)

  def isOpaque(dataType: DataType): Boolean = leaves(dataType).exists(leafField("", _).isEmpty)

  /** Whether Spark can read it from vectors. Its generic getters lack some types inside others. */
  def suitsVectors(dataType: DataType): Boolean = !isOpaque(dataType) && (physical(dataType) match {
    case _: ArrayType | _: MapType | _: StructType =>
      leaves(dataType).forall {
        case NullType | CalendarIntervalType | Variants() | TimesOfDay() => false
        case _ => true
      }
    case _ => true
  })

  /** The type that Spark's rows really hold. */
  def physical(dataType: DataType): DataType = dataType match {
    case defined: UserDefinedType[_] => physical(defined.sqlType)
    case other => other
  }

  /** The fields of the types that are stored as structs, in the order of a vector's children. */
  val parts: PartialFunction[DataType, Seq[(String, DataType)]] = {
    // Arrow's own interval counts nanoseconds, and so cannot hold the longest of Spark's.
    case CalendarIntervalType =>
      Seq("months" -> IntegerType, "days" -> IntegerType, "microseconds" -> LongType)
    case Variants() => Seq("value" -> BinaryType, "metadata" -> BinaryType)
  }

  private def fitsLong(decimal: DecimalType): Boolean = decimal.precision <= Decimal.MAX_LONG_DIGITS

  private def leaves(dataType: DataType): Seq[DataType] = physical(dataType) match {
    case ArrayType(element, _) => leaves(element)
    case MapType(key, value, _) => leaves(key) ++ leaves(value)
    case StructType(fields) => fields.toSeq.flatMap(field => leaves(field.dataType))
    case leaf => Seq(leaf)
  }

  // All are nullable, because Spark does not hold its sources to what they declare.
  private def known(name: String, dataType: DataType): Field = physical(dataType) match {
    case ArrayType(element, _) =>
      Field(name, Format.List, children = Vector(known("item", element)))
    case MapType(key, value, _) =>
      val entry = Field.table(Seq(known("key", key).copy(nullable = false), known("value", value)))
      Field(name, Format.Map, children = Vector(entry.copy(name = "entries")))
    case StructType(fields) =>
      struct(name, fields.toSeq.map(field => known(field.name, field.dataType)): _*)
    case leaf => leafField(name, leaf).get
  }

  private def struct(name: String, fields: Field*): Field =
    Field(name, Format.Struct, children = fields.toVector)

  private def leafField(name: String, dataType: DataType): Option[Field] =
    parts.lift(dataType) match {
      case Some(named) => Some(struct(name, named.map((known _).tupled): _*))
      case None => formats.lift(dataType).map(Field(name, _))
    }

  private val formats: PartialFunction[DataType, String] = {
    case NullType => Format.Null
    case BooleanType => Format.Boolean
    case ByteType => Format.Int8
    case ShortType => Format.Int16
    case IntegerType => Format.Int32
    case LongType => Format.Int64
    case FloatType => Format.Float32
    case DoubleType => Format.Float64
    case decimal: DecimalType =>
      Format.Decimal(decimal.precision, decimal.scale, if (fitsLong(decimal)) 64 else 128)
    case _: StringType => Format.String
    case BinaryType => Format.Binary
    case DateType => Format.Date
    case TimestampType => "tsu:UTC"
    case TimestampNTZType => "tsu:"
    case TimesOfDay() => "ttn"
    case _: YearMonthIntervalType => Format.Months
    case _: DayTimeIntervalType => "tDu"
  }
}
