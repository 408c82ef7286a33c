package colstash.spark.internal.records

import colstash.spark.ColstashException
import colstash.spark.internal.columns.StructColumn
import colstash.spark.internal.records.Fields.unsafe

/** One field of a class, and the codec of its column. */
private[records] final class BoundMember(
    val member: RecordClass.Member,
    val codec: Codec,
    path: String) {
  private val declaredClass = member.declaredClass

  /** Null if the field holds a reference. */
  val primitive: PrimitiveCodec = codec match {
    case _ if !declaredClass.isPrimitive => null
    case one: OneShapeCodec =>
      one.values match {
        case values: PrimitiveCodec if values.primitive == declaredClass => values
        case values: PrimitiveCodec => throw mismatch(values.primitive.getName)
        case _ => throw mismatch("object")
      }
    case _ => throw mismatch("object or null")
  }

  def read(row: Int): AnyRef = checked(codec.read(row))

  def checked(value: AnyRef): AnyRef = {
    if (value != null && primitive == null && !declaredClass.isInstance(value)) {
      throw mismatch(value.getClass.getName)
    }
    value
  }

  private def mismatch(stored: String): ColstashException =
    new ColstashException(
      s"cannot read $path: it was stored as $stored, and is now declared ${declaredClass.getName}")
}

/** Instances of one class, moved field by field with no call to their methods. */
private[records] final class RecordCodec(
    column: StructColumn,
    recordClass: RecordClass,
    members: Array[BoundMember])
    extends Codec {
  private val runtimeClass = recordClass.runtimeClass
  private val constructor = recordClass.defaultConstructor.orNull
  private val offsets = members.map(bound => Fields.offsetOf(bound.member.field))

  override def checksClass: Boolean = true

  def write(value: AnyRef): Boolean = {
    var fits = value != null && (value.getClass eq runtimeClass)
    var index = 0
    while (fits && index < members.length) {
      val member = members(index)
      if (member.primitive != null) {
        member.primitive.writeField(value, offsets(index))
      } else {
        fits = member.codec.write(unsafe.getObject(value, offsets(index)))
      }
      index += 1
    }
    if (fits) {
      column.endRow()
    }
    fits
  }

  def read(row: Int): AnyRef = {
    val record = allocate()
    var index = 0
    while (index < members.length) {
      val member = members(index)
      if (member.primitive != null) {
        member.primitive.readField(row, record, offsets(index))
      } else {
        unsafe.putObject(record, offsets(index), member.read(row))
      }
      index += 1
    }
    record
  }

  override def readAll(from: Int, count: Int): Array[AnyRef] = {
    val records = new Array[AnyRef](count)
    var index = 0
    while (index < count) {
      records(index) = allocate()
      index += 1
    }
    members.indices.foreach(member => fill(records, from, members(member), offsets(member)))
    records
  }

  private def fill(records: Array[AnyRef], from: Int, member: BoundMember, offset: Long): Unit = {
    val primitive = member.primitive
    var index = 0
    if (primitive != null) {
      while (index < records.length) {
        primitive.readField(from + index, records(index), offset)
        index += 1
      }
    } else {
      val values = member.codec.readAll(from, records.length)
      while (index < records.length) {
        unsafe.putObject(records(index), offset, member.checked(values(index)))
        index += 1
      }
    }
  }

  private def allocate(): AnyRef =
    if (constructor == null) unsafe.allocateInstance(runtimeClass)
    else constructor.newInstance().asInstanceOf[AnyRef]
}

/** Instances of a Java `record`, which the JVM lets nothing but its constructor fill. */
private[records] final class JavaRecordCodec(
    column: StructColumn,
    recordClass: RecordClass,
    members: Array[BoundMember])
    extends Codec {
  private val arguments = JavaClasses
    .recordComponents(recordClass.runtimeClass)
    .flatMap(name => members.find(_.member.field.getName == name))
  private val constructor =
    recordClass.runtimeClass.getDeclaredConstructor(arguments.map(_.member.declaredClass): _*)
  constructor.setAccessible(true)

  def write(value: AnyRef): Boolean =
    members.forall(bound => bound.codec.write(bound.member.valueIn(value))) && {
      column.endRow()
      true
    }

  def read(row: Int): AnyRef =
    constructor.newInstance(arguments.map(_.read(row)): _*).asInstanceOf[AnyRef]
}
