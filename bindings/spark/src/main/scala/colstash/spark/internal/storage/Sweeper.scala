package colstash.spark.internal.storage

import java.util.concurrent.{CompletableFuture, TimeUnit}

import org.apache.spark.storage.ColstashAccess

/**
 * Frees the handles of a replica that this executor refused. They are deserialized outside any
 * task, and Spark drops them without a word, so each is looked at once its put has ended.
 */
private[storage] object Sweeper {
  private val shortly = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS)

  def watch(handle: BlockHandle): Unit = shortly.execute { () =>
    if (ColstashAccess.isBeingWritten(handle.place.partition)) watch(handle)
    else handle.closeUnlessStored()
  }
}
