package colstash.spark.bench

/** A contest between `df.cache()` as Spark comes, and with the plugin as its only setting. */
abstract class TableContest extends Contest {
  override protected def contenders: Seq[(String, Map[String, String])] =
    Seq("stock" -> Map.empty[String, String], "colstash" -> Contest.Plugin)
}
