package colstash.spark.internal.records

import scala.collection.{immutable, mutable}

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Field

/**
 * The Scala that stored some records. Columns mean the same to each. Kryo's bytes for a class of
 * Scala's own library may not, so the other Scala reads only those that are known to.
 */
private[records] final case class SavedBy(scala: String) {
  import SavedBy._

  private val isOther = scala != ThisScala

  /** For the end of an error's subject. */
  def remark: String = if (isOther) s" (saved with Scala $scala)" else ""

  /** Throws if Kryo's bytes for this type, as `getTypeName` gives it, might be misread. */
  def checkKryo(typeName: String): Unit =
    if (isOther && typeName.startsWith("scala.") && !isPortable(typeName)) {
      throw new ColstashException(
        s"Scala $ThisScala cannot read a $typeName$remark. Load it on a Spark with Scala " +
          s"$scala, and save it again as a List, Vector, Set or Map")
    }

  /** Scala 2.12's `Seq` may hold a buffer, where that of 2.13 needs an immutable collection. */
  def adapted(shape: Shape, canHold: Class[_] => Boolean): Shape = shape match {
    case sequence: Shape.Sequence if isOther =>
      Buffers
        .find(buffer => buffer.getName == sequence.name && !canHold(buffer))
        .filter(_ => canHold(classOf[immutable.Seq[_]]))
        .fold(shape)(_ => sequence.copy(name = classOf[Vector[_]].getName))
    case _ => shape
  }
}

private[records] object SavedBy {
  private val Key = "colstash:jvm_scala"
  private val ThisScala = util.Properties.versionNumberString.split('.').take(2).mkString(".")

  private val Buffers =
    Seq[Class[_]](classOf[mutable.ArrayBuffer[_]], classOf[mutable.ListBuffer[_]])

  /** Written as their elements or their fields' values, by the same serializer in each Scala. */
  private val Portable = Seq(
    """scala\.(None\$|Some|Tuple\d+(\$mc\w+\$sp)?|util\.(Left|Right|Success|Failure))""",
    """scala\.(Enumeration\$Val|Symbol|math\.(BigDecimal|ScalaNumber)|runtime\.BoxedUnit)""",
    """scala\.collection\.immutable\.(Nil\$|\$colon\$colon|Vector|Hash(Map|Set)(\$.+)?)""",
    """scala\.collection\.immutable\.(Map\$(EmptyMap\$|Map\d)|Set\$(EmptySet\$|Set\d))""",
    """scala\.collection\.mutable\.(ArrayBuffer|ListBuffer|HashMap|HashSet)""",
    /* An array names its elements' classes unless its own is final, so each Scala must agree on
     * that. */
    """scala\.(Option|Tuple\d+|util\.Either|math\.BigDecimal)(\[\])+""",
    """scala\.collection\.(immutable\.)?(List|Seq|Set|Map)(\[\])+"""
  ).mkString("|").r.pattern

  val Here: SavedBy = SavedBy(ThisScala)

  def recorded(records: Field): Field = records.annotated(Key, ThisScala)

  /** The jars that did not record it all had Scala 2.13. */
  def of(records: Field): SavedBy = SavedBy(records.annotation(Key).getOrElse("2.13"))

  private def isPortable(typeName: String): Boolean =
    Portable.matcher(typeName).matches || OtherScala.alsoPortable(typeName)
}
