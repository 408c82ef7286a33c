package colstash.spark.internal.jobs

import java.io.{InterruptedIOException, IOException}

import scala.util.control.NonFatal

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.{QueryExecution, SQLExecution}
import org.apache.spark.sql.types.StructType
import org.apache.spark.storage.StorageLevel
import org.slf4j.LoggerFactory

import colstash.spark.ColstashException
import colstash.spark.internal.Failures
import colstash.spark.internal.files.SavedDataset
import colstash.spark.internal.jni.{HostedStage, StageInput}
import colstash.spark.internal.sql.SavedRows

/**
 * One request for a stage: find(), then compute() if that found nothing, and close() in any case.
 *
 * @param asker the request whose function this one is made from
 */
private[colstash] final class StageCall private[jobs] (
    run: JobRun,
    val name: String,
    val asker: Option[StageCall])
    extends AutoCloseable {
  import StageCall._

  private lazy val directory = run.files.stage(name)
  @volatile private var step = Option.empty[Step[_]]
  @volatile private var history: HostedStage = _
  @volatile private var namesInputs = false

  /**
   * Gives the stage, or null if it must be computed.
   *
   * @param code a digest of each part of its function
   * @param inputs paths and Datasets, if it names any
   */
  def find(version: String, code: Map[String, String], inputs: Option[Seq[Any]]): Step[DataFrame] =
    start(s"load stage '$name'") {
      JobRun.checkText(name, "the name of a stage")
      JobRun.checkText(version, "the version of a stage")
      run.board.takeTurn(this)
      namesInputs = inputs.nonEmpty
      history = run.history.stage(name, version, code, inputs.map(_.map(input)), asker.map(_.name))
      val stage = run.board.returned(name).filter(_ => history.reuse(run.files.digest))
      stage.orElse(load()).map(_.frame).orNull
    }

  /** Gives the stage once it is cached, and begins to save it. */
  def compute(result: Dataset[_]): Step[DataFrame] = start(s"compute stage '$name'") {
    run.board.checkRunning()
    if (result == null) {
      throw Failures.invalid(s"the function of stage '$name' returned no DataFrame")
    }
    val frame = result.toDF()
    val table = new SavedRows(frame.schema)
    val read = readBy(frame)
    val (stage, checked) = cache(frame, Attempts)
    val record = new StageRecord(stage.schema, stage.rows, history.finish(read, stage.rows))
    Readers.uncache(directory)
    run.board.addResult(stage)
    run.board.addSave(
      name,
      new Step(run.context, s"save stage '$name'")({
        save(stage, table, record)
        checked.unpersist(): Unit
      }))
    stage.frame
  }

  def cancel(): Unit = step.foreach(_.cancel())

  def close(): Unit = {
    cancel()
    Option(history).foreach(_.close())
    run.board.endTurn(this)
  }

  private def start(title: String)(work: => DataFrame): Step[DataFrame] = {
    val started = new Step(run.context, title)(work)
    step = Some(started)
    started
  }

  private def input(named: Any): StageInput = named match {
    case path: String if path.nonEmpty =>
      val found = file(path)
      if (found.digest == 0) {
        throw Failures(Failures.NotFound, s"the input $path of stage '$name' does not exist")
      }
      found
    case rows: Dataset[_] =>
      val frame = rows.toDF()
      PlanSources.stages(frame).find(_.frame eq rows).map(asInput).getOrElse {
        val digest = executing(frame)(plan => RowDigest.ofAll(plan.toRdd, frame.schema))
        StageInput(frame.schema.simpleString, isFile = false, digest)
      }
    case other =>
      throw Failures.invalid(s"an input of stage '$name' is neither a path nor a Dataset: '$other'")
  }

  private def file(path: String) =
    StageInput(run.files.qualified(path), isFile = true, run.files.digest(path))

  private def readBy(frame: DataFrame): Seq[StageInput] =
    PlanSources.stages(frame).filter(_.run eq run.token).map(asInput) ++
      (if (namesInputs) Nil else scanned(PlanSources.files(frame)))

  /** Files that changed after they were listed get a digest that the next run will not find. */
  private def scanned(sources: Seq[FileSource]): Seq[StageInput] = {
    val inputs = sources.flatMap(_.paths).distinct.map(path => path -> file(path))
    val outdated = sources.filterNot(_.isCurrent()).flatMap(_.paths).toSet
    inputs.map { case (path, input) =>
      if (outdated(path)) input.copy(digest = ~input.digest) else input
    }
  }

  private def load(): Option[StageRelation] = {
    run.board.startOver(name)
    val place = directory // A link in its place is no damage to repair.
    val outcome =
      try Checkpoint.find(place).toRight("it had no checkpoint").flatMap(loadUnlessStale)
      catch {
        case NonFatal(failure) if isDamage(failure) =>
          val cause = Failures.chain(failure).reverse.find(_.isInstanceOf[ColstashException])
          log.warn(
            s"the checkpoint of stage '$name' cannot be used, and will be made again: " +
              cause.getOrElse(failure))
          Left("its checkpoint was damaged")
      }
    outcome.left.foreach(history.compute)
    run.board.explain(name, outcome.left.toOption)
    outcome.toOption
  }

  // Caching it checks every checksum, while its function can still be called.
  private def loadUnlessStale(checkpoint: Checkpoint): Either[String, StageRelation] =
    for {
      record <- checkpoint.record.toRight("its checkpoint was not made by Spark")
      _ <- history.changeSince(record.lineage, run.files.digest).toLeft(())
    } yield {
      val origin = Origins.files(run.context, checkpoint.saved, record.schema)
      val stage = cached(origin, record.schema) { stage =>
        stage.rows = record.rows
        stage.fill()
        stage
      }
      Readers.uncache(directory)
      Readers.add(stage, checkpoint, run.files.directory)
      history.load(record.lineage)
      run.board.addResult(stage)
      stage
    }

  /**
   * An executor that is lost meanwhile takes its finished partitions along. If those come out
   * different the second time, nobody has seen any yet, so all can be computed afresh.
   */
  private def cache(frame: DataFrame, attempts: Int): (StageRelation, RDD[Array[Byte]]) =
    try
      executing(frame) { plan =>
        val rows = plan.toRdd
        cached(Origins.computing(rows), frame.schema) { stage =>
          val digests = RowDigest.ofPartitions(stage.readAll(), stage.schema)
          stage.rows = RowDigest.hash(stage.schema, digests)
          val checked = Origins.checked(rows, name, stage.schema, digests)
          stage.rdd.readFrom(Origins.unsaved(checked, stage.schema, stage.rows, directory))
          stage.fill()
          stage -> checked
        }
      }
    catch {
      case NonFatal(failure) if Failures.code(failure) == Failures.Lost && attempts > 1 =>
        log.warn(s"part of stage '$name' was lost, so all of it is computed again")
        cache(frame, attempts - 1)
    }

  /** Undoes the caching if `fill` fails. */
  private def cached[Result](origin: RDD[InternalRow], schema: StructType)(
      fill: StageRelation => Result): Result = {
    val stage = new StageRelation(run.session, run.token, name, schema, new StageRDD(origin))
    stage.frame.persist(StorageLevel.MEMORY_AND_DISK)
    try fill(stage)
    catch {
      case failure: Throwable =>
        if (!run.context.isStopped) {
          stage.frame.unpersist()
        }
        throw failure
    }
  }

  private def save(stage: StageRelation, table: SavedRows, record: StageRecord): Unit =
    try {
      run.claim.confirm()
      Readers.discard(directory)
      executing(stage.frame) { _ =>
        val blocks = stage.readAll().mapPartitions(table.write)
        SavedDataset.save(blocks, record.addedTo(table.field), directory)
      }
      val checkpoint = Checkpoint.find(directory).filter(_.hasRows(stage.rows)).getOrElse {
        throw Failures(Failures.AlreadyExists, s"another save to ${directory.path} has replaced it")
      }
      Readers.add(stage, checkpoint, run.files.directory)
      stage.rdd.readFrom(Origins.files(run.context, checkpoint.saved, stage.schema))
    } catch {
      case NonFatal(cause) =>
        val message = s"stage '$name' could not be saved: ${cause.getMessage}"
        log.warn(message.split('\n').head)
        val code = Failures.code(cause)
        throw new ColstashException(if (code == 0) Failures.Io else code, message, cause)
    }
}

private object StageCall {
  private val log = LoggerFactory.getLogger(getClass)
  private val Attempts = 3

  private def asInput(stage: StageRelation) = StageInput(stage.name, isFile = false, stage.rows)

  /** With a new plan, and within an execution, so that the session's settings reach the tasks. */
  private def executing[Result](frame: DataFrame)(body: QueryExecution => Result): Result = {
    val execution = frame.select("*").queryExecution
    SQLExecution.withNewExecutionId(execution, Some("colstash stage"))(body(execution))
  }

  private def isDamage(failure: Throwable): Boolean = {
    val chain = Failures.chain(failure)
    !Seq(Failures.Unsupported, Failures.OutOfMemory).contains(Failures.code(failure)) &&
    !chain.exists(_.isInstanceOf[InterruptedIOException]) &&
    chain.exists(each => each.isInstanceOf[ColstashException] || each.isInstanceOf[IOException])
  }
}
