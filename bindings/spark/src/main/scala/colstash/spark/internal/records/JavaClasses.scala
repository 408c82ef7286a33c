package colstash.spark.internal.records

import java.lang.reflect.{Field, Modifier}

/** What Java 17 can say of a class, asked in a way that also works on Java 11. */
private[records] object JavaClasses {

  /** The JDK's packages that Spark opens to reflection. */
  private val OpenedBySpark =
    raw"java\.(io|net|nio|lang(\.invoke|\.reflect)?|util(\.concurrent(\.atomic)?)?)|" +
      raw"sun\.(nio\.c[hs]|util\.calendar)"

  /** Whether this Java lets reflection reach a field that Java 17 would not. */
  def isOpenOnlyHere(field: Field): Boolean = {
    val owner = field.getDeclaringClass
    Runtime.version.feature < 16 && owner.getModule.isNamed &&
    !owner.getPackageName.matches(OpenedBySpark) &&
    !Modifier.isPublic(field.getModifiers & owner.getModifiers)
  }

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
