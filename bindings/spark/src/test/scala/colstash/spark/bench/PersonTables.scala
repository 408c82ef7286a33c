package colstash.spark.bench

import org.apache.spark.sql.{Encoders, SparkSession}
import org.apache.spark.sql.functions.{length, sum}

/** Person rows as a cached DataFrame. Takes the number of rows. */
object PersonTables extends TableContest {
  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val rows = arguments.headOption.fold(10000000)(_.toInt)
    val source = Person.source(spark.sparkContext, rows)
    val people = spark.createDataset(source)(Encoders.product[Person])
    def cacheAfresh(): Unit = people.unpersist(blocking = true).cache(): Unit

    time("first count", rounds = 3, warmUps = 1, before = cacheAfresh())(people.count())
    reportBytes(spark)
    time("later count", warmUps = 5)(people.count())
    time("sum(age)", warmUps = 5)(people.agg(sum("age")).head())
    time("both columns")(people.agg(sum("age"), sum(length(people("id")))).head())
    time("as rows")(people.select("*").queryExecution.toRdd.map(_.getInt(1).toLong).reduce(_ + _))
  }
}
