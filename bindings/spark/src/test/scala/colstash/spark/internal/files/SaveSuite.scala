package colstash.spark.internal.files

import java.io.IOException
import java.nio.file.Files
import java.util.concurrent.{FutureTask, Semaphore}
import java.util.concurrent.atomic.AtomicInteger

import scala.concurrent.duration._
import scala.util.{Random, Try}

import org.apache.spark.TaskContext

import colstash.spark._
import colstash.spark.internal.Using
import colstash.spark.internal.columns.{Field, Format, IntColumn, StructColumn}
import colstash.spark.internal.files.ObjectStore._
import colstash.spark.internal.jni.{BlockWriter, Manifest, SavedBlock}

final class SaveSuite extends SparkFixture {
  override protected def settings: Map[String, String] = Map(
    "spark.master" -> "local[2,2]",
    "spark.hadoop.fs.store.impl" -> classOf[ObjectStore].getName,
    "spark.hadoop.fs.store.impl.disable.cache" -> "true"
  )

  private def context = spark.sparkContext
  private def path(client: String) = s"store://$client/data"
  private def names: Set[String] = objects.keySet.map(_.stripPrefix("/data/")).toSet
  private def isStaged(name: String) = name.matches(raw"\.colstash-tmp-.{8}0000.{4}")

  private def watching[Result](watch: Step => Unit)(body: => Result): Result = {
    beforeStep = watch
    try body
    finally beforeStep = _ => ()
  }

  private def opened[Result](client: String)(use: OpenDirectory => Result): Result =
    Using.resource(Directory(context, path(client)).open())(use)

  /** Saves two blocks of so many rows. It runs no job, so that a test can afford thousands. */
  private def save(rows: Int, client: String = "other"): Unit =
    opened(client)(files => files.save(writeBlocks(files, rows)))

  private def append(rows: Int, client: String = "other"): Unit =
    opened(client)(files => files.add(onlyCreate = false)(writeBlocks(files, rows)))

  private def writeBlocks(files: OpenDirectory, rows: Int)(id: Int): Manifest = {
    val schema = Field.table(Seq(Field("n", Format.Int32)))
    val blocks = for (position <- 0L to 1L) yield {
      val columns = new StructColumn(schema)
      val filled = BlockWriter.filled(columns, 1 << 20) { writer =>
        for (row <- 0 until rows) {
          columns.children.head.asInstanceOf[IntColumn].append(row)
          columns.endRow()
          writer.endRow()
        }
      }
      val name = SavedBlock.name(id, position)
      Using.resource(filled.finish())(block => files.write(name)(SavedBlock.write(block, name, _)))
    }
    Manifest(schema, blocks.toVector)
  }

  /** What was given to the save and the appends whose dataset is there. It must be whole. */
  private def parts: Seq[Int] = opened("reader")(_.manifest()).toSeq.flatMap { manifest =>
    for (block <- manifest.blocks) {
      assert(objects.get(s"/data/${block.file}").map(_.bytes.length.toLong).contains(block.bytes))
    }
    manifest.blocks.map(_.rows.toInt).grouped(2).map { pair =>
      assert(pair == Seq(pair.head, pair.head))
      pair.head
    }
  }

  private def saved: Option[Int] = {
    val found = parts
    assert(found.length <= 1)
    found.headOption
  }

  /** Calls `check` with whether the save succeeded, for each step at which it can begin to fail. */
  private def failingAtEachStep(rows: Int, steps: Int, write: Int => Unit = save(_))(
      check: Boolean => Unit): Unit = {
    val before = objects.snapshot()
    var (first, reached) = (0, true)
    while (reached) withClue(s"failing from step $first: ") {
      objects.clear()
      objects ++= before
      val taken = new AtomicInteger
      val outcome = watching { _ =>
        val step = taken.getAndIncrement()
        if (step >= first && step - first < steps) throw new IOException("the store is gone")
      }(Try(write(rows)))
      outcome.failed.foreach(failure => assert(failure.isInstanceOf[IOException], failure))
      check(outcome.isSuccess)
      reached = taken.get > first
      first += 1
    }
  }

  private def assertNextSaveClearsUp(): Unit = {
    clock.addAndGet(2.hours.toMillis)
    save(9)
    assert(saved.contains(9) && names.size == 3, names)
  }

  private def storeTest(name: String)(body: => Unit): Unit = test(name) {
    objects.clear()
    body
    eventually(s"$instances file systems were not closed")(instances.get == 0)
  }

  storeTest("an interrupt while a save clears up reaches the caller") {
    save(1)
    val old = names.filter(_.startsWith("part-")).toSet
    intercept[InterruptedException] {
      watching(step => if (old.exists(step.file.endsWith)) throw new InterruptedException)(save(2))
    }
    assert(saved.contains(2))
  }

  storeTest("a crash or one failure, at any step, leaves the old dataset or the new one") {
    for (old <- Seq(None, Some(1)); steps <- Seq(1, Int.MaxValue)) {
      objects.clear()
      old.foreach(save(_))
      var found = Vector.empty[Option[Int]]
      failingAtEachStep(2, steps) { succeeded =>
        found :+= saved
        assert(saved.contains(2) || saved == old && !succeeded)
        assert(context.hasColumnar(path("reader")) == saved.nonEmpty)
        assertNextSaveClearsUp()
      }
      assert(found.distinct == Seq(old, Some(2)))
    }
  }

  storeTest("so does a crash of the save that follows a crash") {
    save(1)
    failingAtEachStep(2, Int.MaxValue) { _ =>
      val old = saved
      failingAtEachStep(3, Int.MaxValue) { succeeded =>
        assert(saved.contains(3) || saved == old && !succeeded)
      }
    }
  }

  storeTest("Spark reads, and Python replaces, what a crash at any step leaves") {
    save(1)
    val copies = scratchDirectory()
    var steps = 0
    failingAtEachStep(2, Int.MaxValue) { _ =>
      val copy = Files.createDirectory(copies.resolve(steps.toString))
      names.foreach(name => Files.write(copy.resolve(name), objects(s"/data/$name").bytes))
      steps += 1
      if (names.exists(isStaged)) {
        assert(spark.loadColumnar(path("reader")).collect().length == 2 * saved.get)
      }
    }
    Programs.python(
      """import colstash, os, sys
        |store = colstash.Store()
        |for step in range(int(sys.argv[2])):
        |    path = f"{sys.argv[1]}/{step}"
        |    store.persist("new", [{"n": 1}], replace=True).save(path)
        |    assert len(os.listdir(path)) == 2, os.listdir(path)""",
      copies,
      steps
    )
    assert(spark.loadColumnar(copies.resolve(s"${steps / 2}").toString).count() == 1)
  }

  /**
   * Runs the writers a few steps at a time, and crashes some. The files of one that has ended are
   * made old, so that the others need not wait to find it dead.
   */
  private def interleaved(random: Random, writers: Seq[String => Unit]): Seq[Try[Unit]] = {
    val count = writers.length
    val turns = Vector.fill(count)(new Semaphore(0))
    val paused = new Semaphore(0)
    val stepsLeft = Array.fill(count)(if (random.nextInt(3) == 0) random.nextInt(50) else 100000)
    val created = Array.fill(count)(Set.empty[String])
    val outcomes = Array.fill(count)(Option.empty[Try[Unit]])
    /* One that is waiting for another sleeps ever longer, so it gets no turn while others can go
     * on. */
    val waiting = Array.fill(count)(false)
    val lastAction = Array.fill(count)("")
    watching { step =>
      for (index <- Try(step.client.stripPrefix("saver").toInt)) {
        waiting(index) = step.action == "list" && lastAction(index) == "list" ||
          step.action == "create" && created(index)(s"/data/${step.file}")
        lastAction(index) = step.action
        paused.release()
        turns(index).acquire()
        stepsLeft(index) -= 1
        if (stepsLeft(index) < 0) throw new IOException("the driver is gone")
        if (step.action == "create") created(index) += s"/data/${step.file}"
      }
    } {
      for (index <- 0 until count) {
        val saving = new FutureTask[Unit](() => {
          outcomes(index) = Some(Try(writers(index)(s"saver$index")))
          for (name <- created(index); file <- objects.get(name)) {
            objects(name) = file.copy(time = file.time - 5.minutes.toMillis)
          }
          paused.release()
        })
        new Thread(saving).start()
      }
      paused.acquire(count)
      while (outcomes.contains(None)) {
        val running = (0 until count).filter(outcomes(_).isEmpty)
        val ready = if (running.forall(waiting)) running else running.filterNot(waiting)
        val index = ready(random.nextInt(ready.length))
        waiting(index) = false
        val steps = 0 to random.nextInt(1 << random.nextInt(6))
        for (_ <- steps if outcomes(index).isEmpty && !waiting(index)) {
          turns(index).release()
          paused.acquire()
          assert(parts.nonEmpty)
        }
      }
    }
    assert(outcomes.flatten.exists(_.isSuccess) || stepsLeft.exists(_ < 0), outcomes.toSeq)
    outcomes.toSeq.flatten
  }

  storeTest("of saves that run at once one wins whole, even if others crash") {
    for (round <- seed until seed + 400) withClue(s"seed $round: ") {
      val random = new Random(round)
      objects.clear()
      save(9)
      val outcomes =
        interleaved(random, (1 to 2 + random.nextInt(2)).map(rows => save(rows, _: String)))
      assert(!saved.contains(9) || outcomes.forall(_.isFailure))
      assertNextSaveClearsUp()
    }
  }

  storeTest("appends that run at once lose no rows, even if others crash") {
    for (round <- seed until seed + 40) withClue(s"seed $round: ") {
      objects.clear()
      save(9)
      val outcomes = interleaved(new Random(round), (1 to 3).map(rows => append(rows, _: String)))
      assert(outcomes.flatMap(_.failed.toOption).forall(_.getMessage == "the driver is gone"))
      val before = parts
      assert(before.head == 9 && before.distinct == before)
      assert((1 to 3).forall(rows => before.contains(rows) || outcomes(rows - 1).isFailure))
      append(8)
      assert(parts == before :+ 8)
      assertNextSaveClearsUp()
    }
  }

  storeTest("an append does not bring back what a save beside it has replaced") {
    for (round <- seed until seed + 40) withClue(s"seed $round: ") {
      objects.clear()
      save(9)
      val outcomes = interleaved(new Random(round), Seq(save(1, _), append(2, _), append(3, _)))
      assert(
        parts.distinct == parts && (parts.head == 1 || parts.head == 9 && outcomes.head.isFailure))
      assertNextSaveClearsUp()
    }
  }

  storeTest("a crash or one failure, at any step of an append, leaves all its rows or none") {
    for (old <- Seq(Nil, Seq(1)); steps <- Seq(1, Int.MaxValue)) {
      objects.clear()
      old.foreach(save(_))
      failingAtEachStep(2, steps, append(_)) { succeeded =>
        val found = parts
        assert(found == old :+ 2 || found == old && !succeeded)
        clock.addAndGet(25.hours.toMillis)
        append(3)
        assert(parts == found :+ 3 && names.size == 1 + 2 * parts.length, names)
      }
    }
  }

  storeTest("an append that stalls until it is taken for dead fails, and harms no other") {
    for (old <- Seq(Nil, Seq(1)); action <- Seq("create", "list", "rename")) {
      objects.clear()
      old.foreach(save(_))
      var (staging, stalled) = (false, false)
      val outcome = watching { step =>
        staging ||= step.client == "slow" && step.action == "create" && isStaged(step.file)
        if (staging && !stalled && step.action == action) {
          stalled = true
          clock.addAndGet(3.minutes.toMillis)
          append(3)
        }
      }(Try(append(2, "slow")))
      assert(stalled && outcome.isFailure && parts.filter(_ != 2) == old :+ 3, (old, action))
    }
  }

  storeTest("a save that a later one has overtaken says so, and leaves nothing") {
    val failure = watching { step =>
      if (step.client == "slow" && step.action == "create" && step.file.startsWith("part-00001")) {
        save(2)
      }
    }(failureOf(save(1, "slow")))
    assert(failure.contains("another save") && saved.contains(2) && names.size == 3)
  }

  storeTest("no attempt of a task touches a block file that another wrote") {
    val numbers = spark.range(0, 10, 1, 2)
    numbers.saveColumnar(path("first"))
    val finished = scala.collection.concurrent.TrieMap(names.toSeq.map((_, ())): _*)
    // Each first attempt writes its block and is lost. The driver then stops short of committing.
    val failure = watching { step =>
      for (task <- Option(TaskContext.get())) {
        assert(!finished.contains(step.file), step)
        if (step.action == "finish") {
          finished(step.file) = ()
          if (task.attemptNumber() == 0) throw new IOException("the executor is gone")
        }
      }
      if (isStaged(step.file)) throw new IOException("the driver is gone")
    }(failureOf(numbers.saveColumnar(path("second"))))
    assert(failure.contains("the driver is gone") && finished.size == 3 + 4)
    assert(spark.loadColumnar(path("reader")).collect().map(_.getLong(0)).toSeq == (0L until 10))
  }

  storeTest("what a killed attempt leaves is removed, and its retry is listed") {
    watching { step =>
      if (step.action == "finish" && Option(TaskContext.get()).exists(_.attemptNumber() == 0)) {
        throw new IOException("the executor is gone")
      }
    }(context.parallelize(0 until 10, 2).saveColumnar(path("retried")))
    assert(names.size == 3)
    assert(context.loadColumnar[Int](path("reader")).collect().toSeq == (0 until 10))
    assert(context.loadColumnar[Int](path("reader")).first() == 0)
  }

  storeTest("blocks that the driver cannot see are not committed") {
    save(1)
    val old = names
    val failure = watching { step =>
      if (step.action == "finish" && isStaged(step.file)) {
        objects --= (names -- old).filter(_.endsWith(".block")).map(name => s"/data/$name")
      }
    }(failureOf(save(2)))
    assert(failure.contains("must reach the same directory") && saved.contains(1) && names == old)
  }

  storeTest("a damaged manifest is an error, though a dead save left a staged one") {
    save(1)
    val manifest = objects("/data/manifest")
    objects("/data/.colstash-tmp-0123456700000000") = manifest
    objects("/data/manifest") = manifest.copy(bytes = manifest.bytes.updated(12, 1.toByte))
    assert(failureOf(saved).contains("data/manifest: "))
  }

  storeTest("the blocks of a program that holds the lock are left to it") {
    val theirs = Set(".colstash-lock", "part-00000-0123456789abcdef.block")
    theirs.foreach(name => objects(s"/data/$name") = Stored(Array(), 0))
    save(1)
    assert(saved.contains(1) && theirs.subsetOf(names) && names.size == 5)
    objects -= "/data/.colstash-lock"
    assertNextSaveClearsUp()
  }

  test("a file that a network file system keeps for a reader does not stop a save") {
    val directory = scratchDirectory()
    spark.range(1).saveColumnar(directory.toString)
    val kept = Seq(".nfs0001", ".fuse_hidden0000001a").map(directory.resolve)
    kept.foreach(Files.createFile(_))
    spark.range(2).saveColumnar(directory.toString)
    assert(spark.loadColumnar(directory.toString).count() == 2 && kept.forall(Files.exists(_)))
  }
}
