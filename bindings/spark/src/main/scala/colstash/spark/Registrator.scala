package colstash.spark

import com.esotericsoftware.kryo.Kryo
import org.apache.spark.serializer.KryoRegistrator

import colstash.spark.internal.Support
import colstash.spark.internal.storage.BlockHandle

/** For `spark.kryo.registrator`, where `spark.kryo.registrationRequired` is set. */
final class Registrator extends KryoRegistrator {
  Support.check()

  /** Registers the class that Spark stores in the place of a native block. */
  override def registerClasses(kryo: Kryo): Unit = kryo.register(classOf[BlockHandle]): Unit
}
