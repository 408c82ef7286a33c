package colstash.spark.internal.storage

import java.io._

import scala.annotation.nowarn

import com.esotericsoftware.kryo.{Kryo, KryoSerializable}
import com.esotericsoftware.kryo.io.{Input, Output}
import org.apache.spark.TaskContext
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.storage.{ColstashAccess, RDDBlockId}

import colstash.spark.internal.jni.Block

/**
 * What Spark stores in the place of a native block.
 *
 * Spark closes a handle that its memory store drops, but no other: not one that it wrote to disk,
 * read back, failed to unroll or refused as a replica. So a handle knows its own place, and frees
 * its block unless the memory store holds this very object. It checks when it has been serialized,
 * when a reader has pinned it, and when the task or the replication that made it ends.
 */
private[colstash] final class BlockHandle
    extends CachedBatch
    with AutoCloseable
    with Externalizable
    with KryoSerializable {
  import BlockHandle._

  private var contents: Contents = _
  @nowarn("cat=unused") // Spark's size estimator reads it.
  private var charge: Charge = _

  override def numRows: Int = Math.toIntExact(contents.block.rows)

  /** Before encoding: Spark's planner takes this for the size of the rows in a join. */
  override def sizeInBytes: Long = contents.rawBytes

  override def close(): Unit = contents.block.close()

  override def writeExternal(out: ObjectOutput): Unit = writeTo(out.asInstanceOf[OutputStream])
  override def readExternal(in: ObjectInput): Unit = readFrom(in.asInstanceOf[InputStream])
  override def write(kryo: Kryo, out: Output): Unit = writeTo(out)
  override def read(kryo: Kryo, in: Input): Unit = readFrom(in)

  /** Gives the one reader of this handle a pin, which outlasts eviction. */
  private[storage] def take(): Block =
    try contents.block.pin()
    finally closeUnlessStored()

  private[storage] def place: Place = contents.place

  private[storage] def closeUnlessStored(): Unit = {
    val stored = ColstashAccess.storedValues(place.partition).drop(place.position)
    if (!stored.take(1).contains(this)) {
      close()
    }
  }

  private def hold(held: Contents, shared: Charge): Unit = {
    contents = held
    charge = shared
    shared.add(held.block.bytes)
    TaskContext.get() match {
      case null => Sweeper.watch(this)
      case task => task.addTaskCompletionListener[Unit](_ => closeUnlessStored())
    }
  }

  private def writeTo(out: OutputStream): Unit = {
    val header = new DataOutputStream(out)
    header.writeInt(place.partition.rddId)
    header.writeInt(place.partition.splitIndex)
    header.writeInt(place.position)
    header.writeLong(contents.rawBytes)
    contents.block.write(out)
    closeUnlessStored()
  }

  private def readFrom(in: InputStream): Unit = {
    val header = new DataInputStream(in)
    val place = Place(RDDBlockId(header.readInt(), header.readInt()), header.readInt())
    val rawBytes = header.readLong()
    hold(new Contents(Block.read(in), place, rawBytes), Charge.ofDeserialized(place))
  }
}

/** Which of a partition's handles one is. */
private[storage] final case class Place(partition: RDDBlockId, position: Int)

private[storage] object BlockHandle {

  def apply(block: Block, place: Place, rawBytes: Long, charge: Charge): BlockHandle = {
    val handle = new BlockHandle
    handle.hold(new Contents(block, place, rawBytes), charge)
    handle
  }

  /* From a block, Spark's estimator would walk on through every object that the JVM's cleaner
   * knows. */
  private final class Contents(val block: Block, val place: Place, val rawBytes: Long)
      extends ColstashAccess.KnownSize {
    override def estimatedSize: Long = 256
  }
}
