package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.columns._

/**
 * Builds the codecs for stored columns, matching fields to those that the classes have now. Each
 * method takes the path to its column, for errors.
 */
private[records] final class Binder(catalog: Catalog, restarts: Restarts) {
  private val sharing = catalog.kryo.sharing

  /** `column` has the field that [[Layout]] gives to `records`. */
  def bindRecords(records: Slot, column: Column): Codec = records.shapes match {
    case Seq(Shape.Record(name, _)) if !records.overflows => bind(records, column, simpleName(name))
    case _ => bind(records, column, "record")
  }

  private def bind(slot: Slot, column: Column, path: String): Codec = column match {
    case _ if Layout.isOption(column.field) =>
      val content = slot.shapes.flatMap(_.slots).headOption.getOrElse(Slot())
      new OptionCodec(column, bindValues(content, column, path))
    case union: UnionColumn =>
      val alternatives = union.children.map { child =>
        val shape = Layout.shapeOf(child.field).flatMap(stored => slot.shape(stored.name))
        val within = shape.fold(path)(each => s"$path(${simpleName(each.name)})")
        bindAlternative(shape, child, within)
      }
      new UnionCodec(union, slot, indexOf(slot), alternatives.toArray, restarts)
    case _ if column.field.nullable && !column.isInstanceOf[NullColumn] =>
      new NullableCodec(column, bindValues(slot, column, path))
    case _: NullColumn if !slot.nullable => Refusing
    case _ => bindValues(slot, column, path)
  }

  private def bindValues(slot: Slot, column: Column, path: String): Codec = {
    val values = bindAlternative(slot.shapes.headOption, column, path)
    if (values.checksClass) values
    else if (slot.shapes.nonEmpty) new OneShapeCodec(indexOf(slot), values)
    else if (slot.overflows) new OverflowCodec(values)
    else values
  }

  private def bindAlternative(shape: Option[Shape], column: Column, path: String): Codec = {
    def bytes = column.asInstanceOf[BytesColumn]
    def classOfShape = catalog.load(shape.get.name, path)
    def changed(was: String) =
      new ColstashException(s"cannot read $path: ${shape.get.name} is no longer $was")

    val codec = shape match {
      case None if Layout.isOverflow(column.field) => new KryoCodec(bytes, catalog.kryo, None, path)
      case None => new NullCodec(column)
      case Some(Shape.Value(name)) => ValueType.named(name).codec(column)
      case Some(Shape.Opaque(_)) =>
        val whole = new KryoCodec(bytes, catalog.kryo, Some(classOfShape), path)
        if (ShellLineCodec.suits(classOfShape)) new ShellLineCodec(bytes, whole, sharing, restarts)
        else whole
      case Some(Shape.Singleton(_)) =>
        val instance = Catalog.singletonOf(classOfShape).getOrElse(throw changed("an object"))
        new SingletonCodec(bytes, instance)
      case Some(Shape.JavaEnum(_)) =>
        if (classOfShape.isEnum) new EnumCodec(bytes, classOfShape, path)
        else throw changed("an enum")
      case Some(record: Shape.Record) =>
        val recordClass = RecordClass.of(classOfShape).getOrElse(throw changed("a plain class"))
        bindRecord(record, recordClass, column.asInstanceOf[StructColumn], path)
      case Some(sequence: Shape.Sequence) =>
        bindSequence(sequence, column.asInstanceOf[ListColumn], path)
    }
    val enclosesKryo = shape.exists(_.slots.exists(_.usesKryo))
    val watched = sharing.enabled && shape.exists {
      case _: Shape.Sequence => true
      case _: Shape.Record | _: Shape.Value => Sharing.isMutable(classOfShape)
      case _ => false
    }
    val inner = if (watched) new SharingCodec(sharing, codec) else codec
    if (enclosesKryo) new EnclosingCodec(catalog.kryo, inner) else inner
  }

  private def bindRecord(
      shape: Shape.Record,
      recordClass: RecordClass,
      column: StructColumn,
      path: String): Codec = {
    val members = recordClass.members.map { member =>
      val within = s"$path.${member.name}"
      val codec = shape.members.indexWhere(_._1 == member.name) match {
        case -1 if member.declaredClass == classOf[Option[_]] => AlwaysNone
        case -1 =>
          throw new ColstashException(
            s"cannot read $within: it was not stored. A field that is added must be an Option")
        case index => bind(shape.members(index)._2, column.children(index), within)
      }
      new BoundMember(member, codec, within)
    }
    if (recordClass.runtimeClass.isRecord) new JavaRecordCodec(column, recordClass, members.toArray)
    else new RecordCodec(column, recordClass, members.toArray)
  }

  private def bindSequence(shape: Shape.Sequence, column: ListColumn, path: String): Codec = {
    val within = s"$path[]"
    val elements = bind(shape.elements, column.elements, within)
    CollectionType.all.find(_.name == shape.name) match {
      case Some(collectionType) => new CollectionCodec(column, collectionType, elements)
      case None =>
        val component = catalog.load(shape.name, path).getComponentType
        if (component == null) {
          throw new ColstashException(s"cannot read $path: ${shape.name} is no known collection")
        }
        val sameLayout = column.elements match {
          case numbers: FixedColumn => numbers.values.getClass.getComponentType == component
          case _ => false
        }
        val arrays =
          if (sameLayout) new NumberArrayCodec(column, component)
          else new ArrayCodec(column, component, elements, within)
        if (component.isPrimitive && column.elements.field.nullable) {
          new NullFreeArrayCodec(column, component, arrays, within)
        } else arrays
    }
  }

  private def indexOf(slot: Slot): ShapeIndex = new ShapeIndex(slot.shapes.map(_.name), catalog)

  private def simpleName(className: String): String = className.split("[.$]").last

  /** The column of a slot that has met nothing, not even a null. */
  private object Refusing extends Codec {
    def write(value: AnyRef): Boolean = false
    def read(row: Int): AnyRef = null
  }

  private object AlwaysNone extends Codec {
    def write(value: AnyRef): Boolean = false
    def read(row: Int): AnyRef = None
  }
}
