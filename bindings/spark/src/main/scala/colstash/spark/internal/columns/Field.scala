package colstash.spark.internal.columns

/**
 * A named, typed place for a value, as the Arrow C data interface describes one.
 *
 * @param format one of Arrow's format strings, most of which [[Format]] names
 * @param dictionary the type of the values, if `format` is only that of their indices
 */
private[colstash] final case class Field(
    name: String,
    format: String,
    nullable: Boolean = true,
    children: IndexedSeq[Field] = Vector.empty,
    metadata: Seq[(String, String)] = Nil,
    dictionary: Option[Field] = None) {

  /** The type as text, without names, nullability or metadata: all that decides its layout. */
  def formats: String = {
    val own = format match {
      case Format.Decimal(precision, scale, bits) => Format.Decimal(precision, scale, bits)
      case other => other
    }
    val nested = (children ++ dictionary).map(_.formats)
    if (nested.isEmpty) own else nested.mkString(s"$own<", ", ", ">")
  }

  def annotation(key: String): Option[String] = metadata.collectFirst { case (`key`, text) => text }

  def annotated(key: String, text: String): Field =
    copy(metadata = metadata.filter(_._1 != key) :+ (key -> text))
}

private[colstash] object Field {

  /** The metadata key that holds the class name of a struct. */
  val RecordName = "colstash:record_name"

  /** The type of record batches that have these columns. */
  def table(columns: Seq[Field]): Field =
    Field("", Format.Struct, nullable = false, columns.toVector)
}

private[colstash] object Format {
  val Null = "n"
  val Boolean = "b"
  val Int8 = "c"
  val UInt8 = "C"
  val Int16 = "s"
  val UInt16 = "S"
  val Int32 = "i"
  val UInt32 = "I"
  val Int64 = "l"
  val Float32 = "f"
  val Float64 = "g"
  val String = "u"
  val Binary = "z"
  val Date = "tdD"
  val Months = "tiM"
  val List = "+l"
  val Map = "+m"
  val Struct = "+s"

  /** Followed by the codes of the alternatives. */
  val DenseUnionPrefix = "+ud:"

  def denseUnion(alternatives: Int): String =
    (0 until alternatives).mkString(DenseUnionPrefix, ",", "")

  /** A precision, a scale and a width in bits. */
  object Decimal {
    private val Pattern = raw"d:(\d+),(-?\d+)(?:,(\d+))?".r

    def apply(precision: Int, scale: Int, bits: Int): String = s"d:$precision,$scale,$bits"

    def unapply(format: String): Option[(Int, Int, Int)] = format match {
      case Pattern(precision, scale, bits) =>
        Some((precision.toInt, scale.toInt, Option(bits).fold(128)(_.toInt)))
      case _ => None
    }
  }
}
