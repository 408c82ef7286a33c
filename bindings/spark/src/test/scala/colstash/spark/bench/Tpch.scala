package colstash.spark.bench

import org.apache.spark.sql.SparkSession
import org.apache.spark.storage.StorageLevel

/** TPC-H's scan-heavy queries on cached tables. Takes a directory of the tables as Parquet. */
object Tpch extends TableContest {
  private val Tables =
    Seq("lineitem", "orders", "part", "partsupp", "customer", "supplier", "nation", "region")

  private val Revenue = "l_extendedprice * (1 - l_discount)"

  private def partsOf(brand: Int, size: String, boxes: String, least: Int, largest: Int): String = {
    val containers = boxes.split(' ').map(box => s"'$size $box'").mkString(", ")
    s"""(p_partkey = l_partkey and p_brand = 'Brand#$brand' and p_container in ($containers)
        and l_quantity between $least and ${least + 10} and p_size between 1 and $largest
        and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')"""
  }

  /** With the validation parameters of the Transaction Processing Performance Council. */
  private val Queries = Seq(
    1 -> s"""
      select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum($Revenue),
        sum($Revenue * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount),
        count(*)
      from lineitem where l_shipdate <= date '1998-12-01' - interval '90' day
      group by 1, 2 order by 1, 2""",
    6 -> """
      select sum(l_extendedprice * l_discount) from lineitem
      where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
        and l_discount between 0.05 and 0.07 and l_quantity < 24""",
    12 -> """
      select l_shipmode,
        sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH' then 1 else 0 end),
        sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH'
          then 1 else 0 end)
      from orders, lineitem
      where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP')
        and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
        and l_receiptdate >= date '1994-01-01' and l_receiptdate < date '1995-01-01'
      group by 1 order by 1""",
    14 -> s"""
      select 100.00 * sum(case when p_type like 'PROMO%' then $Revenue else 0 end) / sum($Revenue)
      from lineitem, part
      where l_partkey = p_partkey
        and l_shipdate >= date '1995-09-01' and l_shipdate < date '1995-10-01'""",
    19 -> s"""
      select sum($Revenue) from lineitem, part
      where ${partsOf(12, "SM", "CASE BOX PACK PKG", least = 1, largest = 5)}
        or ${partsOf(23, "MED", "BAG BOX PKG PACK", least = 10, largest = 10)}
        or ${partsOf(34, "LG", "CASE BOX PACK PKG", least = 20, largest = 15)}"""
  )

  override protected def measure(
      name: String,
      spark: SparkSession,
      arguments: Seq[String]): Unit = {
    val tables = Tables.map { table =>
      val rows = spark.read.parquet(s"${arguments.head}/$table.parquet")
      rows.createOrReplaceTempView(table)
      rows.persist(StorageLevel.OFF_HEAP)
    }
    time("caching, cold", rounds = 1, warmUps = 0)(tables.map(_.count()))
    reportBytes("cached", spark)
    val times = for ((number, query) <- Queries) yield {
      // One run of query 1 is as long as several of any other.
      val (rounds, warmUps) = if (number == 1) (3, 1) else (5, 6)
      time(s"query $number", rounds, warmUps)(spark.sql(query).collect().mkString)
    }
    report("geometric mean, ms", math.exp(times.map(math.log).sum / times.length))
  }
}
