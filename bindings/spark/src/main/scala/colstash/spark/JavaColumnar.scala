package colstash.spark

import scala.annotation.varargs
import scala.reflect.ClassTag

import org.apache.spark.api.java.{JavaPairRDD, JavaRDD, JavaRDDLike, JavaSparkContext}
import org.apache.spark.sql.{Dataset, Row, SparkSession}
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.rdd.SavedRecords
import colstash.spark.internal.records.{Declared, Wanted}

/** For Java: what `import colstash.spark._` gives Scala, as static methods of the same names. */
object JavaColumnar {

  /** Persists at `MEMORY_AND_DISK`. Use the result: `records` is not changed. */
  def persistColumnar[T](records: JavaRDD[T]): JavaRDD[T] =
    records.wrapRDD(records.rdd.persistColumnar())

  /**
   * An RDD of the same records, which keeps them as encoded blocks once they are computed.
   *
   * @param level says whether to use memory and disk, and how many copies to keep
   */
  def persistColumnar[T](records: JavaRDD[T], level: StorageLevel): JavaRDD[T] =
    records.wrapRDD(records.rdd.persistColumnar(level))

  /** Persists at `MEMORY_AND_DISK`. Use the result: `pairs` is not changed. */
  def persistColumnar[K, V](pairs: JavaPairRDD[K, V]): JavaPairRDD[K, V] =
    pairs.wrapRDD(pairs.rdd.persistColumnar())

  /** An RDD of the same pairs and partitioner, which keeps them as encoded blocks at `level`. */
  def persistColumnar[K, V](pairs: JavaPairRDD[K, V], level: StorageLevel): JavaPairRDD[K, V] =
    pairs.wrapRDD(pairs.rdd.persistColumnar(level))

  /** Saves the records of any of Java's RDDs, replacing any dataset that is at `path`. */
  def saveColumnar(records: JavaRDDLike[_, _], path: String): Unit = records.rdd.saveColumnar(path)

  /** Saves the rows as a colstash dataset, replacing any that is at `path`. */
  def saveColumnar(dataset: Dataset[_], path: String): Unit = dataset.saveColumnar(path)

  /**
   * The records that an RDD saved, in the same partitions. Reads only the manifest now. A class
   * that `recordClass` cannot hold is an error.
   *
   * @param allow other classes, with their subclasses, that a serializer may build on the way
   */
  @varargs def loadColumnar[T](
      context: JavaSparkContext,
      path: String,
      recordClass: Class[T],
      allow: Class[_]*): JavaRDD[T] = {
    val wanted = Wanted(Declared.raw(recordClass), allow.toVector)
    SavedRecords.load(context.sc, path, wanted)(ClassTag[T](recordClass)).toJavaRDD()
  }

  /** The columns of a saved dataset, whichever program saved it. Reads only its manifest now. */
  def loadColumnar(session: SparkSession, path: String): Dataset[Row] = session.loadColumnar(path)

  /** Whether a save to `path` has finished. */
  def hasColumnar(context: JavaSparkContext, path: String): Boolean = context.sc.hasColumnar(path)

  /** Whether a save to `path` has finished. */
  def hasColumnar(session: SparkSession, path: String): Boolean = session.hasColumnar(path)
}
