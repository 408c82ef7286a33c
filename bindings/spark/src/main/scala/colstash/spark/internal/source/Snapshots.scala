package colstash.spark.internal.source

import java.util.WeakHashMap

import scala.collection.concurrent.TrieMap

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.QueryPlanningTracker

import colstash.spark.internal.files.SavedDataset

/** Reads a manifest once for each query, so that all its scans and subqueries see the same rows. */
private[source] object Snapshots {
  private val byQuery = new WeakHashMap[QueryPlanningTracker, TrieMap[Path, Option[SavedDataset]]]

  def apply(location: Location): Option[SavedDataset] = {
    def read() = SavedDataset.find(location.directory())
    QueryPlanningTracker.get.fold(read()) { query =>
      val seen = synchronized(byQuery.computeIfAbsent(query, _ => TrieMap.empty))
      seen.getOrElseUpdate(location.path, read())
    }
  }
}
