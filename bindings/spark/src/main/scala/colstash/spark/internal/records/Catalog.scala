package colstash.spark.internal.records

import java.lang.reflect.{Modifier, Proxy}

import scala.collection.mutable

import colstash.spark.ColstashException

/** Decides how each class is stored, and finds classes by name. For one thread at a time. */
private[colstash] final class Catalog(val kryo: NamedKryo) {
  private val kinds = mutable.HashMap.empty[Class[_], Option[Kind]]
  private val classes = mutable.HashMap.empty[String, Class[_]]

  /** None for a class that its name does not identify, such as that of a lambda. */
  private[records] def kindOf(runtimeClass: Class[_]): Option[Kind] =
    kinds.getOrElseUpdate(
      runtimeClass,
      if (!hasOwnName(runtimeClass)) None
      else columnarKind(runtimeClass).orElse(Some(Kind.Leaf(Shape.Opaque(runtimeClass.getName)))))

  private[records] def load(name: String, path: String): Class[_] =
    try
      classes.getOrElseUpdate(
        name,
        Class.forName(OtherScala.localName(name), false, kryo.classLoader))
    catch {
      case missing: ClassNotFoundException =>
        throw new ColstashException(
          s"cannot read $path: the class $name is not on the class path",
          missing)
    }

  private def hasOwnName(runtimeClass: Class[_]): Boolean =
    !JavaClasses.isHidden(runtimeClass) && !Proxy.isProxyClass(runtimeClass) &&
      classes.getOrElseUpdate(runtimeClass.getName, runtimeClass) == runtimeClass

  private def columnarKind(runtimeClass: Class[_]): Option[Kind] = {
    val name = runtimeClass.getName
    if (kryo.hasUserSerializer(runtimeClass) || ShellLineCodec.suits(runtimeClass)) {
      None
    } else if (ValueType.named.contains(name)) {
      ValueType.named.get(name).map(valueType => Kind.Leaf(valueType.shape, valueType.fits))
    } else if (runtimeClass.isArray) {
      Some(Kind.ArrayOf(runtimeClass))
    } else if (classOf[Enum[_]].isAssignableFrom(runtimeClass)) {
      // A constant with a body has a class of its own.
      val declaring: Class[_] =
        if (runtimeClass.isEnum) runtimeClass else runtimeClass.getSuperclass
      Some(Kind.Leaf(Shape.JavaEnum(declaring.getName)))
    } else {
      CollectionType.all
        .find(_.includes(runtimeClass))
        .map(Kind.Collection)
        .orElse(Catalog.singletonOf(runtimeClass).map(_ => Kind.Leaf(Shape.Singleton(name))))
        .orElse(RecordClass.of(runtimeClass).filter(isOnlyItsFields).map(Kind.Record))
    }
  }

  private def isOnlyItsFields(recordClass: RecordClass): Boolean =
    RecordClass.isHolder(recordClass.runtimeClass) || JavaClasses.isRecord(
      recordClass.runtimeClass) ||
      kryo.copiesFields(recordClass.runtimeClass, recordClass.storedFields)
}

private[records] object Catalog {
  def singletonOf(runtimeClass: Class[_]): Option[AnyRef] =
    runtimeClass.getDeclaredFields
      .find(field => field.getName == "MODULE$" && Modifier.isStatic(field.getModifiers))
      .filter(_.trySetAccessible())
      .flatMap(field => Option(field.get(null)))
}
