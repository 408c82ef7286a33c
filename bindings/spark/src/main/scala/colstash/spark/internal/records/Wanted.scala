package colstash.spark.internal.records

import java.lang.reflect.Field

import colstash.spark.ColstashException
import colstash.spark.internal.records.Declared._

/** What a reader expects in one place. [[Binder]] follows it down beside the stored columns. */
private[colstash] sealed trait Wanted extends Serializable {
  def field(owner: Class[_], field: Field): Wanted
  def elements(owner: Class[_]): Wanted

  def canHold(runtimeClass: Class[_]): Boolean

  /** Throws unless the place can hold one of the classes that a shape stands for. */
  def check(classes: Seq[Class[_]], path: String): Unit

  /** The codec of a slot, made to refuse the nulls that would be read as zeros. */
  private[records] def withoutNulls(slot: Slot, codec: Codec, path: String): Codec

  /** A codec whose values are looked through once they are built. */
  private[records] def inspected(codec: Codec, path: String): Codec

  /** Throws for a class that Kryo must not build here. */
  def admission: Class[_] => Unit
}

private[colstash] object Wanted {

  /** For a job's own blocks, which hold what it gave them. */
  object AsWritten extends Wanted {
    def field(owner: Class[_], field: Field): Wanted = this
    def elements(owner: Class[_]): Wanted = this
    def canHold(runtimeClass: Class[_]): Boolean = true
    def check(classes: Seq[Class[_]], path: String): Unit = ()
    private[records] def withoutNulls(slot: Slot, codec: Codec, path: String): Codec = codec
    private[records] def inspected(codec: Codec, path: String): Codec = codec
    def admission: Class[_] => Unit = _ => ()
  }

  /** @param allowed classes that Kryo may build besides those that `records` can hold */
  def apply(records: Declared, allowed: Seq[Class[_]]): Wanted =
    new Typed(records, allowed, isRecord = true)

  private[records] def mismatch(declared: Declared, path: String, stored: Class[_]) = {
    val storedName = declared match {
      case Of(wanted, _) if wanted.isPrimitive => unboxed(stored).getName
      case _ => stored.getName
    }
    new ColstashException(
      s"cannot read $path: it was stored as $storedName, and is now declared ${nameOf(declared)}")
  }

  /** Makes the error for a null, if Scala may unbox it as zero. */
  private[records] def nullRefusal(
      declared: Declared,
      path: String,
      what: String): Option[() => ColstashException] = {
    def refusal(reason: String) =
      Some(() => new ColstashException(s"cannot read $path: it holds $what, $reason"))
    declared match {
      case Of(wanted, _) if wanted.isPrimitive =>
        refusal(s"which is not a valid $wanted. Load it as ${boxOf(wanted).getName}")
      case Erased =>
        refusal(
          "and its type, which may be a primitive, is not known where loadColumnar is called. " +
            "Name the type there, give the type parameter a TypeTag, or declare its class " +
            "outside any method")
      case _ => None
    }
  }

  private def unboxed(box: Class[_]): Class[_] =
    java.lang.invoke.MethodType.methodType(box).unwrap.returnType

  private def nameOf(declared: Declared): String = declared match {
    case Of(runtimeClass, _) => runtimeClass.getName
    case ArrayOf(component) => s"Array[${nameOf(component)}]"
    case _ => "Any"
  }

  private final class Typed(declared: Declared, allowed: Seq[Class[_]], isRecord: Boolean)
      extends Wanted {
    private def inner(part: Declared) = new Typed(part, allowed, isRecord = false)

    def field(owner: Class[_], field: Field): Wanted =
      inner(declared.fieldType(owner, field))

    def elements(owner: Class[_]): Wanted = inner(declared.elementType(owner))

    def canHold(runtimeClass: Class[_]): Boolean = declared.holds(runtimeClass)

    def check(classes: Seq[Class[_]], path: String): Unit =
      if (!classes.exists(declared.holds)) {
        throw if (!isRecord) mismatch(declared, path, classes.head)
        else
          new ColstashException(
            s"it holds records of ${classes.head.getName}, which is not the " +
              s"${nameOf(declared)} given to loadColumnar")
      }

    // The schema cannot tell whether there is a null: no values and only nulls look the same.
    private[records] def withoutNulls(slot: Slot, codec: Codec, path: String): Codec = {
      def mayBePrimitive = declared != Erased || slot.shapes.length <= 1 &&
        slot.shapes.forall(shape => ValueType.named.get(shape.name).exists(isBox))
      nullRefusal(declared, path, if (isRecord) "a null record" else "a null")
        .filter(_ => slot.nullable && mayBePrimitive)
        .fold(codec)(refusal =>
          new CheckedCodec(codec, value => if (value == null) throw refusal()))
    }

    private[records] def inspected(codec: Codec, path: String): Codec =
      new CheckedCodec(codec, new ValueCheck(declared, path).apply)

    def admission: Class[_] => Unit = new AdmittedClasses(declared, allowed).check

    private def isBox(valueType: ValueType): Boolean = unboxed(valueType.runtimeClass).isPrimitive
  }

  private final class CheckedCodec(values: Codec, check: AnyRef => Unit) extends Codec {
    def write(value: AnyRef): Boolean = values.write(value)

    def read(row: Int): AnyRef = {
      val value = values.read(row)
      check(value)
      value
    }
  }
}
