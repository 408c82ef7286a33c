package colstash.spark.internal.records

import java.lang.reflect.Modifier

import scala.util.Try

import colstash.spark.ColstashException
import colstash.spark.internal.columns.Field

/**
 * Kryo writes an object's fields with no names, so a class that has changed would be filled with the
 * wrong values. A saved schema lists the fields that each such class had.
 */
private[colstash] object KryoFields {
  private val Key = "colstash:jvm_kryo_fields"

  /** The class's name, and then its fields. */
  private[records] def describe(runtimeClass: Class[_]): String =
    (runtimeClass.getName +: fieldsOf(runtimeClass)).mkString(" ")

  def recorded(schema: Field, descriptions: Seq[String]): Field =
    if (descriptions.isEmpty) schema
    else schema.annotated(Key, descriptions.distinct.sorted.mkString("\n"))

  /** Throws if a class that was recorded has other fields now. */
  private[records] def check(records: Field, catalog: Catalog): Unit =
    for {
      description <- records.annotation(Key).iterator.flatMap(_.linesIterator)
      words = description.split(' ').toSeq
      // One that is gone is an error only if it is read: its field may have been dropped.
      runtimeClass <- Try(catalog.load(words.head, Key)).toOption
    } {
      val (before, now) = (words.tail, fieldsOf(runtimeClass))
      if (before != now) {
        throw new ColstashException(
          s"Kryo wrote ${words.head}${SavedBy.of(records).remark} with the fields " +
            s"[${before.mkString(", ")}], and cannot read it with [${now.mkString(", ")}]")
      }
      // The bytes do not name these.
      now.flatMap(_.split(':').lift(1)).foreach(SavedBy.of(records).checkKryo)
    }

  // A value names its own class, unless that of its field is final, as a primitive is. Vector
  // is final only in Scala 2.12, where Kryo is told to name it all the same.
  private def fieldsOf(runtimeClass: Class[_]): Seq[String] =
    RecordClass
      .allFields(runtimeClass)
      .filterNot(field => Modifier.isTransient(field.getModifiers) || field.isSynthetic)
      .map { field =>
        val isFinal =
          Modifier.isFinal(field.getType.getModifiers) && field.getType != classOf[Vector[_]]
        if (isFinal) s"${field.getName}:${field.getType.getTypeName}" else field.getName
      }
      .sorted
}
