package colstash.spark.bench

import java.util.SplittableRandom

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD

final case class Person(id: String, age: Int)

object Person {

  /** One partition of numbered ids and random ages, the same each time. */
  def source(context: SparkContext, rows: Int): RDD[Person] =
    context.parallelize(0 until rows, 1).mapPartitions { numbers =>
      val random = new SplittableRandom(1)
      numbers.map(number => Person("id-" + number, random.nextInt()))
    }
}
