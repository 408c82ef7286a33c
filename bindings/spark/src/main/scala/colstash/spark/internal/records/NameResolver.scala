package colstash.spark.internal.records

import java.util.{ArrayList, IdentityHashMap}

import scala.collection.mutable

import com.esotericsoftware.kryo.{ClassResolver, Kryo, KryoException, Registration, Serializer}
import com.esotericsoftware.kryo.io.{Input, Output}
import com.esotericsoftware.kryo.util.DefaultClassResolver

/**
 * Makes Kryo write every class by name, and keeps the serializers that were registered. A class is
 * a varint: 0 for null, 1 before a new name, or 2 more than the place of an earlier name.
 *
 * @param admit is shown each class that is read, before any of its code runs
 * @param readerOf for a name whose bytes are not those of the serializer that its class has here
 */
private[records] class NameResolver(
    kryo: Kryo,
    registered: ClassResolver,
    admit: Class[_] => Unit,
    readerOf: String => Option[Serializer[_]] = _ => None)
    extends ClassResolver {
  private val written = new IdentityHashMap[Class[_], Integer]
  private val read = new ArrayList[Registration]
  private val classes =
    mutable.HashMap[String, Class[_]](NameResolver.primitives.map(c => c.getName -> c): _*)

  def setKryo(owner: Kryo): Unit = ()
  def register(registration: Registration): Registration = registered.register(registration)
  def registerImplicit(added: Class[_]): Registration = registered.registerImplicit(added)
  def getRegistration(wanted: Class[_]): Registration = registered.getRegistration(wanted)
  def getRegistration(id: Int): Registration = registered.getRegistration(id)

  def writeClass(output: Output, runtimeClass: Class[_]): Registration =
    if (runtimeClass == null) {
      output.writeVarInt(0, true)
      null
    } else {
      val registration = kryo.getRegistration(runtimeClass)
      val place = written.putIfAbsent(registration.getType, written.size)
      if (place == null) {
        output.writeVarInt(1, true)
        output.writeString(registration.getType.getName)
      } else {
        output.writeVarInt(place + 2, true)
      }
      registration
    }

  def readClass(input: Input): Registration = input.readVarInt(true) match {
    case 0 => null
    case 1 =>
      val name = input.readString()
      val named = load(name)
      admit(named)
      val registration = readerOf(name).fold(kryo.getRegistration(named)) { serializer =>
        new Registration(named, serializer, DefaultClassResolver.NAME.toInt)
      }
      read.add(registration)
      registration
    case earlier => read.get(earlier - 2)
  }

  def reset(): Unit = {
    if (!written.isEmpty) {
      written.clear()
    }
    read.clear()
  }

  private def load(name: String): Class[_] =
    try
      classes.getOrElseUpdate(
        name,
        Class.forName(OtherScala.localName(name), false, kryo.getClassLoader))
    catch {
      case missing: ClassNotFoundException =>
        throw new KryoException(s"the class $name is not on the class path", missing)
    }
}

private object NameResolver {
  private val primitives = Seq[Class[_]](
    classOf[Unit],
    classOf[Boolean],
    classOf[Byte],
    classOf[Short],
    classOf[Char],
    classOf[Int],
    classOf[Long],
    classOf[Float],
    classOf[Double])
}
