package colstash.spark.bench

import java.util.SplittableRandom

import org.apache.spark.mllib.clustering.KMeans
import org.apache.spark.mllib.linalg.{DenseVector, Vectors}
import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

import colstash.spark._

/** MLlib's K-means on cached vectors of 20 random doubles. Takes the number of vectors. */
object KMeansRecords extends Contest {
  private val Registered = Contest.Kryo ++ Contest.offHeap("4g") ++
    Map("spark.kryo.classesToRegister" -> classOf[DenseVector].getName)

  override protected def contenders: Seq[(String, Map[String, String])] =
    Seq("on-heap objects", "registered Kryo", "persistColumnar").map(_ -> Registered)

  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val rows = arguments.headOption.fold(1000000)(_.toInt)
    val source = spark.sparkContext.parallelize(0 until rows, 1).mapPartitions { numbers =>
      val random = new SplittableRandom(1)
      numbers.map(_ => Vectors.dense(Array.fill(20)(random.nextDouble())))
    }
    val vectors = name match {
      case "on-heap objects" => source.persist(StorageLevel.MEMORY_ONLY)
      case "registered Kryo" => source.persist(StorageLevel.OFF_HEAP)
      case _ => source.persistColumnar(StorageLevel.OFF_HEAP)
    }
    vectors.count()
    reportBytes(spark)

    val kMeans = new KMeans().setK(10).setMaxIterations(10).setEpsilon(0).setSeed(1)
    kMeans.setInitializationMode(KMeans.RANDOM)
    time("10 clusters, 10 iterations", rounds = 3, warmUps = 1)(
      kMeans.run(vectors).trainingCost): Unit
  }
}
