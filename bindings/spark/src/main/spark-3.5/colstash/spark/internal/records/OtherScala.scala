package colstash.spark.internal.records

import java.io.ObjectInputStream

import scala.collection.{immutable, mutable}
import scala.collection.generic.{GenericCompanion, GenMapFactory}

import com.esotericsoftware.kryo.Serializer
import com.esotericsoftware.kryo.serializers.FieldSerializer

/** How Scala 2.12 reads what 2.13 saved. */
private[records] object OtherScala {
  private val Wrapped = """scala\.collection\.(?:im)?mutable\.ArraySeq(\$of\w+)""".r
  private val SizedVector = """(scala\.collection\.immutable\.Vector)\d\$?""".r

  /** Of the collections that 2.13 gives to Java's serialization as a factory and their elements. */
  private val Factories =
    Seq[AnyRef](mutable.LinkedHashMap, mutable.LinkedHashSet, immutable.Queue, immutable.Vector)

  /** The name that a class of the other Scala has here, or else its own. */
  def localName(className: String): String = className match {
    case Wrapped(kind) => s"scala.collection.mutable.WrappedArray$kind"
    case SizedVector(family) => family
    case _ => className
  }

  /** The classes whose Kryo bytes can be read in this direction only. */
  val alsoPortable: Set[String] =
    Factories.map(_.getClass.getName).flatMap(name => Seq(name, name.stripSuffix("$"))).toSet

  /** Whether the other Scala left a class to Java's serialization, though this one would not. */
  val wasLeftToJava: String => Boolean =
    (2 to 6).map(depth => s"scala.collection.immutable.Vector$depth").toSet

  val serialStandIn: String => Option[Class[_]] = (Map[String, Class[_]](
    "scala.collection.generic.DefaultSerializationProxy" -> classOf[Elements],
    "scala.collection.generic.SerializeEnd$" -> End.getClass,
    "scala.collection.IterableFactory$ToFactory" -> classOf[Factory],
    "scala.collection.MapFactory$ToFactory" -> classOf[Factory],
    "scala.runtime.ModuleSerializationProxy" -> classOf[Module]
  ) ++ Factories.map(factory => factory.getClass.getName -> factory.getClass)).get

  /**
   * Makes a serializer write the bytes that the other Scala's would. Kryo leaves out the class of a
   * field's value if it is final, as Vector is only here.
   */
  val align: Serializer[_] => Unit = {
    case fields: FieldSerializer[_] =>
      fields.getFields.filter(_.getField.getType == classOf[Vector[_]]).foreach(_.setClass(null))
    case _ =>
  }

  private object End extends Serializable

  private final class Module(val moduleClass: Class[_]) extends Serializable {
    private def readResolve(): AnyRef = Catalog.singletonOf(moduleClass).orNull
  }

  private final class Factory(val factory: AnyRef) extends Serializable {
    def newBuilder: mutable.Builder[AnyRef, Any] = {
      val builder: AnyRef = factory match {
        case maps: GenMapFactory[_] => maps.newBuilder[AnyRef, AnyRef]
        case others: GenericCompanion[_] => others.newBuilder[AnyRef]
      }
      builder.asInstanceOf[mutable.Builder[AnyRef, Any]]
    }
  }

  /** After the factory come the number of elements, or -1 if End follows them, and the elements. */
  private final class Elements(val factory: Factory) extends Serializable {
    @transient private var collection: Any = _

    private def readObject(in: ObjectInputStream): Unit = {
      in.defaultReadObject()
      val count = in.readInt()
      val objects = Iterator.continually(in.readObject())
      val elements = if (count >= 0) objects.take(count) else objects.takeWhile(_ ne End)
      collection = (factory.newBuilder ++= elements).result()
    }

    // Says that more than the fields was written.
    private def writeObject(out: java.io.ObjectOutputStream): Unit = out.defaultWriteObject()

    private def readResolve(): Any = collection
  }
}
