package colstash.spark.internal.records

import java.lang.reflect.{Constructor, Field, Modifier}

import scala.reflect.NameTransformer

/** A class that is stored as its fields: those of every superclass, less the transient ones. */
private[records] final class RecordClass private (val runtimeClass: Class[_]) {
  import RecordClass._

  private val (transients, fields) =
    instanceFields(runtimeClass).partition(field => Modifier.isTransient(field.getModifiers))

  val storedFields: Set[Field] = fields.toSet

  val members: Vector[Member] = {
    // A specialised tuple leaves its generic fields null, and has others such as _1$mcI$sp.
    val used =
      if (isTuple(runtimeClass)) fields.filterNot(f => fields.exists(specialises(_, f))) else fields
    val names = used.map(sourceName)
    val members = used.zip(names).map { case (field, name) =>
      val unique = names.count(_ == name) == 1
      new Member(
        if (unique) name else s"${field.getDeclaringClass.getName}.${field.getName}",
        field)
    }
    if (isTuple(runtimeClass)) members.sortBy(member => member.name.tail.toInt) else members
  }

  /** The one that Kryo would call, if that shows: all but transient fields are overwritten. */
  val defaultConstructor: Option[Constructor[_]] =
    runtimeClass.getDeclaredConstructors.toSeq
      .find(each => transients.nonEmpty && each.getParameterCount == 0 && each.trySetAccessible())
}

private[records] object RecordClass {

  final class Member(val name: String, val field: Field) {
    def declaredClass: Class[_] = field.getType
    def valueIn(owner: AnyRef): AnyRef = field.get(owner)
  }

  private val known = new ClassValue[Option[RecordClass]] {
    protected def computeValue(runtimeClass: Class[_]): Option[RecordClass] =
      if (isSuitable(runtimeClass)) Some(new RecordClass(runtimeClass)) else None
  }

  def of(runtimeClass: Class[_]): Option[RecordClass] = known.get(runtimeClass)

  /** The classes of Scala's library that only hold values, and may do so to any depth. */
  def isHolder(runtimeClass: Class[_]): Boolean =
    isTuple(runtimeClass) ||
      (Seq[Class[_]](classOf[Some[_]], classOf[Either[_, _]]) ++ ScalaCollections.arrayWrappers)
        .exists(_.isAssignableFrom(runtimeClass))

  def lineage(runtimeClass: Class[_]): Vector[Class[_]] =
    Iterator.iterate[Class[_]](runtimeClass)(_.getSuperclass).takeWhile(_ != null).toVector.reverse

  def isLibrary(runtimeClass: Class[_]): Boolean =
    runtimeClass.getModule.isNamed || runtimeClass.getName.startsWith("scala.")

  /** Whether `owner` leaves this generic field null, and has a primitive one in its place. */
  def isSpecialised(owner: Class[_], generic: Field): Boolean =
    ownFields(owner).exists(specialises(_, generic))

  // The fields of the libraries' other classes are theirs to change, and may hold sentinels.
  private def isSuitable(runtimeClass: Class[_]): Boolean = {
    val foreign = lineage(runtimeClass).exists { ancestor =>
      isLibrary(ancestor) && (ancestor == runtimeClass || ownFields(ancestor).nonEmpty)
    }
    !Modifier.isAbstract(runtimeClass.getModifiers) && !JavaClasses.isHidden(runtimeClass) &&
    (isHolder(runtimeClass) || !foreign) &&
    instanceFields(runtimeClass).forall(_.trySetAccessible())
  }

  private def isTuple(runtimeClass: Class[_]): Boolean =
    runtimeClass.getName.matches("""scala\.Tuple\d+(\$mc\w+\$sp)?""")

  def ownFields(runtimeClass: Class[_]): Vector[Field] =
    runtimeClass.getDeclaredFields.toVector.filterNot(each => Modifier.isStatic(each.getModifiers))

  def allFields(runtimeClass: Class[_]): Vector[Field] = lineage(runtimeClass).flatMap(ownFields)

  private def instanceFields(runtimeClass: Class[_]): Vector[Field] =
    allFields(runtimeClass).map { field =>
      field.trySetAccessible()
      field
    }

  private def specialises(field: Field, generic: Field): Boolean =
    field.getName.startsWith(generic.getName + "$mc")

  /** Without what scalac adds to one that a companion uses, or that is specialised. */
  private def sourceName(field: Field): String =
    NameTransformer.decode(field.getName.replaceAll("""^.+\$\$(?=.)|\$mc\w+\$sp$""", ""))
}
