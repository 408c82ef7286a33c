package colstash.spark.internal.sql

import java.math.{BigDecimal, BigInteger}
import java.time._

import scala.util.Random

import org.apache.spark.sql.{Column, Row}
import org.apache.spark.sql.functions.{col, lit}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.CalendarInterval

import colstash.spark.Running

/** Schemas, rows and filters from a seed. Values repeat, and often lie at the edge of a type. */
final class RandomTables(seed: Long) {
  private val random = new Random(seed)

  def schema(): StructType =
    StructType((0 until 3 + random.nextInt(6)).map(at => StructField(s"c$at", dataType(depth = 2))))

  def rows(schema: StructType, count: Int): Seq[Row] = {
    val columns = schema.map { field =>
      val nulls = pick(0.0, 0.0, 0.1, 0.9)
      val pool = Vector.fill(pick(1, 5, 300, count + 1))(value(field.dataType))
      Vector.fill(count)(if (random.nextDouble() < nulls) null else pick(pool: _*))
    }
    (0 until count).map(row => Row.fromSeq(columns.map(_(row))))
  }

  def filter(schema: StructType, rows: Seq[Row]): Column = random.nextInt(5) match {
    case 0 => test(schema, rows) && test(schema, rows)
    case 1 => test(schema, rows) || test(schema, rows)
    case 2 => !test(schema, rows)
    case _ => test(schema, rows)
  }

  def columns(schema: StructType): Seq[Column] =
    Seq.fill(random.nextInt(4))(col(pick(schema.fieldNames.toSeq: _*)))

  private def pick[T](choices: T*): T = choices(random.nextInt(choices.length))

  private def test(schema: StructType, rows: Seq[Row]): Column = {
    val at = random.nextInt(schema.length)
    val column = col(schema(at).name)
    val dataType = schema(at).dataType
    def operand =
      lit(if (random.nextInt(4) == 0) value(dataType) else pick(rows: _*).get(at)).cast(dataType)
    dataType match {
      case _: ArrayType | _: MapType | _: StructType | NullType | CalendarIntervalType =>
        pick(column.isNull, column.isNotNull)
      case _: StringType if random.nextInt(4) == 0 => column.startsWith(pick("", "a", "id-1", "é"))
      case _ =>
        pick(
          column === operand,
          column =!= operand,
          column <=> operand,
          column < operand,
          operand < column,
          column <= operand,
          column >= operand,
          column === operand || column === operand,
          column.isin(Seq.fill(pick(2, 15))(operand): _*),
          column.isNull
        )
    }
  }

  private def dataType(depth: Int): DataType = random.nextInt(if (depth == 0) 1 else 9) match {
    case 1 => ArrayType(dataType(depth - 1))
    case 2 => MapType(pick(StringType, LongType), dataType(depth - 1))
    case 3 =>
      StructType((0 until random.nextInt(4)).map(at => StructField(s"f$at", dataType(depth - 1))))
    case _ =>
      val precision = 1 + random.nextInt(38)
      val decimal = DecimalType(precision, random.nextInt(precision + 1))
      pick(RandomTables.Leaves :+ decimal :+ decimal: _*)
  }

  private def integer(bits: Int): Long = {
    val most = Long.MaxValue >> (64 - bits)
    pick(most, -most - 1, 0L, random.nextInt(100).toLong, random.nextLong() >> (64 - bits))
  }

  private def double(): Double = pick(
    Double.NaN,
    Double.PositiveInfinity,
    Double.NegativeInfinity,
    -0.0,
    0.0,
    random.nextInt(10000) / 100.0,
    random.nextInt(10000) / -100.0,
    random.nextGaussian())

  private def text(): String = pick(
    "",
    "abc",
    "ABC",
    "é\u0000\uD83D\uDE00",
    s"id-${random.nextInt(2000)}",
    "a" * 40 + random.nextInt(3),
    random.nextString(random.nextInt(20)))

  private def orNull(dataType: DataType): Any =
    if (random.nextInt(5) == 0) null else value(dataType)

  private def value(dataType: DataType): Any = dataType match {
    case BooleanType => random.nextBoolean()
    case ByteType => integer(8).toByte
    case ShortType => integer(16).toShort
    case IntegerType => integer(32).toInt
    case LongType => integer(64)
    case FloatType => double().toFloat
    case DoubleType => double()
    case decimal: DecimalType =>
      val limit = BigInteger.TEN.pow(decimal.precision)
      val any = new BigInteger(130, random.self).mod(limit)
      val size = pick(limit.subtract(BigInteger.ONE), BigInteger.ZERO, any, any.shiftRight(70))
      new BigDecimal(pick(size, size.negate), decimal.scale)
    case _: StringType => text()
    case BinaryType => Array.fill(random.nextInt(4))(random.nextInt().toByte)
    case DateType => LocalDate.ofEpochDay(integer(20))
    case TimestampType => Instant.EPOCH.plusNanos(integer(52) * 1000)
    case TimestampNTZType => LocalDateTime.of(1970, 1, 1, 0, 0).plusNanos(integer(52) * 1000)
    case _: DayTimeIntervalType => Duration.ofNanos(integer(52) * 1000)
    case _: YearMonthIntervalType => Period.ofMonths(integer(24).toInt)
    case CalendarIntervalType =>
      new CalendarInterval(integer(32).toInt, random.nextInt(), integer(64))
    case ArrayType(element, _) => Seq.fill(random.nextInt(4))(orNull(element))
    case MapType(key, mapped, _) => Seq.fill(random.nextInt(4))(value(key) -> orNull(mapped)).toMap
    case StructType(fields) => Row.fromSeq(fields.toSeq.map(field => orNull(field.dataType)))
    case _ => null
  }
}

private object RandomTables {
  private val Leaves: Seq[DataType] = Seq(
    NullType,
    BooleanType,
    ByteType,
    ShortType,
    IntegerType,
    LongType,
    FloatType,
    DoubleType,
    StringType,
    BinaryType,
    DateType,
    TimestampType,
    TimestampNTZType,
    DayTimeIntervalType(),
    YearMonthIntervalType(),
    CalendarIntervalType
  ) ++ (if (Running.isSpark4) Seq(DataType.fromDDL("string collate UTF8_LCASE")) else Nil)
}
