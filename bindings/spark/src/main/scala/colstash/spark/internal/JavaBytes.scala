package colstash.spark.internal

import java.nio.ByteBuffer

import scala.reflect.ClassTag

import org.apache.spark.SparkEnv

/** Values as Spark serializes closures, whatever `spark.serializer` is. */
private[colstash] object JavaBytes {

  def of[T: ClassTag](value: T): Array[Byte] = {
    val buffer = SparkEnv.get.closureSerializer.newInstance().serialize(value)
    Array.fill(buffer.remaining)(buffer.get())
  }

  def read[T: ClassTag](bytes: Array[Byte], loader: ClassLoader): T =
    SparkEnv.get.closureSerializer.newInstance().deserialize[T](ByteBuffer.wrap(bytes), loader)
}
