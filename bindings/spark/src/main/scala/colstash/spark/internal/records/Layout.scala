package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.columns.{Field, Format}

/**
 * Slots as stored fields, and back. Saved datasets depend on this for ever: docs/spark-records.md
 * describes it, and anything that an older reader would misread needs a new version.
 */
private[colstash] object Layout {
  private val Version = "1"
  private val VersionKey = "colstash:jvm"
  private val ClassKey = "colstash:jvm_class"
  private val FormKey = "colstash:jvm_form"
  private val OptionKey = "colstash:jvm_option"

  private val SingletonForm = "object"
  private val EnumForm = "enum"
  private val KryoForm = "kryo"

  private val SomeName = classOf[Some[_]].getName
  private val NoneShape = Shape.Singleton(None.getClass.getName)

  /** It has a name, since a struct with none is a record batch, whose rows cannot be null. */
  def schemaOf(records: Slot): Field =
    SavedBy.recorded(fieldOf("value", records).annotated(VersionKey, Version))

  /** The field of the records, given the columns of a block. */
  def recordsIn(columns: Field): Field = {
    val candidates = columns +: columns.children.filter(_.name == "value")
    val records = candidates.find(_.annotation(VersionKey).nonEmpty).getOrElse {
      throw new ColstashException(
        "this data does not say which JVM classes it holds: it was not written from an RDD")
    }
    records.annotation(VersionKey).filter(_ != Version).foreach { version =>
      throw new ColstashException(
        s"these records have layout version $version, and this jar reads $Version: upgrade it")
    }
    records
  }

  /** What overflowed is not known, so a slot with an overflow comes back closed. */
  def slotOf(field: Field): Slot =
    if (isOption(field)) {
      val content = shapeOf(field).map(shape => someOf(Slot.of(shape)))
      Slot(NoneShape +: content.toVector)
    } else {
      val isUnion = field.format.startsWith(Format.DenseUnionPrefix)
      val alternatives = if (isUnion) field.children else Vector(field)
      val overflows = alternatives.exists(isOverflow)
      Slot(
        alternatives.flatMap(shapeOf).toVector,
        nullable = alternatives.exists(_.nullable),
        overflows = overflows,
        closed = overflows)
    }

  def isOption(field: Field): Boolean = field.annotation(OptionKey).nonEmpty

  def isOverflow(field: Field): Boolean =
    field.annotation(FormKey).contains(KryoForm) && field.annotation(ClassKey).isEmpty

  /** The shape in one alternative, unless it is that of the nulls or of the overflow. */
  def shapeOf(field: Field): Option[Shape] = {
    val className = field.annotation(ClassKey)
    def name = className.getOrElse(throw unknown(field))
    (field.annotation(FormKey), field.format) match {
      case (None, Format.Null) => None
      case (Some(KryoForm), Format.Binary) => className.map(Shape.Opaque)
      case (Some(SingletonForm), Format.String) => Some(Shape.Singleton(name))
      case (Some(EnumForm), Format.String) => Some(Shape.JavaEnum(name))
      case (None, Format.List) => Some(Shape.Sequence(name, slotOf(field.children.head)))
      case (None, Format.Struct) =>
        val members = field.children.map(child => child.name -> slotOf(child)).toVector
        Some(Shape.Record(field.annotation(Field.RecordName).getOrElse(name), members))
      case (None, format) =>
        val valueType = className.fold(ValueType.plain.get(format))(ValueType.named.get)
        Some(valueType.filter(_.format == format).getOrElse(throw unknown(field)).shape)
      case _ => throw unknown(field)
    }
  }

  /** Makes room for None beside Some, which is how [[schemaOf]] stores most options anyway. */
  def withNone(slot: Slot): Slot =
    if (slot.shape(SomeName).isEmpty) slot else slot.updated(NoneShape)

  private def someOf(content: Slot): Shape = Shape.Record(SomeName, Vector("value" -> content))

  private def fieldOf(name: String, slot: Slot): Field = asOption(slot) match {
    case Some(content) => content.copy(name = name, nullable = true).annotated(OptionKey, "true")
    case None =>
      val overflow = if (slot.overflows) Seq(inForm("(other)", Format.Binary, KryoForm)) else Nil
      slot.shapes.map(alternativeOf) ++ overflow match {
        case Seq() => Field(name, Format.Null)
        case Seq(only) => only.copy(name = name, nullable = slot.nullable)
        case several =>
          val all = if (slot.nullable) several :+ Field("(null)", Format.Null) else several
          Field(name, Format.denseUnion(all.length), nullable = false, all)
      }
  }

  /** The column in which a null can stand for None, if nothing else needs the null. */
  private def asOption(slot: Slot): Option[Field] = slot.shapes.filter(_ != NoneShape) match {
    case _ if slot.nullable || slot.overflows || slot.shapes.isEmpty => None
    case Seq() => Some(Field("", Format.Null))
    case Seq(Shape.Record(SomeName, Seq((_, Slot(Seq(content), false, false, _)))))
        if content != NoneShape =>
      Some(alternativeOf(content))
    case _ => None
  }

  private def alternativeOf(shape: Shape): Field = {
    val name = shape.name
    shape match {
      case Shape.Value(_) =>
        val valueType = ValueType.named(name)
        val field = Field(name, valueType.format, nullable = false)
        if (ValueType.plain.get(field.format).contains(valueType)) field
        else field.annotated(ClassKey, name)
      case Shape.Singleton(_) =>
        inForm(name, Format.String, SingletonForm).annotated(ClassKey, name)
      case Shape.JavaEnum(_) => inForm(name, Format.String, EnumForm).annotated(ClassKey, name)
      case Shape.Opaque(_) => inForm(name, Format.Binary, KryoForm).annotated(ClassKey, name)
      case Shape.Record(_, members) =>
        val children = members.map { case (member, slot) => fieldOf(member, slot) }
        Field(name, Format.Struct, nullable = false, children).annotated(Field.RecordName, name)
      case Shape.Sequence(_, elements) =>
        val children = Vector(fieldOf("item", elements))
        Field(name, Format.List, nullable = false, children).annotated(ClassKey, name)
    }
  }

  private def inForm(name: String, format: String, form: String): Field =
    Field(name, format, nullable = false).annotated(FormKey, form)

  private def unknown(field: Field): ColstashException =
    new ColstashException(
      s"field '${field.name}' has the Arrow format '${field.format}' and the metadata " +
        s"${field.metadata.toMap}, which describe no JVM value that this jar knows")
}
