package colstash.spark

import com.esotericsoftware.kryo.Kryo
import org.apache.spark.serializer.KryoRegistrator

import colstash.spark.internal.Support
import colstash.spark.internal.storage.EncodedBlock

/**
 * For `spark.kryo.registrator`. Cached blocks do not pass through Kryo, so it is needed only where
 * `spark.kryo.registrationRequired` is set and colstash has warned that it does not know this
 * Spark's block manager.
 */
final class Registrator extends KryoRegistrator {
  Support.check()

  /** Registers the class that holds a block's bytes. */
  override def registerClasses(kryo: Kryo): Unit = kryo.register(classOf[EncodedBlock]): Unit
}
