package org.apache.spark.serializer

import org.apache.spark.SparkConf

/** All that colstash needs of KryoSerializer which is private to Spark. It is no API. */
abstract class ColstashKryoBase(conf: SparkConf) extends KryoSerializer(conf) {
  protected final def newKryoInstance(): SerializerInstance = super.newInstance()

  // KryoSerializer would cast the result of newInstance() to its own class.
  private[spark] override lazy val supportsRelocationOfSerializedObjects: Boolean =
    newKryoInstance().asInstanceOf[KryoSerializerInstance].getAutoReset()
}
