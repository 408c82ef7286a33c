package colstash.spark.internal.source

import java.util.concurrent.FutureTask

object Threads {

  /** Runs each on a thread of its own, and throws if any does. */
  def together[Result](work: Seq[() => Result]): Seq[Result] = {
    val tasks = work.toVector.map(each => new FutureTask[Result](() => each()))
    val threads = tasks.map(new Thread(_))
    threads.foreach(_.start())
    threads.foreach(_.join())
    tasks.map(_.get())
  }
}
