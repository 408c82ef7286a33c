package colstash.spark.internal.records

/** What Java 17 can say of a class, asked in a way that also links on Java 11. */
private[records] object JavaClasses {

  /** Whether the JVM made it up, as for a lambda, so that its name does not find it. */
  def isHidden(runtimeClass: Class[_]): Boolean = runtimeClass.getName.contains('/')

  def isRecord(runtimeClass: Class[_]): Boolean =
    Option(runtimeClass.getSuperclass).exists(_.getName == "java.lang.Record")

  /** The names of a record's fields, in the order that its constructor takes them. */
  def recordComponents(record: Class[_]): Seq[String] = {
    def call(target: AnyRef, method: String) = target.getClass.getMethod(method).invoke(target)
    val components = call(record, "getRecordComponents").asInstanceOf[Array[AnyRef]]
    components.toSeq.map(call(_, "getName").toString)
  }
}
