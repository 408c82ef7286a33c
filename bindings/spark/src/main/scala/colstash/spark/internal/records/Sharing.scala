package colstash.spark.internal.records

import java.lang.reflect.Modifier
import java.util.IdentityHashMap

import scala.collection.mutable

/** Notices a mutable object that one record refers to twice. Columns would make two of it. */
private[records] final class Sharing(val enabled: Boolean) {
  private val few = new Array[AnyRef](Sharing.Few)
  private var many: IdentityHashMap[AnyRef, AnyRef] = _
  private var count = 0
  private var watching = false
  private var repeated = false

  def begin(): Unit = watching = enabled

  /** Whether something was met twice since begin(). */
  def end(): Boolean = {
    watching = false
    count > 0 && forget()
  }

  def meet(value: AnyRef): Unit =
    if (watching && Sharing.isMutable(value.getClass) && !Sharing.isEmptyArray(value)) {
      var index = count.min(few.length)
      while (index > 0) {
        index -= 1
        repeated ||= few(index) eq value
      }
      if (count < few.length) {
        few(count) = value
      } else {
        many = if (many == null) new IdentityHashMap else many
        repeated |= many.put(value, value) != null
      }
      count += 1
    }

  def ignoring[Result](body: => Result): Result = {
    val watched = watching
    watching = false
    try body
    finally watching = watched
  }

  private def forget(): Boolean = {
    val found = repeated
    java.util.Arrays.fill(few, null)
    many = null
    count = 0
    repeated = false
    found
  }
}

private[records] object Sharing {
  private val Few = 8

  private val Containers =
    Seq(
      classOf[mutable.Iterable[_]],
      classOf[java.util.Collection[_]],
      classOf[java.util.Map[_, _]])

  private val mutability = new ClassValue[java.lang.Boolean] {
    protected def computeValue(runtimeClass: Class[_]): java.lang.Boolean =
      runtimeClass.isArray || Containers.exists(_.isAssignableFrom(runtimeClass)) ||
        Catalog.singletonOf(runtimeClass).isEmpty && RecordClass
          .of(runtimeClass)
          .exists(_.storedFields.exists(field => !Modifier.isFinal(field.getModifiers)))
  }

  def isMutable(runtimeClass: Class[_]): Boolean = mutability.get(runtimeClass)

  private def isEmptyArray(value: AnyRef): Boolean =
    value.getClass.isArray && java.lang.reflect.Array.getLength(value) == 0
}

/** Shows each value to a [[Sharing]]. */
private[records] final class SharingCodec(sharing: Sharing, values: Codec) extends Codec {
  def write(value: AnyRef): Boolean = {
    sharing.meet(value)
    values.write(value)
  }

  def read(row: Int): AnyRef = values.read(row)
  override def readAll(from: Int, count: Int): Array[AnyRef] = values.readAll(from, count)
}
