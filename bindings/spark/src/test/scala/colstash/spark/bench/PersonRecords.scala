package colstash.spark.bench

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

import colstash.spark._

/** Person rows as a cached RDD. Takes the number of rows. */
object PersonRecords extends Contest {
  private val Pool = Contest.offHeap("4g")
  private val Registered =
    Pool ++ Contest.Kryo ++ Map("spark.kryo.classesToRegister" -> classOf[Person].getName)

  override protected def contenders: Seq[(String, Map[String, String])] = Seq(
    "registered Kryo" -> Registered,
    "persistColumnar" -> Registered,
    "unchanged program" -> (Pool ++ Map("spark.serializer" -> classOf[Serializer].getName)))

  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val rows = arguments.headOption.fold(10000000)(_.toInt)
    def source = Person.source(spark.sparkContext, rows)
    var people: RDD[Person] = spark.sparkContext.emptyRDD
    def cacheAfresh(): Unit = {
      people.unpersist(blocking = true)
      people =
        if (name == "persistColumnar") source.persistColumnar(StorageLevel.OFF_HEAP)
        else source.persist(StorageLevel.OFF_HEAP)
    }

    time("first count", before = cacheAfresh())(people.count())
    reportBytes(spark)
    time("later count")(people.count())
    time("full scan")(people.mapPartitions(sumOfFields).reduce(_ + _))
  }

  private def sumOfFields(people: Iterator[Person]): Iterator[Long] = {
    var sum = 0L
    while (people.hasNext) {
      val person = people.next()
      sum += person.age.toLong + person.id.charAt(person.id.length - 1)
    }
    Iterator(sum)
  }
}
