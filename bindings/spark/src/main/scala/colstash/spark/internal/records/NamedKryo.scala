package colstash.spark.internal.records

import java.lang.reflect.Field
import java.util.concurrent.{ExecutionException, FutureTask}
import java.util.concurrent.locks.LockSupport

import scala.collection.mutable
import scala.util.Try

import com.esotericsoftware.kryo.{Kryo, KryoException, Serializer}
import com.esotericsoftware.kryo.io.{Input, Output}
import com.esotericsoftware.kryo.serializers.{FieldSerializer, JavaSerializer}
import com.esotericsoftware.kryo.util.MapReferenceResolver

import colstash.spark.internal.columns.BytesColumn

/**
 * Takes over a Kryo that Spark has set up, so that its bytes name their classes and each value's
 * bytes stand alone.
 *
 * @param exact whether to mend Kryo's defaults where they would not give back what was written
 */
private[colstash] final class NamedKryo(kryo: Kryo, exact: Boolean) {
  import NamedKryo._

  private val enclosing = mutable.ArrayBuffer.empty[AnyRef]
  private var metEnclosing = false
  private val output = new Output(BufferBytes, -1)
  private val input = new Input
  private var mayBeUnreadable = false
  private var admission = AnyClass
  private var built = Option.empty[mutable.Set[Class[_]]]

  /** Only where the job expects what Kryo would do. */
  private[records] val sharing = new Sharing(enabled = !exact && kryo.getReferences)

  locally {
    // Spark builds the Kryo, which only takes a resolver when it is built.
    val resolver = classOf[Kryo].getDeclaredField("classResolver")
    val registered = kryo.getClassResolver
    resolver.setAccessible(true)
    resolver.set(
      kryo,
      if (exact) new ExactResolver(kryo, registered, admit, new JavaFallback(notice, admit))
      else new NameResolver(kryo, registered, admit))
    kryo.setAutoReset(true)
    if (exact || kryo.getReferences) {
      kryo.setReferenceResolver(new WatchingReferences)
    }
  }

  def classLoader: ClassLoader = kryo.getClassLoader

  def writeTo(stream: Output, value: AnyRef): Unit = kryo.writeClassAndObject(stream, value)
  def readFrom(stream: Input): AnyRef = kryo.readClassAndObject(stream)

  private[records] def enter(owner: AnyRef): Unit = enclosing += owner
  private[records] def leave(): Unit = enclosing.remove(enclosing.length - 1): Unit

  /** Adds a row, unless the value refers to an object that was entered and not left. */
  private[records] def append(column: BytesColumn, value: AnyRef, withClass: Boolean): Boolean = {
    withEnoughStack {
      metEnclosing = false
      mayBeUnreadable = false
      output.clear()
      if (withClass) kryo.writeClassAndObject(output, value) else kryo.writeObject(output, value)
    }
    val size = output.position
    if (!metEnclosing) {
      val at = column.reserve(size.toLong)
      System.arraycopy(output.getBuffer, 0, column.data, at, size)
      column.endRow(size)
      if (mayBeUnreadable) {
        read(column, column.length - 1, if (withClass) None else Some(value.getClass), AnyClass)
      }
    }
    if (size > MostKeptBytes) {
      output.setBuffer(new Array[Byte](BufferBytes), -1)
    }
    !metEnclosing
  }

  /** @param admitted throws for a class that must not be built */
  private[records] def read(
      column: BytesColumn,
      row: Int,
      exactClass: Option[Class[_]],
      admitted: Class[_] => Unit): AnyRef =
    withEnoughStack {
      // Kryo writes to its input while it reads a string, so a second try needs its own copy.
      input.setBuffer(column(row))
      admission = admitted
      try
        exactClass match {
          case Some(known) =>
            admit(known)
            kryo.readObject(input, known).asInstanceOf[AnyRef]
          case None => kryo.readClassAndObject(input)
        }
      finally {
        input.setBuffer(Array.emptyByteArray)
        admission = AnyClass
      }
    }

  /** Describes, for [[KryoFields]], the classes that are read field by field while `body` runs. */
  def describeReads(body: => Unit): Seq[String] = {
    val classes = mutable.Set.empty[Class[_]]
    built = Some(classes)
    try body
    finally built = None
    classes.toSeq.filterNot(JavaClasses.isHidden).filter(isReadByFields).map(KryoFields.describe)
  }

  /** Whether the job, or the class itself, has said how the class must be written. */
  private[records] def hasUserSerializer(runtimeClass: Class[_]): Boolean =
    serializerOf(runtimeClass).exists {
      case _: JavaFallback => false
      case _: JavaSerializer => true
      case other => !ExactResolver.isStock(other)
    }

  /** Whether Kryo would copy just these fields, as columns do. */
  private[records] def copiesFields(runtimeClass: Class[_], fields: Set[Field]): Boolean = {
    val annotations = fields.flatMap(_.getAnnotations).map(_.annotationType.getName)
    val copies = serializerOf(runtimeClass).exists {
      case plain: FieldSerializer[_] if plain.getClass == classOf[FieldSerializer[_]] =>
        plain.getFields.map(_.getField).toSet == fields
      case _ => false
    }
    copies && !annotations.exists(_.startsWith(KryoPackage)) &&
    !(exact && ExactResolver.hasHooks(runtimeClass))
  }

  private def isReadByFields(runtimeClass: Class[_]): Boolean =
    Option(kryo.getClassResolver.getRegistration(runtimeClass))
      .exists(_.getSerializer.getClass == classOf[FieldSerializer[_]])

  // Registers nothing, which would defeat spark.kryo.registrationRequired.
  private def serializerOf(runtimeClass: Class[_]): Option[Serializer[_]] =
    Option(kryo.getClassResolver.getRegistration(runtimeClass))
      .map(_.getSerializer)
      .orElse(Try[Serializer[_]](kryo.getDefaultSerializer(runtimeClass)).toOption)

  /** Kryo recurses for each link of a chain, of which a task's stack holds a few thousand. */
  private def withEnoughStack[Result](body: => Result): Result =
    try body
    catch {
      case _: StackOverflowError =>
        kryo.reset()
        val retry = new FutureTask[Result](() => body)
        new Thread(null, retry, "colstash-deep-value", DeepStackBytes).start()
        // Not interruptible, because that thread is using the Kryo.
        while (!retry.isDone) {
          LockSupport.parkNanos(1000000)
        }
        try retry.get()
        catch {
          case failed: ExecutionException =>
            throw failed.getCause match {
              case _: StackOverflowError =>
                new IllegalStateException(
                  "it is nested too deeply, or has a cycle and spark.kryo.referenceTracking is off")
              case other => other
            }
        }
    }

  private def admit(named: Class[_]): Unit = admission(named)

  private def notice(written: AnyRef): Unit = {
    metEnclosing ||= enclosing.exists(_ eq written)
    sharing.meet(written)
  }

  private final class WatchingReferences extends MapReferenceResolver {
    override def addWrittenObject(written: AnyRef): Int = {
      notice(written)
      super.addWrittenObject(written)
    }

    // Most serializers build an object after its parts, so a part cannot refer back to it.
    override def getWrittenId(value: AnyRef): Int = {
      val id = super.getWrittenId(value)
      if (exact && id != -1 && !value.isInstanceOf[String] && (value ne None) && (value ne Nil)) {
        mayBeUnreadable ||= !serializerOf(value.getClass).exists(_.isInstanceOf[FieldSerializer[_]])
      }
      id
    }

    override def setReadObject(id: Int, value: AnyRef): Unit = {
      for (classes <- built if value != null) {
        classes += value.getClass
      }
      super.setReadObject(id, value)
    }

    override def getReadObject(runtimeClass: Class[_], id: Int): AnyRef =
      super.getReadObject(runtimeClass, id) match {
        case null if exact =>
          throw new KryoException(
            s"a ${runtimeClass.getName} is referred to from inside itself, so it cannot be " +
              "rebuilt; an array, a java.util.ArrayList or a plain class can be")
        case found => found
      }
  }
}

private object NamedKryo {
  private val AnyClass: Class[_] => Unit = _ => ()
  private val BufferBytes = 4096
  private val MostKeptBytes = 1 << 20
  private val DeepStackBytes = 512L << 20
  private val KryoPackage = "com.esotericsoftware.kryo."
}
