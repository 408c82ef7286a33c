package colstash.spark.internal.jobs

import java.nio.file.{Files, Paths}
import java.nio.file.attribute.FileTime
import java.util.UUID
import java.util.concurrent.{CompletableFuture, ConcurrentLinkedQueue}
import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.scheduler.{SparkListener, SparkListenerJobStart}
import org.apache.spark.sql.Row
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types.MetadataBuilder
import org.apache.spark.storage.{RDDBlockId, StorageLevel}

import colstash.spark._

final class JobSuite extends JobFixture {
  import JobSuite._

  private def refusal(body: => Any): String = intercept[ColstashException](body).getMessage

  test("a stage is computed once, and used while it is saved; the next run loads it as it was") {
    val note = new MetadataBuilder().putString("unit", "m").build()
    val counted = udf { (id: Long) => calls.incrementAndGet(); id }
    def source =
      noise.select(counted(col("id")).as("id", note), array(lit(1)).as("ID "), col("noise"))
    calls.set(0)
    val gate = GatedFiles.hold(root, "first")
    val crash = new IllegalStateException
    var seen = Seq.empty[Row]
    val thrown = intercept[IllegalStateException](succeed { job =>
      val first = job.stage("first")(source)
      assert(first.storageLevel == StorageLevel.MEMORY_AND_DISK && first.schema == source.schema)
      seen = rowsOf(job.stage("second")(first.where("id < 99")))
      assert(!files.contains("first.stage/manifest"))
      assert(job.whyComputed("first").contains("it had no checkpoint"))
      assert(job.stage("first")(neverCalled) eq first)
      Files.delete(gate)
      throw crash
    })
    assert((thrown eq crash) && calls.get == 10)
    assert(rowsOf(spark.loadColumnar(s"$root/job/first.stage")) == seen)

    val loaded = succeed { job =>
      val stages = Seq(job.stage("first")(neverCalled), job.stage("second")(neverCalled))
      assert(job.whyComputed("first").isEmpty)
      stages
    }
    assert(!Files.exists(root.resolve("job")))
    assert(loaded.head.schema == source.schema && loaded.head.rdd.getNumPartitions == 2)
    loseCache()
    assert(rowsOf(loaded.head) == seen && rowsOf(loaded.last.unpersist()) == seen)
    assert(calls.get == 10)
  }

  test("a stage is stale after a change to its version, the files it scans or the rows before it") {
    val input = s"$root/*.txt"
    def reasons(version: String, count: Long) = run { job =>
      job.stage("a", version)(numbers(count))
      job.stage("b")(spark.read.text(input))
      Seq("a", "b").map(job.whyComputed(_).getOrElse("loaded"))
    }
    Files.writeString(root.resolve("1.txt"), "one")
    reasons("1", 10)
    assert(reasons("2", 10) == Seq("its version has changed", "loaded"))
    assert(reasons("3", 11) == Seq("its version has changed", "stage 'a' has changed"))
    Files.writeString(root.resolve("2.txt"), "two")
    assert(reasons("3", 11) == Seq("loaded", s"file:$input has changed"))
    run { job =>
      assert(job.stage("b")(numbers(0)).isEmpty)
      assert(job.whyComputed("b").contains("stage 'a' no longer comes before it"))
    }
    run(job => assert(job.stage("b")(neverCalled).isEmpty))
  }

  test("a stage is stale if its files changed after they were listed, or came through an RDD") {
    val session = spark
    import session.implicits._
    val (texts, saved) = (Files.createDirectory(root.resolve("texts")), s"$root/saved")
    def add(count: Long): Unit = {
      Files.writeString(texts.resolve(s"$count.txt"), "line")
      numbers(count).saveColumnar(saved)
    }
    def counts(meanwhile: => Unit) = run { job =>
      val frames = Seq(spark.read.text(s"$texts"), spark.read.text(s"$texts/*.txt"))
      meanwhile
      frames.zipWithIndex.map { case (frame, at) => job.stage(s"listed $at")(frame).count() }
    }
    add(1)
    assert(counts(add(2)) == Seq(1, 1))
    assert(counts(()) == Seq(2, 2))
    run { job =>
      assert(job.stage("listed 0")(neverCalled).count() == 2)
      assert(job.stage("listed 1")(neverCalled).count() == 2)
    }
    def lineCount = run(_.stage("alone")(spark.sparkContext.textFile(s"$texts").toDF()).count())
    assert(lineCount == 2)
    add(3)
    assert(lineCount == 3)

    val early = spark.loadColumnar(saved)
    numbers(1).write.format("colstash").mode("append").save(saved)
    assert(run(_.stage("loaded")(early).count()) == 3)
    assert(run(_.stage("loaded")(spark.loadColumnar(saved)).count()) == 4)
  }

  test("a table's partition counts even if it is outside the table's directory") {
    numbers(1).write.parquet(s"$root/outside")
    spark.sql(
      s"create table t (id long, p int) using parquet partitioned by (p) location '$root/t'")
    spark.sql(s"alter table t add partition (p = 1) location '$root/outside'")
    assert(run(_.stage("a")(spark.table("t")).count()) == 1)
    assert(run(_.stage("a")(neverCalled).count()) == 1)
    numbers(1).write.mode("append").parquet(s"$root/outside")
    spark.catalog.refreshTable("t")
    assert(run(_.stage("a")(spark.table("t")).count()) == 2)
    spark.sql("drop table t")
  }

  test("inputs take the place of earlier stages, except those that the plan reads") {
    def reason(version: String) = run { job =>
      val before = job.stage("before", version)(noise)
      job.stage("free", inputs = Seq(s"$root/*.txt", numbers()))(numbers())
      job.stage("bound", inputs = Nil)(before)
      Seq("free", "bound").map(job.whyComputed(_).getOrElse("loaded"))
    }
    run(job =>
      assert(refusal(job.stage("x", inputs = Seq("/no/such"))(noise)).contains("not exist")))
    Files.writeString(root.resolve("1.txt"), "")
    reason("1")
    assert(reason("2") == Seq("loaded", "stage 'before' has changed"))
    Files.writeString(root.resolve("2.txt"), "")
    assert(reason("2") == Seq(s"file:$root/*.txt has changed", "loaded"))
  }

  test("a damaged checkpoint is made again, and so is what came from its rows") {
    def reasons() = run { job =>
      val first = job.stage("first")(noise)
      assert(rowsOf(job.stage("second")(first)) == rowsOf(first))
      Seq("first", "second").flatMap(job.whyComputed)
    }
    def alter(name: String): Unit = {
      val file = root.resolve("job").resolve(files.find(_.startsWith(name)).get)
      val bytes = Files.readAllBytes(file)
      bytes(40) = (bytes(40) ^ 1).toByte
      Files.write(file, bytes): Unit
    }
    reasons()
    alter("first.stage/part")
    assert(reasons() == Seq("its checkpoint was damaged", "stage 'first' has changed"))
    alter("second.stage/manifest")
    assert(reasons() == Seq("its checkpoint was damaged"))
  }

  test("a stage that could not be saved says so, and gives its own rows or none") {
    Seq("steady", "noisy").foreach(GatedFiles.fail(root, _))
    val job = Job.open(spark, s"gated://$root", "job")
    job.stage("saved")(numbers())
    val steady = job.stage("steady") {
      val columns = Seq(
        "if(id < 3, null, cast(id as decimal(38, 2))) as wide",
        "array(null, named_struct('text', repeat('x', int(id)), 'real', id / 3)) as nested",
        "map(id, date'2020-01-01') as days"
      )
      numbers().repartition(2, col("id")).selectExpr(columns: _*)
    }
    val noisy = job.stage("noisy")(noise)
    val before = rowsOf(steady).toSet
    val failure = refusal(job.awaitSaves())
    assert(failure.contains("stage 'steady' could not be saved") && failure.contains("on fire"))
    assert(refusal(job.succeed()).contains("stage 'noisy' could not be saved"))
    job.close()
    assert(files.filter(_.endsWith("manifest")) == Seq("saved.stage/manifest"))
    loseCache()
    assert(rowsOf(steady).toSet == before)
    assert(failureOf(noisy.collect()).contains("was lost before it was saved"))
    assert(failureOf(noisy.unpersist().head()).contains("was lost before it was saved"))
  }

  test("a stage that loses a partition while it is computed starts over") {
    val first = spark.sparkContext.emptyRDD[Int].id
    calls.set(0)
    val losing = udf { (id: Long) =>
      if (id == 1 && calls.getAndIncrement() == 0) {
        val manager = SparkEnv.get.blockManager
        def finished = manager.master.getMatchingBlockIds(_.isRDD, false).collect {
          case block @ RDDBlockId(rdd, 0) if rdd > first => block
        }
        while (finished.isEmpty) Thread.sleep(10)
        finished.foreach(manager.removeBlock(_))
      }
      UUID.randomUUID().toString
    }
    val seen = run(job => rowsOf(job.stage("a")(numbers(2).select(losing(col("id"))))))
    assert(calls.get == 2)
    assert(run(job => rowsOf(job.stage("a")(neverCalled))) == seen)
  }

  test("a task that was sent before a stage was saved reads a lost partition from its files") {
    val gate = GatedFiles.hold(root, "a").toString
    val manifest = root.resolve("job/a.stage/manifest").toString
    val losing = udf { (id: Long) =>
      if (id == 0) {
        Files.delete(Paths.get(gate))
        while (!Files.exists(Paths.get(manifest))) Thread.sleep(10)
        val manager = SparkEnv.get.blockManager
        val second = manager.master.getMatchingBlockIds(_.name.matches("rdd_\\d+_1"), false)
        second.foreach(manager.removeBlock(_))
        calls.set(second.length)
      }
      true
    }
    run { job =>
      val stage = job.stage("a")(noise)
      val before = rowsOf(stage)
      assert(rowsOf(stage.coalesce(1).where(losing.asNondeterministic()(col("id")))) == before)
      assert(calls.get == 1)
    }
  }

  test("threads share one computation, and a stage that is loaded skips those within it") {
    calls.set(0)
    def outer(job: Job) = job.stage("outer") {
      calls.incrementAndGet()
      job.stage("inner")(spark.emptyDataFrame)
    }
    run { job =>
      val other = CompletableFuture.supplyAsync(() => outer(job))
      assert(outer(job) eq other.get())
    }
    assert(succeed(outer).isEmpty && calls.get == 1 && files.isEmpty)
  }

  test("no name leads out of the directory, and only the job's own files are removed") {
    val elsewhere = Files.createDirectory(root.resolve("elsewhere"))
    val bait = Files.createFile(elsewhere.resolve("part-00000-0000000000000000.block"))
    spark.job(root.toString, "../A:b") { job =>
      val directory = root.resolve("%2e%2e%2f%41%3ab")
      assert(job.directory == s"file:$directory")
      job.stage("../é")(numbers())
      job.awaitSaves()
      Files.createFile(directory.resolve("%2e%2e%2f%c3%a9.stage/notes"))
      Files.createSymbolicLink(directory.resolve("link.stage"), elsewhere)
      assert(refusal(job.stage("link")(numbers())).contains("symbolic link"))
      assert(refusal(job.stage("")(numbers())) == "the name of a stage is empty")
      assert(refusal(job.stage(0xd800.toChar.toString)(numbers())).contains("not valid Unicode"))
      assert(refusal(job.stage("b")(numbers().select("id", "id"))).contains("several columns"))
      assert(refusal(job.stage("b")(job.stage("b")(numbers()))).contains("by its own function"))
      assert(refusal(job.stage("b") { job.close(); numbers() }).contains("its own job"))
    }
    assert(Files.exists(bait))
    assert(
      GatedFiles.under(root).filterNot(_.endsWith(".block")).map(_.takeRight(6)) == Seq("/notes"))
    assert(refusal(Job.open(spark, root.toString, "")) == "the id of a job is empty")
  }

  test("a job has one run at a time, and one that was taken for dead touches nothing") {
    val session = spark.newSession()
    session.conf.set("spark.colstash.job.timeout", "3s")
    val first = Job.open(session, s"gated://$root", "job")
    first.stage("a")(numbers())
    first.awaitSaves()
    assert(refusal(run(_ => ())).contains("the job 'job' is already running"))

    def claims = files.filter(_.startsWith(".colstash-run-")).map(root.resolve("job").resolve)
    eventually("it lost its claim") {
      claims.foreach(Files.deleteIfExists)
      Thread.sleep(400)
      claims.isEmpty
    }
    assert(refusal(first.succeed()).contains("has lost"))
    assert(refusal(first.stage("a")(numbers())) == "the job 'job' has ended")

    val old = Files.createFile(root.resolve("job/.colstash-run-600000-0123456789abcdef"))
    Files.setLastModifiedTime(old, FileTime.fromMillis(System.currentTimeMillis() - 700000))
    succeed(_.stage("a")(neverCalled))
    assert(files.isEmpty)
  }

  test("the caller's properties reach its stages and stay as they were, and an interrupt cancels") {
    val context = spark.sparkContext
    val groups = new ConcurrentLinkedQueue[String]
    context.addSparkListener(new SparkListener {
      override def onJobStart(start: SparkListenerJobStart): Unit = groups.add(
        Seq("spark.jobGroup.id", "spark.scheduler.pool")
          .map(start.properties.getProperty)
          .mkString): Unit
    })
    val endless = udf { (id: Long) =>
      calls.incrementAndGet()
      while (!TaskContext.get().isInterrupted()) Thread.sleep(10)
      id
    }
    calls.set(0)
    GatedFiles.hold(root, "held")
    val outcome = new CompletableFuture[(Throwable, Seq[String])]
    val caller = new Thread(() => {
      context.setJobGroup("mine", "my work")
      context.setLocalProperty("spark.scheduler.pool", "pool")
      val failure = intercept[InterruptedException](run { job =>
        job.stage("held")(numbers())
        job.stage("endless")(numbers().select(endless(col("id"))))
      })
      val keys = Seq("spark.jobGroup.id", "spark.job.description", "spark.job.tags")
      outcome.complete(failure -> keys.map(context.getLocalProperty)): Unit
    })
    caller.start()
    eventually("the stage began")(calls.get > 0)
    // The first cancels the stage, and the second the save that closing waits for.
    eventually("the caller stopped") { caller.interrupt(); caller.join(300); !caller.isAlive }
    assert(outcome.getNow(null)._2 == Seq("mine", "my work", null))
    eventually("Spark is idle")(context.statusTracker.getActiveJobIds().isEmpty)
    assert(groups.toArray.toSet == Set("minepool"))
    assert(!files.exists(name => name.endsWith("manifest") || name.startsWith(".colstash-run")))
  }

  test("Java resumes a job")(new JavaJobCaller(spark, root.toString).resumes())

  test("a stage that is replaced, or too large to copy, keeps its files until Spark stops") {
    val (replaced, large, expected) = succeed { job =>
      val replaced = job.stage("a", "1")(noise)
      val expected = rowsOf(replaced)
      val large = job.stage("a", "2")(numbers(2200000).select(xxhash64(col("id")).as("v")))
      (replaced, large, expected)
    }
    assert(files.nonEmpty && !files.exists(_.endsWith("manifest")))
    val sum = rowsOf(large.agg(bit_xor(col("v"))))
    succeed(job => assert(job.stage("a", "2")(numbers(3)).count() == 3))
    loseCache()
    assert(rowsOf(replaced) == expected && rowsOf(large.agg(bit_xor(col("v")))) == sum)
    withSettings("spark.app.name" -> "next") {
      assert(!spark.sparkContext.isStopped && !Files.exists(root.resolve("job")))
    }
  }
}

private object JobSuite {
  val calls = new AtomicInteger
}
