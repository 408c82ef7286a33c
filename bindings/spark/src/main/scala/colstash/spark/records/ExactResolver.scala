package colstash.spark.records

import java.io.{Externalizable, Serializable}
import java.lang.invoke.SerializedLambda

import scala.util.control.NonFatal

import com.esotericsoftware.kryo.{ClassResolver, Kryo, Registration}
import com.esotericsoftware.kryo.serializers.{CollectionSerializer, FieldSerializer, MapSerializer}
import com.esotericsoftware.kryo.util.DefaultClassResolver

/**
 * Also replaces Kryo's default serializers where they would not give back what was written, since a
 * job that never chose Kryo has had no reason to register better ones. Saved datasets depend on
 * which classes those are.
 */
private[records] final class ExactResolver(
    kryo: Kryo,
    registered: ClassResolver,
    fallback: JavaFallback)
    extends NameResolver(kryo, registered) {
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
    val isNew = checked.put(registration, registration) == null
    if (isNew && ExactResolver.damages(registration.getSerializer.getClass, registration.getType)) {
      registration.setSerializer(fallback)
    }
    registration
  }
}

private[records] object ExactResolver {
  private val Hooks = Set("readObject", "readResolve")

  /** Whether a class does more, when Java reads it, than take back its fields. */
  def hasHooks(runtimeClass: Class[_]): Boolean = {
    def methods = RecordClass.lineage(runtimeClass).flatMap(_.getDeclaredMethods)
    classOf[Externalizable].isAssignableFrom(runtimeClass) ||
    classOf[Serializable].isAssignableFrom(runtimeClass) && methods.exists(m => Hooks(m.getName))
  }

  private def damages(serializer: Class[_], runtimeClass: Class[_]): Boolean =
    classOf[Serializable].isAssignableFrom(runtimeClass) && (serializer match {
      case _ if serializer == classOf[FieldSerializer[_]] =>
        // Kryo's serializer of lambdas resolves them itself.
        hasHooks(runtimeClass) && runtimeClass != classOf[SerializedLambda]
      case _ if serializer == classOf[CollectionSerializer] || serializer == classOf[MapSerializer] =>
        // They add to an empty one, which a collection such as List.of(1) cannot be.
        !runtimeClass.getConstructors.exists(_.getParameterCount == 0)
      case _ if serializer.getName == "com.twitter.chill.TraversableSerializer" =>
        // It gives back a HashMap for a TreeMap or a LinkedHashMap, for example.
        !CollectionType.all.exists(_.includes(runtimeClass))
      case _ =>
        // It drops the MathContext.
        runtimeClass == classOf[BigDecimal] && serializer.getName.startsWith("com.twitter.chill.")
    })
}
