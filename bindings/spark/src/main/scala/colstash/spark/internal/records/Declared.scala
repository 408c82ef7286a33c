package colstash.spark.internal.records

import java.lang.invoke.MethodType
import java.lang.reflect.Field

/** A type with its arguments, which the JVM's classes lack: `(Int, Int)` is not just a Tuple2. */
private[colstash] sealed trait Declared extends Serializable {
  import Declared._

  def holds(runtimeClass: Class[_]): Boolean = this match {
    case Of(declared, _) => boxOf(declared).isAssignableFrom(runtimeClass)
    case ArrayOf(_) => runtimeClass.isArray
    case _ => true
  }

  /** The type of a field, in an instance of `owner` that has this type. */
  def fieldType(owner: Class[_], field: Field): Declared = {
    val erased = field.getType
    val isPlain = erased != classOf[AnyRef] && !erased.isArray && erased.getTypeParameters.isEmpty
    if (isPlain && field.getGenericType == erased || RecordClass.isSpecialised(owner, field)) {
      raw(erased)
    } else {
      val arguments = argumentsAs(field.getDeclaringClass, owner)
      // A collection keeps nulls in the room that it does not use. Its elements are what counts.
      val usable = if (isCollection(owner)) arguments.map(_.boxed) else arguments
      ScalaTypes.fieldType(field).substituted(usable) match {
        case Of(found, _) if !erased.isAssignableFrom(boxOf(found)) => raw(erased)
        case Erased if erased != classOf[AnyRef] => raw(erased)
        case found => found
      }
    }
  }

  /** The type of the elements, in an array or a collection of this type and that class. */
  def elementType(runtimeClass: Class[_]): Declared =
    if (runtimeClass.isArray) {
      val stored = runtimeClass.getComponentType
      this match {
        case ArrayOf(wanted) if !stored.isPrimitive || !wanted.holds(boxOf(stored)) => wanted
        case Erased if !stored.isPrimitive => Erased
        case _ => raw(stored)
      }
    } else if (classOf[Iterable[_]].isAssignableFrom(runtimeClass)) {
      argument(0, classOf[Iterable[_]], runtimeClass)
    } else {
      argument(0, classOf[java.lang.Iterable[_]], runtimeClass)
    }

  /** An argument of `base`, in an instance of its subclass `runtimeClass` that has this type. */
  def argument(index: Int, base: Class[_], runtimeClass: Class[_]): Declared =
    Parameter(index).substituted(argumentsAs(base, runtimeClass))

  private[records] def argumentsAs(base: Class[_], runtimeClass: Class[_]): Seq[Declared] =
    this match {
      case Erased => base.getTypeParameters.toSeq.map(_ => Erased)
      case Of(_, Seq()) | ArrayOf(_) | Parameter(_) => Nil
      case Of(`base`, arguments) => arguments
      case Of(declared, arguments) if base.isAssignableFrom(declared) =>
        ScalaTypes.baseArguments(declared, base).map(_.substituted(arguments))
      case Of(declared, arguments) =>
        val subclass = if (declared.isAssignableFrom(base)) base else runtimeClass
        val solved = solve(ScalaTypes.baseArguments(subclass, declared), arguments).toMap
        val own = subclass.getTypeParameters.indices.map(solved.getOrElse(_, Anything))
        Of(subclass, own).argumentsAs(base, subclass)
    }

  private[records] def substituted(arguments: Seq[Declared]): Declared = this match {
    case Parameter(index) => arguments.lift(index).getOrElse(Anything)
    case Of(declared, own) => Of(declared, own.map(_.substituted(arguments)))
    case ArrayOf(component) => ArrayOf(component.substituted(arguments))
    case Erased => Erased
  }

  /** The same values, and null. */
  def boxed: Declared = this match {
    case Of(declared, arguments) => Of(boxOf(declared), arguments)
    case Erased => Anything
    case other => other
  }
}

private[colstash] object Declared {

  /** `Int` and its kin have their primitive classes. An argument that is left out is `Any`. */
  final case class Of(runtimeClass: Class[_], arguments: Seq[Declared]) extends Declared

  final case class ArrayOf(component: Declared) extends Declared

  /** One of the type parameters of a class, in what that class declares. */
  final case class Parameter(index: Int) extends Declared

  /** A type that generic code does not know. It may be a primitive. */
  case object Erased extends Declared

  val Anything: Declared = Of(classOf[AnyRef], Nil)

  /** @param unknown stands for each of the class's type arguments */
  def raw(runtimeClass: Class[_], unknown: Declared = Anything): Declared =
    if (runtimeClass.isArray) ArrayOf(raw(runtimeClass.getComponentType, unknown))
    else Of(runtimeClass, runtimeClass.getTypeParameters.toSeq.map(_ => unknown))

  def boxOf(runtimeClass: Class[_]): Class[_] =
    if (!runtimeClass.isPrimitive) runtimeClass
    else if (runtimeClass == classOf[Unit]) classOf[scala.runtime.BoxedUnit]
    else MethodType.methodType(runtimeClass).wrap.returnType

  def isCollection(runtimeClass: Class[_]): Boolean =
    Seq(classOf[Iterable[_]], classOf[java.util.Collection[_]], classOf[java.util.Map[_, _]])
      .exists(_.isAssignableFrom(runtimeClass))

  /** The parameters in `patterns`, each with the type that is in its place in `types`. */
  private def solve(patterns: Seq[Declared], types: Seq[Declared]): Seq[(Int, Declared)] =
    patterns.zip(types).flatMap {
      case (Parameter(index), found) => Seq(index -> found)
      case (ArrayOf(pattern), ArrayOf(found)) => solve(Seq(pattern), Seq(found))
      case (Of(left, inner), Of(right, found)) if left == right => solve(inner, found)
      case (Of(_, inner), Erased) => solve(inner, inner.map(_ => Erased))
      case _ => Nil
    }
}
