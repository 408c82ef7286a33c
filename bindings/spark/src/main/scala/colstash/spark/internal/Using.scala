package colstash.spark.internal

/** The part of `scala.util.Using` that colstash needs, since Scala 2.12 has none of it. */
private[colstash] object Using {

  /** Closes `resource` after `body`. If both fail, the failure to close is a suppressed one. */
  def resource[R <: AutoCloseable, Result](resource: R)(body: R => Result): Result = {
    var failure: Throwable = null
    try body(resource)
    catch {
      case thrown: Throwable =>
        failure = thrown
        throw thrown
    } finally if (failure == null) resource.close() else closeAfter(failure, resource)
  }

  def resources[A <: AutoCloseable, B <: AutoCloseable, Result](first: A, second: => B)(
      body: (A, B) => Result): Result =
    resource(first)(outer => resource(second)(inner => body(outer, inner)))

  private def closeAfter(failure: Throwable, resource: AutoCloseable): Unit =
    try resource.close()
    catch { case also: Throwable => if (also ne failure) failure.addSuppressed(also) }
}
