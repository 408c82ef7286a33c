package colstash.spark.internal

import colstash.spark.ColstashException

/** The C API's numbers for failures, and looking for one among the causes of another. */
private[colstash] object Failures {
  val InvalidArgument = 1
  val OutOfMemory = 5
  val Io = 6
  val Unsupported = 9
  val NotFound = 10
  val AlreadyExists = 11
  val Lost = 12

  def apply(code: Int, message: String): ColstashException =
    new ColstashException(code, message, null)

  def invalid(message: String): ColstashException = Failures(InvalidArgument, message)

  /** The failure itself, and then its causes. */
  def chain(failure: Throwable): Seq[Throwable] =
    Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).take(100).toVector

  /** That of the outermost which has one, or 0. */
  def code(failure: Throwable): Int =
    chain(failure)
      .collectFirst { case own: ColstashException if own.code != 0 => own.code }
      .getOrElse(0)
}
