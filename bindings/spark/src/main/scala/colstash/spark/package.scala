package colstash

import scala.reflect.ClassTag
import scala.reflect.runtime.universe.WeakTypeTag

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Dataset, SparkSession}
import org.apache.spark.storage.StorageLevel

import colstash.spark.internal.{Support, Using}
import colstash.spark.internal.files.{Directory, SavedDataset}
import colstash.spark.internal.rdd.{ColumnarRDD, SavedRecords}
import colstash.spark.internal.records.{ScalaTypes, Wanted}
import colstash.spark.internal.sql.SavedTable

/**
 * `import colstash.spark._` adds these methods to Spark's classes. Java finds them in
 * [[colstash.spark.JavaColumnar]]. A `path` is a directory, on any of Hadoop's file systems.
 */
package object spark {

  /** What colstash adds to an RDD. */
  implicit class ColumnarRDDFunctions[T](private val records: RDD[T]) extends AnyVal {

    /**
     * An RDD of the same records, which keeps them as encoded blocks once they are computed. Use the
     * result: the RDD that this is called on is not changed.
     *
     * A block has one schema. A record that does not fit it starts a block with a wider one, and
     * small blocks are then joined.
     *
     * @param level says whether to use memory and disk, and how many copies to keep
     */
    def persistColumnar(level: StorageLevel = StorageLevel.MEMORY_AND_DISK): RDD[T] = {
      Support.check()
      ColumnarRDD.persist(records, level)(records.toJavaRDD().classTag)
    }

    /**
     * Saves the records as a colstash dataset, replacing any that is at `path`.
     *
     * It merges the schemas of all blocks before it writes any. So an RDD that `persistColumnar`
     * did not return is kept on the executors' disks while it runs.
     */
    def saveColumnar(path: String): Unit = {
      Support.check()
      SavedRecords.save(records, path)(records.toJavaRDD().classTag)
    }
  }

  /** What colstash adds to a SparkContext. */
  implicit class ColumnarContextFunctions(private val context: SparkContext) extends AnyVal {

    /**
     * The records that an RDD saved, in the same partitions. Reads only the manifest now. A class
     * that `T` cannot hold is an error, and so is a null where it has a primitive. What the schema
     * shows is reported at once, and the rest by the task that reads it.
     *
     * Generic code that has only a `ClassTag` for `T` does not know its arguments, so it refuses a
     * null wherever they could be a primitive. Give it a `TypeTag`. The same goes for the fields
     * of a class that is declared inside a method: declare it outside.
     */
    def loadColumnar[T: ClassTag: WeakTypeTag](path: String): RDD[T] = loadColumnar[T](path, Nil)

    /** @param allow other classes, with their subclasses, that a serializer may build on the way */
    def loadColumnar[T: ClassTag: WeakTypeTag](path: String, allow: Seq[Class[_]]): RDD[T] = {
      Support.check()
      SavedRecords.load[T](context, path, Wanted(ScalaTypes.of[T], allow))
    }

    /** Whether a save to `path` has finished. */
    def hasColumnar(path: String): Boolean = {
      Support.check()
      SavedDataset.exists(Directory(context, path))
    }
  }

  /** What colstash adds to a Dataset or a DataFrame. */
  implicit class ColumnarDatasetFunctions[T](private val dataset: Dataset[T]) extends AnyVal {

    /**
     * Saves the rows as a colstash dataset, replacing any that is at `path`. It uses the session's
     * Hadoop settings.
     */
    def saveColumnar(path: String): Unit = {
      Support.check()
      SavedTable.save(dataset.toDF(), path)
    }
  }

  /** What colstash adds to a SparkSession. */
  implicit class ColumnarSessionFunctions(private val session: SparkSession) extends AnyVal {

    /**
     * The columns of a saved dataset, whichever program saved it. Reads only its manifest now, with
     * this session's Hadoop settings.
     *
     * Every field is nullable, as from Parquet. Blocks with narrower types than the dataset are
     * widened. Categories, ordered or not, load as their values and compare as those do. Unsigned
     * integers load as the next wider type, and timestamps and durations as microseconds; a value
     * that would be rounded is an error.
     *
     * An RDD's records have a column for each field. If they are plain values or options, or a
     * record is null, there is a single column, `value`.
     */
    def loadColumnar(path: String): DataFrame = {
      Support.check()
      SavedTable.load(session, path)
    }

    /** Whether a save to `path` has finished. */
    def hasColumnar(path: String): Boolean = {
      Support.check()
      SavedDataset.exists(Directory(session, path))
    }

    /**
     * Runs `body` as a run of the [[Job]] `id`, whose checkpoints go under `directory`. They are
     * removed if it returns, unless `keep` is set, and kept for the next run if it throws.
     */
    def job[Result](directory: String, id: String, keep: Boolean = false)(
        body: Job => Result): Result = {
      Support.check()
      Using.resource(Job.open(session, directory, id)) { job =>
        val result = body(job)
        if (!keep && !job.hasEnded) {
          job.succeed()
        }
        result
      }
    }
  }
}
