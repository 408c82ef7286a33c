package colstash.spark.internal.jni

import java.nio.{ByteBuffer, ByteOrder}
import java.nio.charset.StandardCharsets.UTF_8

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Field

/** Fields as they cross to the native side and back. */
private[jni] object Schemas {

  def toNative(field: Field): Native.Schema =
    new Native.Schema(
      nameBytes(field.name),
      field.format.getBytes(UTF_8),
      encode(field.metadata),
      field.nullable,
      field.children.map(toNative).toArray,
      null)

  def fromNative(schema: Native.Schema): Field =
    Field(
      new String(schema.name, UTF_8),
      new String(schema.format, UTF_8),
      schema.nullable,
      schema.children.toVector.map(fromNative),
      decode(schema.metadata),
      Option(schema.dictionary).map(fromNative)
    )

  def nameBytes(name: String): Array[Byte] = {
    if (name.contains('\u0000')) {
      throw new ColstashException(s"the field name '$name' holds a NUL character: rename it")
    }
    name.getBytes(UTF_8)
  }

  private def encode(metadata: Seq[(String, String)]): Array[Byte] = {
    val texts = metadata.flatMap { case (key, value) => Seq(key, value) }.map(_.getBytes(UTF_8))
    val buffer = ByteBuffer.allocate(4 + texts.map(4 + _.length).sum).order(ByteOrder.nativeOrder)
    buffer.putInt(metadata.length)
    texts.foreach(text => buffer.putInt(text.length).put(text))
    buffer.array
  }

  private def decode(metadata: Array[Byte]): Seq[(String, String)] = {
    val buffer = ByteBuffer.wrap(metadata).order(ByteOrder.nativeOrder)
    def text(): String = {
      val bytes = new Array[Byte](buffer.getInt())
      buffer.get(bytes)
      new String(bytes, UTF_8)
    }
    if (metadata.isEmpty) Nil else List.fill(buffer.getInt())((text(), text()))
  }
}
