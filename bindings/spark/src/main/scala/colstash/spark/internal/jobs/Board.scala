package colstash.spark.internal.jobs

import scala.collection.mutable
import scala.util.Try

import colstash.spark.internal.Failures

/** Who is working on each stage of a run, and how its saves are going. Any thread may call it. */
private[jobs] final class Board(id: String) {
  private final class Save(val step: Step[Unit]) {
    var isReported = false
  }

  // This object's lock guards all of these.
  private val calls = mutable.Set.empty[StageCall] // those that have a turn, or wait for one
  private val turns = mutable.Map.empty[String, StageCall]
  private val results = mutable.Map.empty[String, StageRelation]
  private val reasons = mutable.Map.empty[String, Option[String]]
  private val saves = mutable.LinkedHashMap.empty[String, Save]
  private var ended = false

  def hasEnded: Boolean = synchronized(ended)

  def checkRunning(): Unit = if (hasEnded) throw Failures.invalid(s"the job '$id' has ended")

  /** Waits for the sole right to load or compute the stage. */
  def takeTurn(call: StageCall): Unit = synchronized {
    for (asker <- call.asker.map(_.name) if leadsTo(call.name, asker)) {
      val through = if (asker == call.name) "" else s", through stage '$asker'"
      throw Failures.invalid(s"stage '${call.name}' is asked for by its own function$through")
    }
    calls += call
    while (turns.contains(call.name)) wait()
    checkRunning()
    turns(call.name) = call
  }

  def endTurn(call: StageCall): Unit = synchronized {
    calls -= call
    if (turns.get(call.name).contains(call)) {
      turns -= call.name
    }
    notifyAll()
  }

  def addResult(stage: StageRelation): Unit = synchronized(results(stage.name) = stage)
  def returned(name: String): Option[StageRelation] = synchronized(results.get(name))

  def explain(name: String, reason: Option[String]): Unit = synchronized(reasons(name) = reason)

  def whyComputed(name: String): Option[String] = synchronized(reasons.get(name)).getOrElse {
    throw Failures(Failures.NotFound, s"the job has neither loaded nor computed a stage '$name'")
  }

  def addSave(name: String, step: Step[Unit]): Unit = synchronized(saves(name) = new Save(step))

  /** Waits for a stage's save, and forgets it and its failure: it is about to be made anew. */
  def startOver(name: String): Unit = {
    synchronized(saves.get(name)).foreach(save => Try(save.step.join()))
    synchronized {
      saves -= name
      results -= name: Unit
    }
  }

  /** Waits for every save. Throws if one has failed, and first of all one that is news. */
  def awaitSaves(evenReported: Boolean): Unit = {
    val failures = synchronized(saves.values.toVector).flatMap { save =>
      Try(save.step.join()).failed.toOption.map(save -> _)
    }
    synchronized {
      val (old, news) = failures.partition(_._1.isReported)
      for ((save, failure) <- (if (evenReported) news ++ old else news).headOption) {
        save.isReported = true
        throw failure
      }
    }
  }

  /** Waits until no stage is being made, and lets none begin. False if it had ended already. */
  def end(): Boolean = synchronized {
    while (turns.nonEmpty) wait()
    val wasRunning = !ended
    ended = true
    wasRunning
  }

  /** Ends it now: cancels whatever is running, and lets go of the stages. */
  def abandon(): Unit = {
    synchronized {
      ended = true
      turns.values.toVector
    }.foreach(_.cancel())
    synchronized(saves.values.toVector).foreach(_.step.cancel())
    synchronized {
      saves.clear()
      results.clear()
    }
  }

  private def leadsTo(from: String, to: String): Boolean =
    from == to || calls.exists(call => call.asker.exists(_.name == from) && leadsTo(call.name, to))
}
