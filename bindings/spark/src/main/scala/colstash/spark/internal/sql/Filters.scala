package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import colstash.spark.internal.jni.{Condition, Operand}

/**
 * The part of a query's filter that a scan can apply. Spark still applies all of it afterwards, so
 * a scan may keep too many rows, but never too few.
 *
 * @param find gives how a column is stored, or the field that some names lead to from it
 */
private[sql] final class Filters(find: (Attribute, Seq[String]) => Option[Filters.Stored])
    extends PredicateHelper {

  // Dropping rows would change what a later rand() gives to the others.
  def apply(predicates: Seq[Expression]): Seq[Condition] =
    predicates.takeWhile(_.deterministic).flatMap(translate(_, negated = false, depth = 0))

  /** Is true wherever the predicate is; or, if it is `negated`, false wherever that is. */
  private def translate(predicate: Expression, negated: Boolean, depth: Int): Option[Condition] = {
    def join(parts: Seq[Expression], needsAll: Boolean): Option[Seq[Condition]] = {
      val known = parts.toVector.flatMap(translate(_, negated, depth + 1))
      val isEnough = if (needsAll) known.length == parts.length else known.nonEmpty
      if (isEnough) Some(known) else None
    }
    predicate match {
      case _ if depth > Filters.MaxDepth => None
      case _: And => join(splitConjunctivePredicates(predicate), negated).map(Condition.AllOf)
      case _: Or => join(splitDisjunctivePredicates(predicate), !negated).map(Condition.AnyOf)
      case Not(child) => translate(child, !negated, depth + 1).map(Condition.Not)
      case Like(column, Literal(pattern: UTF8String, _), escape) =>
        LikePatterns(pattern.toString, escape, exact = negated)
          .flatMap(text => test(column, Condition.Like, Seq(UTF8String.fromString(text))))
      case _ => exactly(predicate)
    }
  }

  private def exactly(predicate: Expression): Option[Condition] = predicate match {
    case IsNull(column) => test(column, Condition.IsNull, Nil)
    case IsNotNull(column) => test(column, Condition.IsNotNull, Nil)
    case EqualTo(left, right) => compare(left, right, Condition.Equal, Condition.Equal)
    case EqualNullSafe(column, Literal(value, _)) => same(column, value)
    case EqualNullSafe(Literal(value, _), column) => same(column, value)
    case LessThan(left, right) => compare(left, right, Condition.Less, Condition.Greater)
    case GreaterThan(left, right) => compare(left, right, Condition.Greater, Condition.Less)
    case LessThanOrEqual(left, right) =>
      compare(left, right, Condition.LessEqual, Condition.GreaterEqual)
    case GreaterThanOrEqual(left, right) =>
      compare(left, right, Condition.GreaterEqual, Condition.LessEqual)
    case In(column, list) if list.forall(_.isInstanceOf[Literal]) =>
      test(column, Condition.In, list.map(_.eval()))
    case InSet(column, set) => test(column, Condition.In, set.toSeq)
    case StartsWith(column, Literal(text, _)) => test(column, Condition.StartsWith, Seq(text))
    case EndsWith(column, Literal(text, _)) => test(column, Condition.EndsWith, Seq(text))
    case Contains(column, Literal(text, _)) => test(column, Condition.Contains, Seq(text))
    case column => test(column, Condition.Equal, Seq(true))
  }

  private def compare(
      left: Expression,
      right: Expression,
      op: Condition.Op,
      flipped: Condition.Op) =
    (left, right) match {
      case (column, Literal(value, _)) => test(column, op, Seq(value))
      case (Literal(value, _), column) => test(column, flipped, Seq(value))
      case _ => None
    }

  /** `<=>`, which is never null. */
  private def same(column: Expression, value: Any): Option[Condition] =
    if (value == null) test(column, Condition.IsNull, Nil)
    else {
      for {
        present <- test(column, Condition.IsNotNull, Nil)
        equal <- test(column, Condition.Equal, Seq(value))
      } yield Condition.AllOf(Seq(present, equal))
    }

  private def test(column: Expression, op: Condition.Op, values: Seq[Any]): Option[Condition] =
    for {
      stored <- locate(column, Nil) if !(stored.hasCategories && Condition.Orderings(op))
      operands = values.toVector.flatMap(value => Filters.operand.lift((column.dataType, value)))
      if operands.length == values.length
    } yield Condition.Test(stored.name, op, operands)

  private def locate(expression: Expression, fields: List[String]): Option[Filters.Stored] =
    expression match {
      case column: Attribute if fields.isEmpty || !Types.isOpaque(column.dataType) =>
        find(column, fields)
      case field: GetStructField =>
        val names = field.childSchema.fieldNames
        val name = names(field.ordinal)
        val hasPath = !name.contains('.') && names.count(_ == name) == 1
        if (hasPath) locate(field.child, name :: fields) else None
      case _ => None
    }
}

private[sql] object Filters {

  /**
   * @param name that of a column, or the dotted path of a field
   * @param hasCategories the core compares ordered categories in their order, and Spark by value
   */
  final case class Stored(name: String, hasCategories: Boolean = false)

  /** Well within the core's limit. */
  private val MaxDepth = 64

  // StringType alone compares by bytes: a collated string is another type.
  private val operand: PartialFunction[(DataType, Any), Operand] = {
    case (_, null) => Operand.Null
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
