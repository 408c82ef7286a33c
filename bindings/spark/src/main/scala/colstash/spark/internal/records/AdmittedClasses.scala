package colstash.spark.internal.records

import java.lang.reflect.Modifier

import scala.collection.mutable

import colstash.spark.ColstashException
import colstash.spark.internal.records.Declared._

/**
 * The classes that Kryo's bytes may name in one place: those that its type can hold, at any depth.
 * A subclass's fields count from when it is first named, which is before their values are.
 */
private[records] final class AdmittedClasses(declared: Declared, allowed: Seq[Class[_]]) {
  import AdmittedClasses._

  private val held = mutable.Set.empty[Declared]
  private val admitted = mutable.Set.empty[Class[_]]

  (declared +: allowed.map(Of(_, Nil))).foreach(hold)

  /** Throws unless instances may be built. The class has not been initialized. */
  def check(named: Class[_]): Unit = if (!admitted(named)) {
    val holders = held.filter(_.holds(named)).toSeq
    if (holders.isEmpty && !isPart(named)) {
      throw new ColstashException(
        s"it names the class ${named.getName}, which the type given to loadColumnar cannot " +
          "hold. If you trust the data, add that class to `allow`")
    }
    if (!held(Anything)) {
      holders.foreach(holdFields(_, named))
    }
    admitted += named
  }

  private def hold(wanted: Declared): Unit = wanted.boxed match {
    case ArrayOf(component) => hold(component)
    case Of(runtimeClass, _) if ShellLineCodec.suits(runtimeClass) => hold(Anything)
    case known @ Of(runtimeClass, arguments) if !held(Anything) && held.add(known) =>
      admitted.clear() // Their fields may hold more as instances of this type.
      arguments.foreach(hold)
      if (depthOf(known) < MostDepth) {
        holdFields(known, runtimeClass)
      }
    case _ =>
  }

  // The libraries keep their elements as objects, for which their type arguments stand.
  private def holdFields(holder: Declared, owner: Class[_]): Unit =
    for (field <- RecordClass.allFields(owner)) {
      if (!RecordClass.isLibrary(field.getDeclaringClass)) {
        hold(holder.fieldType(owner, field))
      } else if (!Modifier.isTransient(field.getModifiers) && !field.getType.isArray &&
        field.getType != classOf[AnyRef]) {
        hold(Of(field.getType, Nil))
      }
    }

  /** Whether serializers write it as a part of what is held, or in its place. */
  private def isPart(named: Class[_]): Boolean =
    named.isArray || named.isPrimitive || ValueType.named.contains(named.getName) ||
      LibraryParts.matcher(named.getName).matches ||
      (admitted ++ held.collect { case Of(runtimeClass, _) => runtimeClass }).exists { whole =>
        named.isAssignableFrom(whole) || named.getDeclaringClass == whole
      }
}

private object AdmittedClasses {

  /** A generic class may hold itself with ever longer arguments. */
  private val MostDepth = 8

  /** Collections and values, their serial forms, and that of a lambda. */
  private val LibraryParts = Seq(
    raw"java\.(math|time|time\.chrono|time\.zone)\.[^.]+",
    raw"java\.util(\.concurrent(\.atomic|\.locks)?)?\.[^.]+",
    raw"java\.lang\.(Number|Enum|StackTraceElement|invoke\.SerializedLambda)",
    raw"scala(\.collection(\.\w+)?|\.math|\.reflect|\.runtime)?\.[^.]+",
    raw"com\.esotericsoftware\.kryo\.serializers\.ClosureSerializer.Closure"
  ).mkString("|").r.pattern

  private def depthOf(declared: Declared): Int = declared match {
    case Of(_, arguments) => 1 + (0 +: arguments.map(depthOf)).max
    case ArrayOf(component) => 1 + depthOf(component)
    case _ => 1
  }
}
