package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import colstash.spark.internal.jni.{Condition, Operand}

/**
 * The part of a query's filter that a scan can apply. Spark still applies all of it afterwards, so
 * leaving a test out is always safe, and one is put in only if it means exactly what Spark's does.
 */
private[sql] final class Filters(storedName: Attribute => Option[String]) {

  // Dropping rows would change what a later rand() gives to the others.
  def apply(predicates: Seq[Expression]): Seq[Condition] =
    predicates.takeWhile(_.deterministic).flatMap(conditions)

  private def conditions(predicate: Expression): Seq[Condition] = predicate match {
    case And(left, right) => conditions(left) ++ conditions(right)
    case Or(left, right) => either(conditions(left), conditions(right))
    case IsNull(column: Attribute) => test(column, Condition.IsNull)
    case IsNotNull(column: Attribute) => test(column, Condition.IsNotNull)
    case column: Attribute => test(column, Condition.Equal, true)
    case Not(column: Attribute) => test(column, Condition.Equal, false)
    case Not(EqualTo(left, right)) => compare(left, right, Condition.NotEqual, Condition.NotEqual)
    case Equality(left, right) => compare(left, right, Condition.Equal, Condition.Equal)
    case LessThan(left, right) => compare(left, right, Condition.Less, Condition.Greater)
    case GreaterThan(left, right) => compare(left, right, Condition.Greater, Condition.Less)
    case LessThanOrEqual(left, right) =>
      compare(left, right, Condition.LessEqual, Condition.GreaterEqual)
    case GreaterThanOrEqual(left, right) =>
      compare(left, right, Condition.GreaterEqual, Condition.LessEqual)
    case In(column: Attribute, list) if list.forall(_.isInstanceOf[Literal]) =>
      oneOf(column, list.map(_.eval()))
    case InSet(column: Attribute, set) => oneOf(column, set.toSeq)
    case StartsWith(column: Attribute, Literal(prefix, _)) =>
      test(column, Condition.StartsWith, prefix)
    case _ => Nil
  }

  private def compare(
      left: Expression,
      right: Expression,
      op: Condition.Op,
      flipped: Condition.Op) =
    (left, right) match {
      case (column: Attribute, Literal(value, _)) => test(column, op, value)
      case (Literal(value, _), column: Attribute) => test(column, flipped, value)
      case _ => Nil
    }

  /** Where both sides list the values of a column, it has one of the values of either. */
  private def either(left: Seq[Condition], right: Seq[Condition]): Seq[Condition] = {
    def listings(side: Seq[Condition]) =
      side
        .filter(test => test.op == Condition.Equal || test.op == Condition.In)
        .distinctBy(_.column)
    for {
      first <- listings(left)
      second <- listings(right) if first.column == second.column
    } yield Condition(first.column, Condition.In, first.operands ++ second.operands)
  }

  private def oneOf(column: Attribute, values: Seq[Any]): Seq[Condition] =
    values.filter(_ != null) match {
      case Seq() => Nil
      case present => test(column, Condition.In, present: _*)
    }

  private def test(column: Attribute, op: Condition.Op, values: Any*): Seq[Condition] = {
    val operands = values.flatMap(value => Filters.operand.lift((column.dataType, value)))
    if (operands.length < values.length) Nil
    else storedName(column).map(Condition(_, op, operands)).toSeq
  }
}

private object Filters {

  // StringType alone compares by bytes: a collated string is another type.
  private val operand: PartialFunction[(DataType, Any), Operand] = {
    case (BooleanType, value: Boolean) => Operand.boolean(value)
    case (ByteType | ShortType | IntegerType | LongType, value: Number) =>
      Operand.integer(value.longValue)
    case (FloatType | DoubleType, value: Number) => Operand.float(value.doubleValue)
    case (_: DecimalType, value: Decimal) =>
      Operand.decimal(value.toJavaBigDecimal.unscaledValue, value.toJavaBigDecimal.scale)
    case (StringType, value: UTF8String) => Operand.bytes(value.getBytes)
    case (BinaryType, value: Array[Byte]) => Operand.bytes(value)
    case (DateType, days: Int) => Operand.date(days)
    case (TimestampType | TimestampNTZType, microseconds: Long) => Operand.timestamp(microseconds)
    case (_: DayTimeIntervalType, microseconds: Long) => Operand.duration(microseconds)
  }
}
