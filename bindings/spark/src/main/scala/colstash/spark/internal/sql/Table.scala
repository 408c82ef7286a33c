package colstash.spark.internal.sql

import org.apache.spark.SparkContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{SpecificInternalRow, UnsafeProjection}
import org.apache.spark.sql.types.{DataType, IntegerType}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.LongAccumulator

import colstash.spark.internal.Using
import colstash.spark.internal.columns.{Field, StructColumn}
import colstash.spark.internal.jni.{Block, BlockScan, BlockWriter, Condition, WriteGuard}
import colstash.spark.internal.storage.Batches

/** Columns as colstash and Spark type them, and a task's way from rows to blocks and back. */
private[sql] final case class Table(columns: Seq[(Field, DataType)]) {
  def field: Field = Field.table(columns.map(_._1))

  /** Writers that have taken their rows. Whoever pulls one must finish it. */
  def write(rows: Iterator[InternalRow], blockBytes: => Long): Iterator[BlockWriter] = {
    val staged = new StructColumn(field)
    val appender = RowAppender(staged, columns.map(_._2))
    def fill(writer: BlockWriter): Unit =
      while (!writer.isFull && rows.hasNext) {
        appender.append(rows.next())
        writer.endRow()
      }
    val guard = new WriteGuard
    Iterator.continually(guard(rows.hasNext)).takeWhile(identity).map { _ =>
      guard(BlockWriter.filled(staged, blockBytes)(fill))
    }
  }

  /** Each batch lasts until the next is asked for. */
  def readBatches(
      sources: Iterator[Table.Source],
      skipped: LongAccumulator): Iterator[ColumnarBatch] = {
    val decoded = new StructColumn(field)
    val batches = new Batches(sources.map(_.scan(decoded)), skipped.add(_))
    val vectors = decoded.children.zip(columns.map(_._2)).map((Vectors.apply _).tupled).toArray
    Iterator.continually(batches.next()).takeWhile(identity).map { _ =>
      new ColumnarBatch(vectors, decoded.length)
    }
  }

  /** Each row is an UnsafeRow, which lasts until the next. */
  def readRows(sources: Iterator[Table.Source], skipped: LongAccumulator): Iterator[InternalRow] = {
    val decoded = new StructColumn(field)
    val batches = new Batches(sources.map(_.scan(decoded)), skipped.add(_))
    val values = decoded.children.zip(columns.map(_._2)).map((ColumnValue.apply _).tupled)
    val project = UnsafeProjection.create(values)
    val position = new SpecificInternalRow(Seq(IntegerType))

    new Iterator[InternalRow] {
      private var row = 0
      private var end = 0

      override def hasNext: Boolean = {
        if (row == end && batches.next()) {
          row = 0
          end = decoded.length
        }
        row < end
      }

      override def next(): InternalRow =
        if (!hasNext) Iterator.empty.next()
        else {
          position.setInt(0, row)
          row += 1
          project(position)
        }
    }
  }
}

private[sql] object Table {

  def named(columns: Seq[(String, DataType)]): Table =
    Table(columns.toVector.map { case (name, dataType) => Types.field(name, dataType) -> dataType })

  /** Counts the chunks that one query's filter rules out. Spark shows it on the stage's page. */
  def skippedChunks(context: SparkContext): LongAccumulator =
    context.longAccumulator("colstash chunks skipped")

  /** A pin on a block, and how to scan it. */
  final case class Source(block: Block, filter: Seq[Condition], as: Option[Field] = None) {
    def scan(into: StructColumn): BlockScan = Using.resource(block)(_.scan(into, filter, as))
  }
}
