package colstash.spark.internal.records

import java.lang.reflect.{Field, Modifier}
import java.util.{ArrayDeque, Collections, IdentityHashMap, Optional}

import scala.collection.{immutable, mutable}

import colstash.spark.internal.Converters._

/** Looks through a value for a null or a class that its type cannot hold. */
private[records] final class ValueCheck(declared: Declared, path: String) {
  import ValueCheck._

  private val plans = mutable.HashMap.empty[(Declared, Class[_]), AnyRef => Iterator[Part]]

  // No recursion, because a chain may be longer than the stack is deep.
  def apply(value: AnyRef): Unit = {
    val seen = Collections.newSetFromMap(new IdentityHashMap[AnyRef, java.lang.Boolean])
    val pending = new ArrayDeque[Iterator[Part]]
    pending.push(Iterator.single(Part(value, declared, path)))
    while (!pending.isEmpty) {
      if (pending.peek.hasNext) {
        val part = pending.peek.next()
        check(part)
        for (whole <- Option(part.value.asInstanceOf[AnyRef])
          if hasParts(whole) && seen.add(whole)) {
          val key: (Declared, Class[_]) = (part.declared, whole.getClass)
          pending.push(plans.getOrElseUpdate(key, plan(part.declared, whole.getClass))(whole))
        }
      } else {
        pending.pop()
      }
    }
  }

  private def check(part: Part): Unit =
    if (part.value == null) {
      Wanted.nullRefusal(part.declared, part.path, "a null").foreach(refusal => throw refusal())
    } else if (!part.declared.holds(part.value.getClass)) {
      throw Wanted.mismatch(part.declared, part.path, part.value.getClass)
    }

  private def plan(wanted: Declared, owner: Class[_]): AnyRef => Iterator[Part] = {
    val within = s"$path, at ${owner.getName.split("[.$]").last}"
    val fields = fieldsOf(owner).map { field =>
      (field, wanted.fieldType(owner, field), s"$within.${field.getName}")
    }
    lazy val elementPath = s"$within[]"
    lazy val element = wanted.elementType(owner)
    lazy val key = wanted.argument(0, classOf[java.util.Map[_, _]], owner)
    lazy val mapped = wanted.argument(1, classOf[java.util.Map[_, _]], owner)
    def each(values: Iterator[Any], as: Declared) = values.map(Part(_, as, elementPath))

    whole => {
      val elements = whole match {
        case array: Array[AnyRef] => each(array.iterator, element)
        case values: Iterable[_] if isStrict(values) => each(values.iterator, element)
        case values: java.util.Collection[_] => each(values.iterator.asScala, element)
        case map: java.util.Map[_, _] =>
          each(map.keySet.iterator.asScala, key) ++ each(map.values.iterator.asScala, mapped)
        case optional: Optional[_] if optional.isPresent =>
          each(Iterator.single(optional.get), wanted.argument(0, owner, owner))
        case _ => Iterator.empty
      }
      elements ++ fields.iterator.map { case (field, as, at) => Part(field.get(whole), as, at) }
    }
  }
}

private object ValueCheck {
  private final case class Part(value: Any, declared: Declared, path: String)

  private def hasParts(value: AnyRef): Boolean =
    !ValueType.named.contains(value.getClass.getName) && !ShellLineCodec.suits(value.getClass)

  /** Of the libraries' classes, only the case classes show their values as fields. */
  private def fieldsOf(owner: Class[_]): Seq[Field] = {
    val isCase = classOf[Product].isAssignableFrom(owner) && !Declared.isCollection(owner)
    RecordClass
      .allFields(owner)
      .filter(field => isCase || !RecordClass.isLibrary(field.getDeclaringClass))
      .filter(field => !field.getType.isPrimitive && !Modifier.isTransient(field.getModifiers))
      .filter(_.trySetAccessible())
  }

  /** Whether its elements were stored. Others are computed, and may have no end. */
  private def isStrict(values: Iterable[_]): Boolean = values match {
    case _: Range | _: immutable.NumericRange[_] => false
    case _ => !ScalaCollections.isLazy(values)
  }
}
