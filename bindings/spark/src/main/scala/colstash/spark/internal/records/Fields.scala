package colstash.spark.internal.records

import java.lang.reflect.Field

import sun.misc.Unsafe

/** Reaches fields by their offsets, as Kryo does. Nothing here checks a type: callers must. */
private[records] object Fields {
  val unsafe: Unsafe = {
    val instance = classOf[Unsafe].getDeclaredField("theUnsafe")
    instance.setAccessible(true)
    instance.get(null).asInstanceOf[Unsafe]
  }

  // By reflection, because only some of the JDKs that must compile this without a warning
  // deprecate it.
  def offsetOf(field: Field): Long =
    classOf[Unsafe]
      .getMethod("objectFieldOffset", classOf[Field])
      .invoke(unsafe, field)
      .asInstanceOf[Long]
}
