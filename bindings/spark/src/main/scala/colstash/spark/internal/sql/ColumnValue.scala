package colstash.spark.internal.sql

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnVector}

import colstash.spark.internal.columns.Column

/** Expressions for the value that a column has in the row whose number is their only input. */
private[sql] object ColumnValue {
  private val RowNumber = BoundReference(0, IntegerType, nullable = false)

  def apply(column: Column, dataType: DataType): Expression =
    if (Types.isOpaque(dataType)) FromUnsafeRow(ColumnValue(column, BinaryType), dataType)
    else FromVector(Vectors(column, dataType), dataType, RowNumber)

  /** Generated code gives each column a call site of its own, which the JVM can inline. */
  private final case class FromVector(vector: ColumnVector, dataType: DataType, child: Expression)
      extends UnaryExpression {
    override def nullable: Boolean = true

    override def eval(input: InternalRow): Any = valueAt(vector, input.getInt(0))

    override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
      val source = context.addReferenceObj("vector", vector, classOf[ColumnVector].getName)
      val row = child.genCode(context)
      val value = CodeGenerator.getValueFromVector(source, vector.dataType, row.value)
      result.copy(code = code"""
        ${row.code}
        boolean ${result.isNull} = $source.isNullAt(${row.value});
        ${CodeGenerator.javaType(dataType)} ${result.value} =
          ${result.isNull} ? ${CodeGenerator.defaultValue(dataType)} : $value;""")
    }

    override protected def withNewChildInternal(newChild: Expression): Expression =
      copy(child = newChild)
  }

  private final case class FromUnsafeRow(child: Expression, dataType: DataType)
      extends UnaryExpression
      with CodegenFallback {

    override protected def nullSafeEval(value: Any): Any = {
      val bytes = value.asInstanceOf[Array[Byte]]
      val holder = new UnsafeRow(1)
      holder.pointTo(bytes, bytes.length)
      holder.get(0, dataType)
    }

    override protected def withNewChildInternal(newChild: Expression): Expression =
      copy(child = newChild)
  }

  /* For when Spark does not generate code. Its typed getters know every type; its generic ones
   * don't. */
  private def valueAt(vector: ColumnVector, row: Int): Any =
    if (vector.isNullAt(row)) null
    else {
      val holder = new ColumnarArray(vector, row, 1)
      InternalRow.getAccessor(vector.dataType)(holder, 0)
    }
}
