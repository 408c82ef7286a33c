package colstash.spark.internal.rdd

import java.io.ObjectInputStream

import com.esotericsoftware.kryo.{Kryo, Serializer}
import com.esotericsoftware.kryo.io.{Input, Output}
import org.apache.spark.serializer.KryoRegistrator

/** Classes of records for the tests. */
object Samples {
  final case class Person(id: String, age: Int)
  final case class Blank()
  final case class Quoted(`first name`: String, value: Int)
  final case class Box(content: Any)

  final case class Primitives(
      boolean: Boolean,
      byte: Byte,
      short: Short,
      char: Char,
      int: Int,
      long: Long,
      float: Float,
      double: Double)

  sealed trait Pet extends Product with Serializable
  final case class Cat(name: String) extends Pet
  final case class Dog(name: String, tricks: Int) extends Pet
  case object Goldfish extends Pet

  object Weekday extends Enumeration {
    val Monday: Value = Value
  }

  final case class Metres(length: Double) extends AnyVal
  final case class Trip(distance: Metres, detour: Option[Metres])

  abstract class Account(private val secret: Int) extends Serializable {
    def inheritedSecret: Int = secret
  }

  final case class Savings(owner: String) extends Account(owner.length) {
    private val secret = -owner.length
    var balance = 0L
    @transient var session: String = "open"
    @transient lazy val shout: String = owner.toUpperCase
    lazy val opened: Long = System.nanoTime()

    def ownSecret: Int = secret
  }

  sealed trait Tree extends Product with Serializable
  final case class Leaf(value: Int) extends Tree
  final case class Fork(left: Tree, right: Tree) extends Tree
  final case class Bush(children: List[Tree]) extends Tree

  final class Link(val value: Int, var next: Link) extends Serializable

  final class Parent(val name: String) extends Serializable {
    val children = new java.util.LinkedList[Child]
  }
  final class Child(val parent: Parent) extends Serializable

  final class Library(val town: String) extends Serializable {
    final class Book(val title: String) extends Serializable {
      def describe: String = s"$title in $town"
    }
  }

  /** Only whole once Java's serialization has called it back. */
  final class Indexed(val words: List[String]) extends Serializable {
    @transient var positions: Map[String, Int] = words.zipWithIndex.toMap

    private def readObject(in: ObjectInputStream): Unit = {
      in.defaultReadObject()
      positions = words.zipWithIndex.toMap
    }
  }

  final class Replaced(@transient val text: String) extends Serializable {
    private def writeReplace(): AnyRef = Replacement(text)
  }

  final case class Replacement(text: String) {
    private def readResolve(): AnyRef = new Replaced(text)
  }

  final class Tagged(val tag: String) extends java.util.ArrayList[String] {
    def this() = this(null)
  }

  final class Peer(var peers: AnyRef) extends Serializable

  final class Counter(var value: Int, val digits: Array[Int]) extends Serializable

  final case class Connection(worker: Thread)
  final case class Service(name: String, connections: List[Connection])

  final case class Celsius(degrees: Int, via: String = "constructor")

  final class CelsiusRegistrator extends KryoRegistrator {
    def registerClasses(kryo: Kryo): Unit = kryo.register(
      classOf[Celsius],
      new Serializer[Celsius] {
        def write(kryo: Kryo, out: Output, value: Celsius): Unit = out.writeInt(value.degrees)
        def read(kryo: Kryo, in: Input, wanted: Class[Celsius]): Celsius =
          Celsius(in.readInt(), "serializer")
      }
    ): Unit
  }

  def person(index: Int): Person = Person("id-" + index, index * 31 % 97)

  def pet(index: Int): Pet = index % 3 match {
    case 0 => Cat(s"cat $index")
    case 1 => Dog(s"dog $index", index)
    case _ => Goldfish
  }

  /** Arrays of different numbers of dimensions are so many different classes. */
  def ofManyClasses(count: Int): Seq[Any] =
    (1 to count).map(depth =>
      java.lang.reflect.Array.newInstance(classOf[Int], Seq.fill(depth)(0): _*))
}
