package colstash.spark.internal.records

import com.esotericsoftware.kryo.Serializer

/** How Scala 2.13 reads what 2.12 saved. */
private[records] object OtherScala {
  private val Wrapped = """scala\.collection\.mutable\.WrappedArray(\$of\w+)""".r
  private val Hashed = """(scala\.collection\.immutable\.Hash(?:Map|Set))\$(?:Empty)?Hash.+""".r

  /** The name that a class of the other Scala has here, or else its own. */
  def localName(className: String): String = className match {
    case Wrapped(kind) => s"scala.collection.immutable.ArraySeq$kind"
    case Hashed(family) => family
    case _ => className
  }

  /** The classes whose Kryo bytes can be read in this direction only. */
  val alsoPortable: Set[String] = Set.empty

  val wasLeftToJava: String => Boolean = _ => false

  val serialStandIn: String => Option[Class[_]] = _ => None

  /** Makes a serializer write the bytes that the other Scala's would. Those of 2.13 are the rule. */
  val align: Serializer[_] => Unit = _ => ()
}
