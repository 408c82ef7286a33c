package colstash.spark.internal.jobs

import java.util.{List => JavaList, Map => JavaMap}

import org.apache.spark.sql.{Column, DataFrame}

/** What Py4J cannot say to a [[JobRun]] itself. */
private[colstash] object PythonCalls {

  def describe(column: Column): String = PlanSources.describe(column)

  /** @param inputs null if the stage names none */
  def find(
      call: StageCall,
      version: String,
      code: JavaMap[String, String],
      inputs: JavaList[AnyRef]): Step[DataFrame] = {
    val parts = Map.newBuilder[String, String]
    code.forEach((part, digest) => parts += part -> digest: Unit)
    call.find(version, parts.result(), Option(inputs).map(_.toArray.toSeq))
  }
}
