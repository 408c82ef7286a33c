package colstash.spark

import java.io.{InputStream, OutputStream}
import java.nio.ByteBuffer

import scala.reflect.ClassTag

import com.esotericsoftware.kryo.Kryo
import org.apache.spark.SparkConf
import org.apache.spark.serializer.{ColstashKryoBase, DeserializationStream, SerializationStream}
import org.apache.spark.serializer.{Serializer => SparkSerializer, SerializerInstance}

import colstash.spark.internal.Support
import colstash.spark.internal.records.Catalogs
import colstash.spark.internal.serializer.{ColumnarInput, ColumnarOutput, Frames}

/**
 * For `spark.serializer`. It is Spark's KryoSerializer, with the same `spark.kryo.*` settings, but
 * it stores the records of a cached or checkpointed partition as blocks of columns.
 *
 * Once one of its streams has failed to write an object, every later call on that stream fails,
 * `close` included.
 */
final class Serializer(conf: SparkConf) extends ColstashKryoBase(conf) {
  Support.check()

  @transient @volatile private var pooled: Catalogs = _

  /** Spark's Kryo, with colstash's own classes registered. */
  override def newKryo(): Kryo = {
    val kryo = super.newKryo()
    Frames.register(kryo, () => catalogs)
    kryo
  }

  /** Sets where the classes of stored records are found. */
  override def setDefaultClassLoader(loader: ClassLoader): SparkSerializer = {
    super.setDefaultClassLoader(loader)
    pooled = null
    this
  }

  /** An instance whose streams gather records into blocks. Single objects are Kryo's own bytes. */
  override def newInstance(): SerializerInstance = new SerializerInstance {
    private val kryo = newKryoInstance()

    def serialize[T: ClassTag](value: T): ByteBuffer = kryo.serialize(value)
    def deserialize[T: ClassTag](bytes: ByteBuffer): T = kryo.deserialize[T](bytes)

    def deserialize[T: ClassTag](bytes: ByteBuffer, loader: ClassLoader): T =
      kryo.deserialize[T](bytes, loader)

    def serializeStream(out: OutputStream): SerializationStream =
      new ColumnarOutput(kryo.serializeStream(out), catalogs)

    def deserializeStream(in: InputStream): DeserializationStream =
      new ColumnarInput(kryo.deserializeStream(in), catalogs)
  }

  // Two threads may each make a pool, of which one is dropped.
  private def catalogs: Catalogs = Option(pooled).getOrElse {
    val created = new Catalogs(() => newKryo(), exact = false)
    pooled = created
    created
  }
}
