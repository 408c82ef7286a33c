package colstash.spark.internal.jobs

import org.apache.spark.{Dependency, NarrowDependency, Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row, SparkSession, SQLContext}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.sources.{BaseRelation, TableScan}
import org.apache.spark.sql.types.StructType

/**
 * What lies under a stage's cache, and so where a partition that the cache lacks comes from. That
 * changes as the stage is saved and its job ends, even for the queries that are already planned.
 *
 * @param origin one of [[Origins]]. Those that follow it are given the partitions of the first
 */
private[jobs] final class StageRDD(@volatile private var origin: RDD[InternalRow])
    extends RDD[InternalRow](origin.context, Nil) {
  @transient private val firstPartitions = origin.partitions

  def readFrom(next: RDD[InternalRow]): Unit = origin = next

  override protected def getPartitions: Array[Partition] = firstPartitions

  // The scheduler reads an RDD's dependencies with no lock, so the list itself must never change.
  override protected def getDependencies: Seq[Dependency[_]] =
    List(new NarrowDependency[InternalRow](null) {
      override def rdd: RDD[InternalRow] = origin
      override def getParents(partition: Int): Seq[Int] = List(partition)
    })

  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] =
    origin.iterator(split, task)
}

/** The leaf of a stage's DataFrame, whether that was computed or loaded. */
private[jobs] final class StageRelation(
    session: SparkSession,
    val run: AnyRef,
    val name: String,
    val schema: StructType,
    val rdd: StageRDD)
    extends BaseRelation
    with TableScan {

  /** As in StageRecord. It is set before the stage is returned. */
  @volatile var rows: Long = 0

  lazy val frame: DataFrame = session.baseRelationToDataFrame(this)

  def readAll(): RDD[InternalRow] = scan(frame.select("*"))

  /** Returns once every partition is in the cache. */
  def fill(): Unit = scan(frame.select()).foreachPartition(_.hasNext: Unit)

  // Adaptive execution would fill the cache in a job of its own, and may drop empty partitions.
  private def scan(columns: DataFrame) = columns.queryExecution.sparkPlan.execute()

  override def sqlContext: SQLContext = session.sqlContext
  override def needConversion: Boolean = false
  override def buildScan(): RDD[Row] = rdd.asInstanceOf[RDD[Row]]
  override def toString: String = s"colstash stage '$name'"
}
