package org.apache.spark.memory

import org.apache.spark.{SparkConf, SparkContext, SparkEnv, TaskContext}
import org.apache.spark.internal.config

/**
 * The memory that Spark shares between storage and execution in this JVM: off the heap if that is
 * enabled, and otherwise on it. It is private to Spark, and this is no API.
 */
object ColstashPool {
  private def environment = SparkEnv.get
  private def manager = environment.memoryManager

  def isOffHeap(conf: SparkConf): Boolean = conf.get(config.MEMORY_OFFHEAP_ENABLED)

  def mode: MemoryMode = manager.tungstenMemoryMode

  def managerOf(task: TaskContext): TaskMemoryManager = task.taskMemoryManager()

  def hasStopped(earlier: SparkEnv): Boolean = earlier.isStopped

  /** Whether this thread is in the middle of an eviction. */
  def isLocked: Boolean = Thread.holdsLock(manager)

  /** The pool's size, over the number of tasks that may run at once. */
  def bytesPerTask: Long = {
    val conf = environment.conf
    val cores =
      if (environment.executorId == SparkContext.DRIVER_IDENTIFIER) {
        SparkContext.numDriverCores(conf.get("spark.master", "local"))
      } else conf.getInt(config.EXECUTOR_CORES.key, Runtime.getRuntime.availableProcessors)
    val taskCores = conf.getDouble("spark.task.cpus", 1)
    usage.size / (cores / taskCores).toInt.max(1)
  }

  /** What execution can have without waiting for another task: free, or held by evictable blocks. */
  def available: Long = {
    val now = usage
    val unrolling = environment.blockManager.memoryStore.currentUnrollMemory
    (now.size - now.execution - now.storage.min(now.reserved).max(unrolling)).max(0)
  }

  /** How much more can be stored that evicts nothing, and that execution will not evict. */
  def spareForStorage: Long = {
    val now = usage
    now.reserved.min(now.size - now.execution) - now.storage
  }

  private final class Usage(val size: Long, val storage: Long, val execution: Long) {
    def reserved: Long = (size * environment.conf.get(config.MEMORY_STORAGE_FRACTION)).toLong
  }

  private def usage: Usage = manager.synchronized {
    if (mode == MemoryMode.OFF_HEAP) {
      val execution = manager.offHeapExecutionMemoryUsed
      val size = manager.maxOffHeapStorageMemory + execution
      new Usage(size, manager.offHeapStorageMemoryUsed, execution)
    } else {
      val execution = manager.onHeapExecutionMemoryUsed
      val size = manager.maxOnHeapStorageMemory + execution
      new Usage(size, manager.onHeapStorageMemoryUsed, execution)
    }
  }
}
