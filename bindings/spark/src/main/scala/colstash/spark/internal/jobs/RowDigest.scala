package colstash.spark.internal.jobs

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow, XXH64}
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.types.UTF8String

/**
 * Hashes of a run of rows.
 *
 * @param anyOrder is the same for the same rows in another order
 */
private[jobs] final case class RowDigest(count: Long, inOrder: Long, anyOrder: Long) {

  def followedBy(next: RowDigest): RowDigest = {
    val shift = BigInt(RowDigest.Factor).modPow(next.count, BigInt(1) << 64).toLong
    RowDigest(count + next.count, inOrder * shift + next.inOrder, anyOrder + next.anyOrder)
  }
}

private[jobs] object RowDigest {
  private val Factor = 0x5851f42d4c957f2dL

  /** Takes one row after another. */
  final class Builder(schema: StructType) {
    private val project = UnsafeProjection.create(schema)
    private var count, inOrder, anyOrder = 0L

    /** Returns a copy, which lasts until the next. */
    def add(row: InternalRow): UnsafeRow = {
      val flat = project(row)
      val hash =
        XXH64.hashUnsafeBytes(flat.getBaseObject, flat.getBaseOffset, flat.getSizeInBytes, 0)
      count += 1
      inOrder = inOrder * Factor + hash
      anyOrder += hash
      flat
    }

    def result: RowDigest = RowDigest(count, inOrder, anyOrder)
  }

  def of(rows: Iterator[InternalRow], schema: StructType): RowDigest = {
    val builder = new Builder(schema)
    rows.foreach(builder.add)
    builder.result
  }

  /** Runs a Spark job. */
  def ofPartitions(rows: RDD[InternalRow], schema: StructType): Vector[RowDigest] = {
    // As numbers, because Kryo may have been told to refuse every class that it was not given.
    val numbers = rows.mapPartitions { partition =>
      val digest = of(partition, schema)
      Iterator(digest.count, digest.inOrder, digest.anyOrder)
    }
    numbers.collect().grouped(3).map(three => RowDigest(three(0), three(1), three(2))).toVector
  }

  /** However the rows are cut into partitions. Runs a Spark job. */
  def ofAll(rows: RDD[InternalRow], schema: StructType): Long =
    hash(schema, ofPartitions(rows, schema).foldLeft(RowDigest(0, 0, 0))(_.followedBy(_)) :: Nil)

  def hash(schema: StructType, partitions: Seq[RowDigest]): Long =
    partitions.foldLeft(hash(schema.json)) { (sum, partition) =>
      XXH64.hashLong(partition.inOrder, XXH64.hashLong(partition.count, sum))
    }

  def hash(text: String): Long = XXH64.hashUTF8String(UTF8String.fromString(text), 0)
}
