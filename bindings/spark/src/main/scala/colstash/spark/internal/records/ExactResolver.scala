package colstash.spark.internal.records

import java.io.{Externalizable, Serializable}
import java.lang.invoke.SerializedLambda

import scala.util.control.NonFatal

import com.esotericsoftware.kryo.{ClassResolver, Kryo, Registration, Serializer}
import com.esotericsoftware.kryo.serializers.FieldSerializer
import com.esotericsoftware.kryo.util.DefaultClassResolver

/**
 * Also replaces Kryo's default serializers where they would not give back what was written, since a
 * job that never chose Kryo has had no reason to register better ones. Saved datasets depend on
 * which classes those are.
 */
private[records] final class ExactResolver(
    kryo: Kryo,
    registered: ClassResolver,
    admit: Class[_] => Unit,
    fallback: JavaFallback)
    extends NameResolver(
      kryo,
      registered,
      admit,
      name => if (OtherScala.wasLeftToJava(name)) Some(fallback) else None) {
  import ExactResolver._

  private val checked = new java.util.IdentityHashMap[Registration, Registration]

  override def registerImplicit(added: Class[_]): Registration =
    try mended(super.registerImplicit(added))
    catch {
      // Kryo cannot reach the fields of most classes of the JDK.
      case NonFatal(_) if classOf[Serializable].isAssignableFrom(added) =>
        register(new Registration(added, fallback, DefaultClassResolver.NAME.toInt))
    }

  override def getRegistration(wanted: Class[_]): Registration = {
    val registration = super.getRegistration(wanted)
    if (registration == null) null else mended(registration)
  }

  private def mended(registration: Registration): Registration = {
    if (!checked.containsKey(registration)) {
      val runtimeClass: Class[_] = registration.getType
      if (isStock(registration.getSerializer)) {
        ScalaCollections.exactSerializer(runtimeClass).foreach(registration.setSerializer)
      }
      if (!isExact(registration.getSerializer, runtimeClass)) {
        replacementFor(runtimeClass).foreach(registration.setSerializer)
      }
      OtherScala.align(registration.getSerializer)
      checked.put(registration, registration)
    }
    registration
  }

  private def replacementFor(runtimeClass: Class[_]): Option[Serializer[_]] = {
    val isCollection = Declared.isCollection(runtimeClass)
    // Java would write a view, such as a map's keys, as another class.
    val isView = isCollection && runtimeClass.getName.startsWith("scala.collection.") &&
      RecordClass.lineage(runtimeClass).flatMap(_.getDeclaredFields).exists(_.getName == "$outer")
    if (classOf[Serializable].isAssignableFrom(runtimeClass) && !isView) {
      Some(fallback)
    } else if (isCollection) {
      val fields = new FieldSerializer[AnyRef](kryo, runtimeClass)
      fields.setIgnoreSyntheticFields(false)
      Some(fields)
    } else {
      None
    }
  }
}

private[records] object ExactResolver {
  private val Hooks = Set("readObject", "readResolve", "writeReplace")

  /** Serializers that keep whatever class they are given, by their simple names. */
  private val ExactSerializers = Set(
    "BeanSerializer",
    "ClassSerializer",
    "EnumerationSerializer",
    "EnumSerializer",
    "EnumSetSerializer",
    "ExternalizableSerializer",
    "JavaSerializer",
    "KryoSerializableSerializer",
    "ObjectSerializer",
    "SingletonSerializer"
  )

  /** Classes that their stock serializers keep, though they would not keep a subclass. */
  private val ExactClasses = Set[Class[_]](
    classOf[java.util.HashMap[_, _]],
    classOf[java.util.HashSet[_]],
    classOf[java.util.LinkedHashSet[_]],
    classOf[java.util.LinkedList[_]],
    classOf[java.util.TreeMap[_, _]],
    classOf[java.util.TreeSet[_]]
  )

  def isStock(serializer: Serializer[_]): Boolean =
    Seq("com.esotericsoftware.kryo.", "com.twitter.chill.")
      .exists(serializer.getClass.getName.startsWith)

  /** Whether a class does more, when Java writes or reads it, than copy its fields. */
  def hasHooks(runtimeClass: Class[_]): Boolean = {
    def methods = RecordClass.lineage(runtimeClass).flatMap(_.getDeclaredMethods)
    classOf[Externalizable].isAssignableFrom(runtimeClass) ||
    classOf[Serializable].isAssignableFrom(runtimeClass) && methods.exists(m => Hooks(m.getName))
  }

  // A stock serializer is trusted only where it is known to be exact. Many are chosen by a
  // superclass, and give back another class, or drop a comparator or a MathContext.
  private def isExact(serializer: Serializer[_], runtimeClass: Class[_]): Boolean =
    if (serializer.getClass == classOf[FieldSerializer[_]]) {
      // Every Java must choose alike, or one would misread what another saved.
      val isReachable = !RecordClass.allFields(runtimeClass).exists(JavaClasses.isOpenOnlyHere)
      // Kryo's serializer of lambdas resolves them itself.
      isReachable && !hasHooks(runtimeClass) || runtimeClass == classOf[SerializedLambda]
    } else {
      !isStock(serializer) || serializer.isInstanceOf[FieldSerializer[_]] ||
      ExactSerializers(serializer.getClass.getSimpleName) || isKeptByStock(runtimeClass)
    }

  private def isKeptByStock(runtimeClass: Class[_]): Boolean =
    runtimeClass.isPrimitive || runtimeClass.isArray || ExactClasses(runtimeClass) ||
      runtimeClass.getPackageName == "java.time" || RecordClass.isHolder(runtimeClass) ||
      ValueType.named.contains(runtimeClass.getName) && runtimeClass != classOf[BigDecimal] ||
      CollectionType.all.exists(_.includes(runtimeClass)) &&
      !ScalaCollections.ownTypes.exists(_.includes(runtimeClass))
}
