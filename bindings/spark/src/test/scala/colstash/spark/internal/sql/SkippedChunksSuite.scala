package colstash.spark.internal.sql

import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit.MINUTES

import org.apache.spark.scheduler.{SparkListener, SparkListenerStageCompleted}
import org.apache.spark.sql.DataFrame

import colstash.spark._
import colstash.spark.internal.sql.Frames._

final class SkippedChunksSuite extends SparkFixture {

  /** The count that the page of the query's only stage would show. */
  private def skippedBy(query: DataFrame, rows: Int): Long = {
    val job = query.rdd
    val counts = new LinkedBlockingQueue[Option[Any]]
    val listener = new SparkListener {
      override def onStageCompleted(event: SparkListenerStageCompleted): Unit =
        if (event.stageInfo.rddInfos.exists(_.id == job.id)) {
          val shown = event.stageInfo.accumulables.values
          counts.put(shown.find(_.name.contains("colstash chunks skipped")).flatMap(_.value))
        }
    }
    spark.sparkContext.addSparkListener(listener)
    try {
      assert(job.count() == rows)
      counts.poll(1, MINUTES).fold(0L)(_.asInstanceOf[Long])
    } finally spark.sparkContext.removeSparkListener(listener)
  }

  test("a filter skips the chunks that their bounds rule out, and the stage counts them") {
    def check(table: DataFrame): Unit = {
      assert(skippedBy(table.where("id = 1234"), rows = 1) == 3)
      assert(skippedBy(table.where("id >= 1999"), rows = 2001) == 1)
      assert(skippedBy(table.where("id % 1000 = 0"), rows = 4) == 0)
      assert(skippedBy(table.where("id < 10 OR id > 3989"), rows = 20) == 2)
      assert(skippedBy(table.where("id < 10 AND id % 2 = 0 OR s.id = 3000"), rows = 6) == 2)
      assert(skippedBy(table.where("s.part NOT IN ('p0', 'p1', 'p3')"), rows = 1000) == 3)
      assert(skippedBy(table.where("s.part LIKE '%2' OR s.part LIKE '%3%'"), rows = 2000) == 2)
      assert(skippedBy(table.where("s.part NOT LIKE '%p%1%'"), rows = 3000) == 1)
    }
    val table = spark
      .range(0, 4000, 1, 4) // a chunk in each partition
      .selectExpr("id", "named_struct('id', id, 'part', concat('p', id DIV 1000)) AS s")
    val directory = scratchDirectory().toString
    table.saveColumnar(directory)
    check(spark.loadColumnar(directory))
    table.cache()
    for (path <- ReadPaths) withClue(s"$path: ")(withConf(table, path)(check(table)))
  }
}
