package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.columns._

/**
 * Builds the codecs for stored columns, matching fields to those that the classes have now. Each
 * method takes the path to its column, for errors, and what is wanted there. A class that is not
 * wanted is refused before any of its code runs.
 */
private[records] final class Binder(
    catalog: Catalog,
    restarts: Restarts,
    savedBy: SavedBy = SavedBy.Here) {
  private val sharing = catalog.kryo.sharing
  private val SomeClass = classOf[Some[_]]

  /** `column` has the field that [[Layout]] gives to `records`. */
  def bindRecords(records: Slot, column: Column, wanted: Wanted = Wanted.AsWritten): Codec = {
    val path = records.shapes match {
      case Seq(Shape.Record(name, _)) if !records.overflows => simpleName(name)
      case _ => "record"
    }
    bind(records, column, path, wanted)
  }

  private def bind(slot: Slot, column: Column, path: String, wanted: Wanted): Codec = {
    val codec = column match {
      case _ if Layout.isOption(column.field) =>
        wanted.check(Seq(SomeClass, None.getClass), path)
        val content = slot.shapes.flatMap(_.slots).headOption.getOrElse(Slot())
        val inner = wanted.field(SomeClass, SomeClass.getDeclaredField("value"))
        new OptionCodec(column, bindValues(content, column, path, inner))
      case union: UnionColumn =>
        val alternatives = union.children.map { child =>
          val shape = Layout.shapeOf(child.field).flatMap(stored => slot.shape(stored.name))
          val within = shape.fold(path)(each => s"$path(${simpleName(each.name)})")
          bindAlternative(shape, child, within, wanted)
        }
        new UnionCodec(union, slot, indexOf(slot), alternatives.toArray, restarts)
      case _ if column.field.nullable && !column.isInstanceOf[NullColumn] =>
        new NullableCodec(column, bindValues(slot, column, path, wanted))
      case _: NullColumn if !slot.nullable => new Absent(null)
      case _ => bindValues(slot, column, path, wanted)
    }
    wanted.withoutNulls(slot, codec, path)
  }

  private def bindValues(slot: Slot, column: Column, path: String, wanted: Wanted): Codec = {
    val values = bindAlternative(slot.shapes.headOption, column, path, wanted)
    if (values.checksClass) values
    else if (slot.shapes.nonEmpty) new OneShapeCodec(indexOf(slot), values)
    else if (slot.overflows) new OverflowCodec(values)
    else values
  }

  private def bindAlternative(
      saved: Option[Shape],
      column: Column,
      path: String,
      wanted: Wanted): Codec = {
    val shape = saved.map(savedBy.adapted(_, wanted.canHold))
    def bytes = column.asInstanceOf[BytesColumn]
    def classOfShape = load(shape.get, path)
    def changed(was: String) =
      new ColstashException(s"cannot read $path: ${shape.get.name} is no longer $was")
    def kryo(exactClass: Option[Class[_]]) = {
      val admission = wanted.admission
      def admit(named: Class[_]): Unit = {
        savedBy.checkKryo(named.getTypeName)
        admission(named)
      }
      val codec = new KryoCodec(bytes, catalog.kryo, exactClass, admit, path + savedBy.remark)
      wanted.inspected(codec, path)
    }

    shape.foreach(stored => wanted.check(classesOf(stored, path), path))
    val codec = shape match {
      case None if Layout.isOverflow(column.field) => kryo(None)
      case None => new NullCodec(column)
      case Some(Shape.Value(name)) => ValueType.named(name).codec(column)
      case Some(Shape.Opaque(_)) =>
        val whole = kryo(Some(classOfShape))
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
        val fields =
          bindRecord(record, recordClass, column.asInstanceOf[StructColumn], path, wanted)
        // Only the collection itself knows which of its nulls are elements.
        val mayHideNulls = Declared.isCollection(classOfShape) &&
          record.slots.flatMap(_.descendants).exists(slot => slot.nullable || slot.usesKryo)
        if (mayHideNulls) wanted.inspected(fields, path) else fields
      case Some(sequence: Shape.Sequence) =>
        bindSequence(sequence, column.asInstanceOf[ListColumn], path, wanted)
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
      path: String,
      wanted: Wanted): Codec = {
    // Each Scala has its own name for the one field of these.
    val wrapsArray =
      ScalaCollections.arrayWrappers.exists(_.isAssignableFrom(recordClass.runtimeClass))
    val members = recordClass.members.map { member =>
      val within = s"$path.${member.name}"
      val codec = shape.members.indexWhere(_._1 == member.name || wrapsArray) match {
        case -1 if member.declaredClass == classOf[Option[_]] => new Absent(None)
        case -1 =>
          throw new ColstashException(
            s"cannot read $within: it was not stored. A field that is added must be an Option")
        case index =>
          val inner = wanted.field(recordClass.runtimeClass, member.field)
          bind(shape.members(index)._2, column.children(index), within, inner)
      }
      new BoundMember(member, codec, within)
    }
    if (JavaClasses.isRecord(recordClass.runtimeClass))
      new JavaRecordCodec(column, recordClass, members.toArray)
    else new RecordCodec(column, recordClass, members.toArray)
  }

  private def bindSequence(
      shape: Shape.Sequence,
      column: ListColumn,
      path: String,
      wanted: Wanted): Codec = {
    val within = s"$path[]"
    val inner = wanted.elements(load(shape, path))
    val elements = bind(shape.elements, column.elements, within, inner)
    CollectionType.all.find(_.name == shape.name) match {
      case Some(collectionType) => new CollectionCodec(column, collectionType, elements)
      case None =>
        val component = load(shape, path).getComponentType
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

  /** The classes that a shape's values may have. */
  private def classesOf(shape: Shape, path: String): Seq[Class[_]] =
    CollectionType.all.find(_.name == shape.name) match {
      case Some(family) if shape.isInstanceOf[Shape.Sequence] =>
        load(shape, path) +: family.classes
      // Options are stored with room for None, whether or not there was one.
      case _ if shape.name == None.getClass.getName => Seq(None.getClass, SomeClass)
      case _ => Seq(load(shape, path))
    }

  private def load(shape: Shape, path: String): Class[_] =
    catalog.load(shape.name, path + savedBy.remark)

  private def indexOf(slot: Slot): ShapeIndex = new ShapeIndex(slot.shapes.map(_.name), catalog)

  private def simpleName(className: String): String = className.split("[.$]").last

  /** For a field that was not stored, or a slot that has met nothing, not even a null. */
  private final class Absent(standIn: AnyRef) extends Codec {
    def write(value: AnyRef): Boolean = false
    def read(row: Int): AnyRef = standIn
  }
}
