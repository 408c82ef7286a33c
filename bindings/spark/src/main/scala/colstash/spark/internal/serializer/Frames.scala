package colstash.spark.internal.serializer

import com.esotericsoftware.kryo.{Kryo, KryoException, Serializer}
import com.esotericsoftware.kryo.io.{Input, Output}

import colstash.spark.ColstashException
import colstash.spark.internal.Using
import colstash.spark.internal.jni.Block
import colstash.spark.internal.records.{Catalogs, NamedKryo}
import colstash.spark.internal.storage.EncodedBlock

/** One object, whose classes are written by name. */
private[serializer] final class NamedFrame(val value: AnyRef)

/** A run of records. */
private[serializer] final class BlockFrame(val block: Block)

/**
 * A stream is an ordinary one of Kryo's, in which some objects are frames. So it needs no header,
 * streams can be joined end to end, and a reader need not know which methods the writer called.
 */
private[colstash] object Frames {

  /** Fixed, so that stored bytes do not depend on what else is registered, and far from those. */
  private val FirstId = 2000000

  def register(kryo: Kryo, catalogs: () => Catalogs): Unit = {
    kryo.register(classOf[NamedFrame], new NamedFrames(catalogs), FirstId)
    kryo.register(classOf[BlockFrame], new BlockFrames, FirstId + 1)
    kryo.register(classOf[EncodedBlock], FirstId + 2): Unit
  }

  private final class NamedFrames(catalogs: () => Catalogs) extends Serializer[NamedFrame] {
    def write(kryo: Kryo, output: Output, frame: NamedFrame): Unit =
      borrowing(_.writeTo(output, frame.value))

    def read(kryo: Kryo, input: Input, frameClass: Class[NamedFrame]): NamedFrame =
      try new NamedFrame(borrowing(_.readFrom(input)))
      catch {
        // Spark would take Kryo's "buffer underflow" for the end of the stream.
        case failure: KryoException =>
          throw new ColstashException(s"cannot read a stored object: $failure", failure)
      }

    private def borrowing[Result](use: NamedKryo => Result): Result =
      Using.resource(catalogs().borrow())(lease => use(lease.catalog.kryo))
  }

  private final class BlockFrames extends Serializer[BlockFrame] {
    def write(kryo: Kryo, output: Output, frame: BlockFrame): Unit = frame.block.write(output)

    def read(kryo: Kryo, input: Input, frameClass: Class[BlockFrame]): BlockFrame =
      new BlockFrame(Block.read(input))
  }
}
