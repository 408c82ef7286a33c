package colstash.spark.internal.rdd

import org.scalatest.Assertions.assert

/** Compares records as `==` does not: by class too, and by the bits of numbers and arrays. */
object Exactly {

  def assertSame(actual: Seq[Any], expected: Seq[Any]): Unit = {
    assert(actual.length == expected.length)
    val differences =
      actual.map(describe).zip(expected.map(describe)).filter(two => two._1 != two._2)
    assert(differences.take(20).mkString("\n").isEmpty)
  }

  private def describe(value: Any): String = {
    def all(values: Iterable[Any]) = values.iterator.map(describe).toSeq
    val contents = value match {
      case null => Nil
      case double: Double => Seq(java.lang.Double.doubleToRawLongBits(double))
      case float: Float => Seq(java.lang.Float.floatToRawIntBits(float))
      case text: String => text.map(char => if (char < 127) s"$char" else s"U+${char.toInt}")
      case decimal: BigDecimal => Seq(decimal, decimal.mc)
      case array: Array[_] => all(array.toSeq)
      case hashed: Iterable[_] if hashed.getClass.getSimpleName.startsWith("Hash") =>
        all(hashed).sorted
      case values: Iterable[_] => all(values)
      case product: Product => all(product.productIterator.toList)
      case other => Seq(other)
    }
    contents.mkString(s"${Option(value).map(_.getClass.getName).orNull}(", " ", ")")
  }
}
