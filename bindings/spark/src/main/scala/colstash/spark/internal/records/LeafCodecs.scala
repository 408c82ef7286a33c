package colstash.spark.internal.records

import java.nio.charset.StandardCharsets.UTF_8

import scala.util.control.NonFatal

import colstash.spark.ColstashException
import colstash.spark.internal.columns.BytesColumn

private[records] final class BinaryCodec(column: BytesColumn) extends Codec {
  def write(value: AnyRef): Boolean = {
    column.append(value.asInstanceOf[Array[Byte]])
    true
  }
  def read(row: Int): AnyRef = column(row)
}

/** The name is stored for readers in other languages. A constant takes no space. */
private[records] final class SingletonCodec(column: BytesColumn, instance: AnyRef) extends Codec {
  private val name = instance.getClass.getName.split("[.$]").last.getBytes(UTF_8)

  def write(value: AnyRef): Boolean = {
    column.append(name)
    true
  }
  def read(row: Int): AnyRef = instance
}

private[records] final class EnumCodec(column: BytesColumn, enumClass: Class[_], path: String)
    extends Codec {
  private val names = new StringCodec(column)
  private val constants = enumClass.getEnumConstants
    .asInstanceOf[Array[AnyRef]]
    .map(each => each.asInstanceOf[Enum[_]].name -> each)
    .toMap

  def write(value: AnyRef): Boolean = names.write(value.asInstanceOf[Enum[_]].name)

  def read(row: Int): AnyRef = {
    val name = names.read(row).asInstanceOf[String]
    constants.getOrElse(
      name,
      throw new ColstashException(s"cannot read $path: ${enumClass.getName} has no constant $name"))
  }
}

/**
 * Values as Kryo's bytes. It refuses one that refers back to an object that encloses it, which
 * would come back referring to a copy.
 *
 * @param exactClass the class of every value; without one, each value's bytes name its own
 * @param admitted throws for a class that must not be built
 */
private[records] final class KryoCodec(
    column: BytesColumn,
    kryo: NamedKryo,
    exactClass: Option[Class[_]],
    admitted: Class[_] => Unit,
    path: String)
    extends Codec {

  def write(value: AnyRef): Boolean =
    try kryo.append(column, value, withClass = exactClass.isEmpty)
    catch {
      case NonFatal(failure) =>
        throw new ColstashException(
          s"cannot store $path, which holds a ${value.getClass.getName}. Mark the field " +
            s"@transient, or register its class with Kryo, which said: $failure",
          failure
        )
    }

  def read(row: Int): AnyRef =
    try kryo.read(column, row, exactClass, admitted)
    catch {
      case NonFatal(failure) =>
        throw new ColstashException(
          s"cannot read $path, which needs the classes and serializers that wrote it: $failure",
          failure)
    }
}
