package colstash.spark.internal.jni

import java.math.BigInteger

/** Which rows a scan keeps, by SQL's logic. Numbers are those of c/scan.h. */
private[colstash] sealed trait Condition extends Serializable {

  /** Itself, and then any conditions that it joins. */
  private[jni] def toNative: Seq[Native.Condition]
}

private[colstash] object Condition {

  /** Of a column, or of a field by its dotted path. */
  final case class Test(column: String, op: Op, operands: Seq[Operand]) extends Condition {
    private[jni] def toNative: Seq[Native.Condition] = {
      val values = operands.map(_.toNative).toArray
      Seq(new Native.Condition(Schemas.nameBytes(column), op.code, values, 0))
    }
  }

  sealed abstract class Join(code: Int, members: Seq[Condition]) extends Condition {
    private[jni] def toNative: Seq[Native.Condition] =
      new Native.Condition(null, code, null, members.length) +: members.flatMap(_.toNative)
  }
  final case class AllOf(conditions: Seq[Condition]) extends Join(15, conditions)
  final case class AnyOf(conditions: Seq[Condition]) extends Join(16, conditions)
  final case class Not(condition: Condition) extends Join(17, Seq(condition))

  sealed abstract class Op(private[jni] val code: Int) extends Serializable
  case object Equal extends Op(0)
  case object Less extends Op(2)
  case object LessEqual extends Op(3)
  case object Greater extends Op(4)
  case object GreaterEqual extends Op(5)
  case object In extends Op(6)
  case object IsNull extends Op(7)
  case object IsNotNull extends Op(8)
  case object StartsWith extends Op(9)
  case object EndsWith extends Op(12)
  case object Contains extends Op(13)
  case object Like extends Op(14)

  val Orderings: Set[Op] = Set(Less, LessEqual, Greater, GreaterEqual)
}

private[colstash] final case class Operand private (
    kind: Int,
    low: Long,
    high: Long = 0,
    unit: Int = 0,
    bytes: Option[Seq[Byte]] = None) {

  private[jni] def toNative: Native.Value =
    new Native.Value(kind, low, high, unit, bytes.map(_.toArray).orNull)
}

private[colstash] object Operand {
  private val Microsecond = 2

  val Null: Operand = new Operand(0, 0)

  def boolean(value: Boolean): Operand = new Operand(1, if (value) 1 else 0)
  def integer(value: Long): Operand = new Operand(2, value)
  def float(value: Double): Operand = new Operand(4, java.lang.Double.doubleToRawLongBits(value))
  def decimal(unscaled: BigInteger, scale: Int): Operand =
    new Operand(5, unscaled.longValue, unscaled.shiftRight(64).longValueExact, scale)
  def bytes(value: Array[Byte]): Operand = new Operand(6, 0, bytes = Some(value.toSeq))
  def date(days: Int): Operand = new Operand(7, days * 86400L)
  def timestamp(microseconds: Long): Operand = new Operand(7, microseconds, unit = Microsecond)
  def duration(microseconds: Long): Operand = new Operand(9, microseconds, unit = Microsecond)
}
