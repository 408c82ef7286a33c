package org.apache.spark.storage

import java.io.{InputStream, IOException}
import java.lang.reflect.InvocationTargetException
import java.nio.ByteBuffer
import java.nio.channels.{FileChannel, WritableByteChannel}

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.memory.ColstashPool
import org.apache.spark.network.buffer.{FileSegmentManagedBuffer, ManagedBuffer}
import org.apache.spark.storage.memory.MemoryStore
import org.apache.spark.util.io.ChunkedByteBuffer

/**
 * One partition's place in Spark's block manager, as one task sees it. It holds plain bytes, which
 * Spark evicts, sends and replicates, but never compresses or deserializes.
 *
 * The block manager is private to Spark, and this is no API.
 */
final class ColstashSlot(rddId: Int, partition: Int, task: TaskContext) {
  import ColstashSlot._

  private val id = RDDBlockId(rddId, partition)
  private val environment = SparkEnv.get
  private val manager = environment.blockManager
  private val locks = manager.blockInfoManager
  private val mode = ColstashPool.mode
  private var reserved = 0L

  def name: String = id.name

  /** The bytes that this executor has, if any. They stay as they are until unlock(). */
  def lockLocal(): Option[Found] = locks.lockForReading(id).flatMap { info =>
    var found = Option.empty[Found]
    try found = locate(info.level)
    finally if (found.isEmpty) unlock()
    if (found.isEmpty) {
      manager.removeBlock(id) // Its file has gone, so it must be computed again.
    }
    found
  }

  /** The bytes that this task has published, and so has locked. */
  def published: Found =
    locate(locks.get(id).get.level).getOrElse(throw new IOException(s"the file of $id has gone"))

  /** Any thread may call it. */
  def unlock(): Unit = locks.unlock(id, Some(task.taskAttemptId()))

  /** Another executor's bytes. Spark fetches large ones to a file. */
  def fetch(): Option[Found] = manager.getRemoteBlock(
    id,
    (fetched: ManagedBuffer) =>
      fetched match {
        case part: FileSegmentManagedBuffer =>
          InFile(FileChannel.open(part.getFile.toPath), part.getOffset, part.getLength)
        case _ => InStream(fetched.createInputStream(), fetched.size)
      }
  )

  /** Whether this task is to write it, which ends with publish() or abandon(). */
  def lockNew(level: StorageLevel): Boolean = {
    val info = new BlockInfo(level, Tag, true)
    val isNew = call(locks, "lockNewBlockForWriting", id, info).asInstanceOf[Boolean]
    if (!isNew) {
      unlock() // It has waited for the other writer, and taken a read lock.
    }
    isNew
  }

  /** Takes storage memory, which may evict other RDDs. Spark takes it back when the task ends. */
  def reserve(bytes: Long): Boolean = {
    val granted = manager.memoryStore.reserveUnrollMemoryForThisTask(id, bytes, mode)
    if (granted) {
      reserved += bytes
    }
    granted
  }

  /** Frees the chunks, and gives back what was reserved. */
  def discard(chunks: Array[ByteBuffer]): Unit = {
    new ChunkedByteBuffer(chunks).dispose()
    release()
  }

  /** Gives Spark the chunks, for all of which memory has been reserved. */
  def putInMemory(chunks: Array[ByteBuffer]): Unit = environment.memoryManager.synchronized {
    val bytes = new ChunkedByteBuffer(chunks)
    release()
    val stored = manager.memoryStore.putBytes(id, bytes.size, mode, () => bytes)(Tag)
    assert(stored, s"the memory that was reserved for $id is gone")
  }

  def putOnDisk(write: WritableByteChannel => Unit): Unit = manager.diskStore.put(id)(write)

  /** Tells the driver of what was put, and turns the write lock into a read lock. */
  def publish(): Unit = {
    val info = locks.assertBlockIsLockedForWriting(id)
    val level = info.level
    val inMemory = manager.memoryStore.contains(id)
    info.size = if (inMemory) manager.memoryStore.getSize(id) else manager.diskStore.getSize(id)
    val actual = StorageLevel(!inMemory, inMemory, level.useOffHeap, false, level.replication)
    val status = BlockStatus(actual, if (inMemory) info.size else 0, if (inMemory) 0 else info.size)
    call(manager, "reportBlockStatus", id, status)
    locks.downgradeLock(id)
  }

  def replicate(copies: Int): Unit = manager.replicateBlock(id, Set.empty, copies, None): Unit

  def abandon(): Unit = {
    manager.memoryStore.remove(id)
    manager.diskStore.remove(id)
    locks.removeBlock(id)
  }

  /** False only if Spark tracks this, and no task that stored the partition has succeeded yet. */
  def isVisible: Boolean = manager.isRDDBlockVisible(id)

  def makeVisibleOnSuccess(): Unit = manager.master.updateRDDBlockTaskInfo(id, task.taskAttemptId())

  def countRead(bytes: Long, elements: Long): Unit = {
    task.taskMetrics().inputMetrics.incBytesRead(bytes)
    task.taskMetrics().inputMetrics.incRecordsRead(elements)
  }

  private def release(): Unit = {
    manager.memoryStore.releaseUnrollMemoryForThisTask(mode, reserved)
    reserved = 0
  }

  private def inMemory: Option[Found] =
    manager.memoryStore.getBytes(id).map(bytes => InMemory(bytes.getChunks()))

  private def locate(level: StorageLevel): Option[Found] = inMemory.orElse {
    if (!manager.diskStore.contains(id)) None
    else {
      val size = manager.diskStore.getSize(id)
      if (level.useMemory && size <= ColstashPool.spareForStorage) {
        // This brings it back into memory.
        manager.getLocalBytes(id).foreach(_ => unlock())
      }
      inMemory.orElse(Some(onDisk(size)))
    }
  }

  private def onDisk(size: Long): Found =
    if (environment.serializerManager.encryptionEnabled) {
      InStream(manager.diskStore.getBytes(id).toInputStream(), size)
    } else InFile(FileChannel.open(manager.diskBlockManager.getFile(id).toPath), 0, size)
}

object ColstashSlot {

  /** Whoever is given a file or a stream closes it. */
  sealed trait Found
  final case class InMemory(chunks: Array[ByteBuffer]) extends Found
  final case class InFile(file: FileChannel, start: Long, size: Long) extends Found
  final case class InStream(stream: InputStream, size: Long) extends Found

  private val Tag: ClassTag[Array[Byte]] = classTag[Array[Byte]]

  /** Whether this Spark has the methods that are called here, of which it promises none. */
  def isSupported: Boolean = hasCalledMethods && Seq[(Class[_], String, Int)](
    (classOf[BlockManager], "getRemoteBlock", 2),
    (classOf[BlockManager], "replicateBlock", 4),
    (classOf[BlockManager], "removeBlock", 2),
    (classOf[BlockManager], "isRDDBlockVisible", 1),
    (classOf[BlockInfoManager], "lockForReading", 2),
    (classOf[BlockInfoManager], "unlock", 2),
    (classOf[MemoryStore], "putBytes", 5),
    (classOf[MemoryStore], "reserveUnrollMemoryForThisTask", 3),
    (classOf[DiskStore], "put", 2)
  ).forall { case (owner, name, parameters) =>
    owner.getMethods.exists(method =>
      method.getName == name && method.getParameterCount == parameters)
  }

  private def hasCalledMethods: Boolean =
    classOf[BlockInfoManager].getMethods.exists(_.getName == "lockNewBlockForWriting") &&
      classOf[BlockManager].getMethods.exists(_.getName == "reportBlockStatus")

  /** For methods that have more optional parameters in some of the releases that share a jar. */
  private def call(target: AnyRef, name: String, arguments: AnyRef*): Any = {
    val method = target.getClass.getMethods.find(_.getName == name).get
    val defaults = (arguments.length + 1 to method.getParameterCount).map { position =>
      target.getClass.getMethod(name + "$default$" + position).invoke(target)
    }
    try method.invoke(target, arguments ++ defaults: _*)
    catch { case failed: InvocationTargetException => throw failed.getCause }
  }
}
