package colstash.spark.internal.records

import java.io.ObjectStreamClass

/** Lets Java's serialization read what the other Scala's library wrote, where only names differ. */
private[records] object JavaDescriptors {

  /** What to read a class as. It has the same fields, in the same order. */
  def local(written: ObjectStreamClass): ObjectStreamClass =
    OtherScala.serialStandIn(written.getName) match {
      case Some(standIn) => ObjectStreamClass.lookupAny(standIn)
      case None =>
        // The compiler gives these another serialVersionUID with each Scala.
        Renumbered
          .find(_.getName == written.getName)
          .map(ObjectStreamClass.lookup(_))
          .filter(own => fieldsOf(own) == fieldsOf(written))
          .getOrElse(written)
    }

  private val Renumbered = Seq[Class[_]](classOf[BigDecimal], classOf[Symbol])

  private def fieldsOf(description: ObjectStreamClass): Seq[String] =
    description.getFields.toSeq.map(_.toString)
}
