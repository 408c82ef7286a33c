package colstash.spark.internal.records

import java.lang.reflect.Field

import scala.collection.mutable
import scala.reflect.ClassTag
import scala.reflect.runtime.universe._
import scala.util.control.NonFatal

import colstash.spark.internal.records.Declared._

/** Asks Scala's reflection for types, since Java's gives `List[Int]` as a list of objects. */
private[colstash] object ScalaTypes {

  /** What has been asked about a class, for as long as it is loaded. */
  private val answers = new ClassValue[mutable.Map[AnyRef, Seq[Declared]]] {
    protected def computeValue(owner: Class[_]) = mutable.Map.empty[AnyRef, Seq[Declared]]
  }

  def of[T](implicit erased: ClassTag[T], full: WeakTypeTag[T]): Declared =
    ifKnown(new Reader(full.mirror, Nil, Erased).read(full.tpe))
      .filter(_ != Erased)
      .getOrElse(raw(erased.runtimeClass, Erased))

  /** In terms of the parameters of the class that declares it. */
  private[records] def fieldType(field: Field): Declared = {
    def found = ask(field.getDeclaringClass, field) { (owner, reader) =>
      val name = field.getName.replaceAll("""^.+\$\$(?=.)""", "")
      val members = Seq(name, s"$name ").flatMap(each => owner.member(TermName(each)).alternatives)
      members.find(_.typeSignature.paramLists.flatten.isEmpty).toSeq.map { member =>
        val declared = reader.read(unwrapped(member.typeSignatureIn(owner).finalResultType))
        if (member.asTerm.isLazy) nullable(declared) else declared
      }
    }
    if (hidesPrimitive(field)) raw(field.getType, Erased)
    else found.headOption.getOrElse(raw(field.getType))
  }

  /** A class that is local to a method has only Java's types, in which `Int` is `Object`. */
  private def hidesPrimitive(field: Field): Boolean =
    field.getDeclaringClass.isLocalClass &&
      """[< ]java\.lang\.Object[,>]""".r.findFirstIn(field.getGenericType.getTypeName).nonEmpty

  /** The arguments that a class gives to a class or trait above it, in terms of its parameters. */
  private[records] def baseArguments(subclass: Class[_], base: Class[_]): Seq[Declared] =
    ask(subclass, base) { (owner, reader) =>
      reader.arguments(owner.baseType(reader.mirror.classSymbol(base)))
    }

  private def ask(owner: Class[_], question: AnyRef)(
      answer: (Type, Reader) => Seq[Declared]): Seq[Declared] = synchronized {
    def reflected = {
      val ownLoader = Option(owner.getClassLoader).filterNot(_ => owner.getModule.isNamed)
      val mirror = runtimeMirror(ownLoader.getOrElse(getClass.getClassLoader))
      val symbol = mirror.classSymbol(owner)
      symbol.info: Unit // Its type parameters are only there once it is loaded.
      answer(symbol.toType, new Reader(mirror, symbol.typeParams, Anything))
    }
    answers.get(owner).getOrElseUpdate(question, ifKnown(reflected).getOrElse(Nil))
  }

  // It fails, in many ways, for classes that the compiler made up or that are local to a method.
  private def ifKnown[Result](reflect: => Result): Option[Result] = synchronized {
    try Some(reflect)
    catch { case NonFatal(_) | _: LinkageError => None }
  }

  /** A field of a value class holds the value that it wraps. */
  private def unwrapped(declared: Type): Type = declared.typeSymbol match {
    case symbol: ClassSymbol if symbol.isDerivedValueClass =>
      val accessors = declared.decls.filter(each => each.isMethod && each.asMethod.isParamAccessor)
      accessors.head.typeSignatureIn(declared).finalResultType
    case _ => declared
  }

  /** For a lazy value, which is null until it is first used. */
  private def nullable(declared: Declared): Declared = declared match {
    case Parameter(_) => Anything
    case other => other
  }

  /** @param unknown stands for an abstract type that may be a primitive */
  private final class Reader(val mirror: Mirror, parameters: List[Symbol], unknown: Declared) {

    def read(declared: Type): Declared = declared.dealias match {
      case ExistentialType(wildcards, inner) =>
        read(inner.substituteTypes(wildcards, wildcards.map(upperBound(_).getOrElse(typeOf[Any]))))
      case AnnotatedType(_, inner) => read(inner)
      case RefinedType(parents, _) => read(dominant(parents))
      case single: SingletonType => read(single.widen)
      case plain => named(plain, plain.typeSymbol)
    }

    /** One that is only taken in, as a function's is, says nothing of what is held. */
    def arguments(declared: Type): Seq[Declared] =
      declared.typeArgs.zip(declared.typeSymbol.asClass.typeParams).map { case (argument, formal) =>
        if (formal.asType.isContravariant) Anything else read(argument)
      }

    private def named(declared: Type, symbol: Symbol): Declared =
      if (parameters.contains(symbol) && declared.typeArgs.isEmpty) {
        Parameter(parameters.indexOf(symbol))
      } else if (!symbol.isClass) {
        upperBound(symbol).filter(_ <:< typeOf[AnyRef]).fold(unknown)(read)
      } else if (symbol == definitions.ArrayClass) {
        ArrayOf(declared.typeArgs.headOption.fold(Anything)(read))
      } else if (symbol == definitions.AnyClass || symbol == definitions.AnyValClass) {
        Anything
      } else if (symbol == definitions.NothingClass || symbol == definitions.NullClass) {
        raw(ClassTag.Nothing.runtimeClass)
      } else {
        ifKnown(Of(mirror.runtimeClass(symbol.asClass), arguments(declared))).getOrElse(unknown)
      }

    // Erased, because a bound may name the type that it bounds.
    private def upperBound(symbol: Symbol): Option[Type] = symbol.info match {
      case TypeBounds(_, upper) if upper <:< typeOf[AnyRef] => Some(upper.erasure)
      case _ => None
    }

    /** The part of `A with B` that the JVM checks. The other may be a mere tag. */
    private def dominant(parents: List[Type]): Type = {
      val lowest = parents.filterNot(each => parents.exists(o => o <:< each && !(each <:< o)))
      lowest
        .find(each => each.typeSymbol.isClass && !each.typeSymbol.asClass.isTrait)
        .getOrElse(lowest.head)
    }
  }
}
