package colstash.spark.servers

import org.apache.hadoop.conf.Configuration

/** A name node and two data nodes in this JVM, on loopback. `./dev test more servers` runs it. */
final class OnHdfs extends FileSystemContract {

  // By name, so that building the tests does not need Hadoop's minicluster.
  private lazy val cluster: AutoCloseable = {
    val conf = new Configuration
    conf.set("hdfs.minidfs.basedir", scratchDirectory().toString)
    conf.set("dfs.namenode.fs-limits.min-block-size", "0")
    val builders = Class.forName("org.apache.hadoop.hdfs.MiniDFSCluster$Builder")
    val builder = builders.getConstructor(classOf[Configuration]).newInstance(conf)
    builders.getMethod("numDataNodes", classOf[Int]).invoke(builder, Int.box(2))
    builders.getMethod("build").invoke(builder).asInstanceOf[AutoCloseable]
  }

  protected lazy val base: String =
    s"hdfs://127.0.0.1:${cluster.getClass.getMethod("getNameNodePort").invoke(cluster)}/tests"

  // Small blocks, so that reads cross them.
  protected def hadoop: Map[String, String] =
    Map("dfs.blocksize" -> "262144", "dfs.replication" -> "2")

  override protected def afterAll(): Unit =
    try super.afterAll()
    finally cluster.close()
}
