package colstash.spark

import java.lang.reflect.InvocationTargetException
import java.net.URLClassLoader
import java.nio.file.Path

import scala.util.Try

import org.apache.spark.{SPARK_VERSION, SparkConf}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.execution.datasources.DataSource
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.Using

/** Enters the real jars of the other Sparks on this one, in each way that a program can. */
final class WrongJarSuite extends SparkFixture {
  private val right = Path.of(Programs.Jar)

  private def jarFor(version: String): Path = right.resolveSibling(version.take(4) match {
    case line @ ("3.5." | "4.0.") => s"colstash-spark-${line}jar"
    case _ => "colstash-spark.jar"
  })

  /** Has the classes of that jar in the place of the right one's. */
  private final class Instead(jar: Path) extends URLClassLoader(Array(jar.toUri.toURL), null) {
    override def findClass(name: String): Class[_] =
      if (findResource(name.replace('.', '/') + ".class") != null) super.findClass(name)
      else classOf[WrongJarSuite].getClassLoader.loadClass(name)
  }

  private def create(name: String)(loader: ClassLoader): Any =
    loader.loadClass(s"colstash.spark.$name").getConstructor().newInstance()

  private def lookUpFormat(loader: ClassLoader): Any = {
    val thread = Thread.currentThread
    val before = thread.getContextClassLoader
    thread.setContextClassLoader(loader)
    try DataSource.lookupDataSource("colstash", new SQLConf)
    finally thread.setContextClassLoader(before)
  }

  private def extension(of: String, method: String, arguments: (Class[_], AnyRef)*)(
      loader: ClassLoader): Any = {
    val functions = loader.loadClass(s"colstash.spark.package$$Columnar${of}Functions$$")
    functions
      .getMethod(s"$method$$extension", arguments.map(_._1): _*)
      .invoke(functions.getField("MODULE$").get(null), arguments.map(_._2): _*)
  }

  private def entries: Map[String, ClassLoader => Any] = {
    val records = classOf[RDD[_]] -> spark.sparkContext.parallelize(Seq("a"))
    val path = classOf[String] -> scratchDirectory().toString
    val level = classOf[StorageLevel] -> StorageLevel.MEMORY_ONLY
    val session = classOf[SparkSession] -> spark
    val table = classOf[Dataset[_]] -> spark.range(1)
    WrongJarSuite.Classes.map(name => name -> create(name) _).toMap ++
      Map[String, ClassLoader => Any](
        "Serializer" -> (_.loadClass("colstash.spark.Serializer")
          .getConstructor(classOf[SparkConf])
          .newInstance(new SparkConf)),
        "the data source" -> lookUpFormat,
        "persistColumnar" -> extension("RDD", "persistColumnar", records, level),
        "saveColumnar of records" -> extension("RDD", "saveColumnar", records, path),
        "saveColumnar of a table" -> extension("Dataset", "saveColumnar", table, path),
        "loadColumnar" -> extension("Session", "loadColumnar", session, path),
        "hasColumnar" -> extension("Session", "hasColumnar", session, path)
      )
  }

  for (wrong <- Running.earlier.map(jarFor).distinct if wrong != right) {
    test(s"${wrong.getFileName} says which jar this Spark needs") {
      val outcomes = entries.map { case (name, enter) =>
        val failure = Using.resource(new Instead(wrong)) { loader =>
          try Try(enter(loader)).failed.toOption
          catch { case unlinked: LinkageError => Some(unlinked) }
        }
        name -> failure.fold("no failure") {
          case call: InvocationTargetException => call.getCause.toString
          case other => other.toString
        }
      }
      val advice = s"needs ${right.getFileName} in the place of ${wrong.getFileName}"
      val expected = Seq("ColstashException", s"this is Spark $SPARK_VERSION", advice)
      val unhelpful = outcomes.filterNot(outcome => expected.forall(outcome._2.contains(_)))
      assert(unhelpful.isEmpty, unhelpful.mkString("\n", "\n", ""))
    }
  }
}

private object WrongJarSuite {
  private val Classes = Seq("Plugin", "Extensions", "CacheSerializer", "Registrator")
}
