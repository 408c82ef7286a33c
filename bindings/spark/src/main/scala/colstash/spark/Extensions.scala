package colstash.spark

import org.apache.spark.sql.{SparkSessionExtensions, SparkSessionExtensionsProvider}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}

import colstash.spark.internal.Support
import colstash.spark.internal.sql.{BroadcastSmallScans, ReadColumns, SetUp, WideScans}

/** For `spark.sql.extensions`: lets generated code read a cached table's columns directly. */
final class Extensions extends SparkSessionExtensionsProvider {
  Support.check()

  /** Adds rules that act only on the tables that [[CacheSerializer]] keeps. */
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectRuntimeOptimizerRule(_ => BroadcastSmallScans)
    extensions.injectQueryStagePrepRule(_ => WideScans)
    extensions.injectColumnar(SetUp.expectSerializer)
    extensions.injectColumnar { _ =>
      new ColumnarRule {
        override def postColumnarTransitions: Rule[SparkPlan] = ReadColumns
      }
    }
  }
}
