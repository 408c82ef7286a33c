package colstash.spark.internal.records

import java.io._
import java.util.{Collections, IdentityHashMap}

import scala.collection.mutable

import com.esotericsoftware.kryo.{Kryo, Serializer}
import com.esotericsoftware.kryo.io.{Input, Output}

import colstash.spark.internal.Converters._
import colstash.spark.internal.Using

/**
 * Has Java's serialization write an object, but hands back to Kryo the elements of a collection,
 * which may have serializers of their own, and all that is not Serializable.
 *
 * The bytes are a varint count, that many objects of Kryo's, a varint size, and a Java stream in
 * which the string `colstash:kryo:N` stands for the object at N.
 *
 * @param notice is shown each object that Java writes
 * @param admit is shown each class that Java reads, before any of its code runs
 */
private[records] final class JavaFallback(notice: AnyRef => Unit, admit: Class[_] => Unit)
    extends Serializer[AnyRef] {
  import JavaFallback._

  def write(kryo: Kryo, output: Output, value: AnyRef): Unit = {
    val elements = Collections.newSetFromMap(new IdentityHashMap[Any, java.lang.Boolean])
    elementsOf(value).foreach(elements.add)
    val handedBack = mutable.ArrayBuffer.empty[AnyRef]
    val bytes = new ByteArrayOutputStream
    val stream = new ObjectOutputStream(bytes) {
      enableReplaceObject(true)

      override def replaceObject(part: AnyRef): AnyRef =
        if (part.isInstanceOf[Serializable] && !elements.contains(part) && !isPlaceholder(part)) {
          notice(part)
          part
        } else {
          handedBack += part
          Placeholder + (handedBack.length - 1)
        }
    }
    Using.resource(stream)(_.writeObject(value))

    output.writeVarInt(handedBack.length, true)
    handedBack.foreach(kryo.writeClassAndObject(output, _))
    output.writeVarInt(bytes.size, true)
    bytes.writeTo(output)
  }

  def read(kryo: Kryo, input: Input, runtimeClass: Class[AnyRef]): AnyRef = {
    val handedBack = Vector.fill(input.readVarInt(true))(kryo.readClassAndObject(input))
    val bytes = input.readBytes(input.readVarInt(true))
    val stream = new ObjectInputStream(new ByteArrayInputStream(bytes)) {
      enableResolveObject(true)

      override def resolveObject(part: AnyRef): AnyRef =
        if (isPlaceholder(part)) handedBack(part.toString.stripPrefix(Placeholder).toInt) else part

      override def readClassDescriptor(): ObjectStreamClass =
        JavaDescriptors.local(super.readClassDescriptor())

      override def resolveClass(description: ObjectStreamClass): Class[_] =
        Option[Class[_]](description.forClass).filter(isStandIn).getOrElse(load(description))

      private def load(description: ObjectStreamClass): Class[_] = {
        val named: Class[_] =
          try Class.forName(description.getName, false, kryo.getClassLoader)
          catch { case _: ClassNotFoundException => super.resolveClass(description) }
        admit(named)
        named
      }
    }
    Using.resource(stream)(_.readObject())
  }
}

private object JavaFallback {
  private val Placeholder = "colstash:kryo:"

  private def isStandIn(runtimeClass: Class[_]): Boolean =
    runtimeClass.getName.startsWith(OtherScala.getClass.getName)

  private def isPlaceholder(part: AnyRef): Boolean = part match {
    case text: String => text.startsWith(Placeholder)
    case _ => false
  }

  private def elementsOf(value: AnyRef): Iterator[Any] = value match {
    case map: collection.Map[_, _] => map.keysIterator ++ map.valuesIterator
    case map: java.util.Map[_, _] => map.keySet.iterator.asScala ++ map.values.iterator.asScala
    case values: Iterable[_] if !ScalaCollections.isLazy(values) => values.iterator
    case values: java.util.Collection[_] => values.iterator.asScala
    case _ => Iterator.empty
  }
}
