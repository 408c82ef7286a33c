-- The 22 questions of TPC-H in order, with the validation parameters of the Transaction Processing
-- Performance Council. A semicolon ends each.

-- 1: pricing summary
select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
  sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
  avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
from lineitem where l_shipdate <= date '1998-12-01' - interval '90' day
group by 1, 2 order by 1, 2;

-- 2: cheapest supplier
select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
from part, partsupp, supplier, nation, region
where p_partkey = ps_partkey and s_suppkey = ps_suppkey and s_nationkey = n_nationkey
  and n_regionkey = r_regionkey and r_name = 'EUROPE' and p_size = 15 and p_type like '%BRASS'
  and ps_supplycost = (
    select min(ps_supplycost) from partsupp, supplier, nation, region
    where p_partkey = ps_partkey and s_suppkey = ps_suppkey and s_nationkey = n_nationkey
      and n_regionkey = r_regionkey and r_name = 'EUROPE')
order by 1 desc, 3, 2, 4 limit 100;

-- 3: shipping priority
select l_orderkey, sum(l_extendedprice * (1 - l_discount)), o_orderdate, o_shippriority
from customer, orders, lineitem
where c_mktsegment = 'BUILDING' and c_custkey = o_custkey and l_orderkey = o_orderkey
  and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
group by 1, 3, 4 order by 2 desc, 3 limit 10;

-- 4: late orders
select o_orderpriority, count(*) from orders
where o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'
  and exists (select * from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
group by 1 order by 1;

-- 5: local suppliers' volume
select n_name, sum(l_extendedprice * (1 - l_discount))
from customer, orders, lineitem, supplier, nation, region
where c_custkey = o_custkey and l_orderkey = o_orderkey and l_suppkey = s_suppkey
  and c_nationkey = s_nationkey and s_nationkey = n_nationkey and n_regionkey = r_regionkey
  and r_name = 'ASIA' and o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'
group by 1 order by 2 desc;

-- 6: forecast of revenue
select sum(l_extendedprice * l_discount) from lineitem
where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
  and l_discount between 0.05 and 0.07 and l_quantity < 24;

-- 7: shipping between two nations
select seller.n_name, buyer.n_name, year(l_shipdate), sum(l_extendedprice * (1 - l_discount))
from supplier, lineitem, orders, customer, nation seller, nation buyer
where s_suppkey = l_suppkey and o_orderkey = l_orderkey and c_custkey = o_custkey
  and s_nationkey = seller.n_nationkey and c_nationkey = buyer.n_nationkey
  and ((seller.n_name = 'FRANCE' and buyer.n_name = 'GERMANY')
    or (seller.n_name = 'GERMANY' and buyer.n_name = 'FRANCE'))
  and l_shipdate between date '1995-01-01' and date '1996-12-31'
group by 1, 2, 3 order by 1, 2, 3;

-- 8: market share
select year(o_orderdate),
  sum(case when seller.n_name = 'BRAZIL' then l_extendedprice * (1 - l_discount) else 0 end)
    / sum(l_extendedprice * (1 - l_discount))
from part, lineitem, supplier, orders, customer, nation buyer, nation seller, region
where p_partkey = l_partkey and s_suppkey = l_suppkey and l_orderkey = o_orderkey
  and o_custkey = c_custkey and c_nationkey = buyer.n_nationkey and buyer.n_regionkey = r_regionkey
  and r_name = 'AMERICA' and s_nationkey = seller.n_nationkey and p_type = 'ECONOMY ANODIZED STEEL'
  and o_orderdate between date '1995-01-01' and date '1996-12-31'
group by 1 order by 1;

-- 9: profit by product type
select n_name, year(o_orderdate),
  sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity)
from part, lineitem, supplier, partsupp, orders, nation
where s_suppkey = l_suppkey and ps_suppkey = l_suppkey and ps_partkey = l_partkey
  and p_partkey = l_partkey and o_orderkey = l_orderkey and s_nationkey = n_nationkey
  and p_name like '%green%'
group by 1, 2 order by 1, 2 desc;

-- 10: returned items
select c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)), c_acctbal, n_name, c_address,
  c_phone, c_comment
from customer, orders, lineitem, nation
where c_custkey = o_custkey and l_orderkey = o_orderkey and c_nationkey = n_nationkey
  and o_orderdate >= date '1993-10-01' and o_orderdate < date '1994-01-01' and l_returnflag = 'R'
group by 1, 2, 4, 5, 6, 7, 8 order by 3 desc limit 20;

-- 11: important stock
with stock as (
  select ps_partkey, ps_supplycost * ps_availqty as worth from partsupp, supplier, nation
  where ps_suppkey = s_suppkey and s_nationkey = n_nationkey and n_name = 'GERMANY')
select ps_partkey, sum(worth) from stock
group by 1 having sum(worth) > (select sum(worth) * 0.0001 from stock) order by 2 desc, 1;

-- 12: shipping modes
select l_shipmode,
  sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH' then 1 else 0 end),
  sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH' then 1 else 0 end)
from orders, lineitem
where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP')
  and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
  and l_receiptdate >= date '1994-01-01' and l_receiptdate < date '1995-01-01'
group by 1 order by 1;

-- 13: orders for each customer
select orders, count(*) from (
  select count(o_orderkey) as orders
  from customer left join orders on c_custkey = o_custkey and o_comment not like '%special%requests%'
  group by c_custkey)
group by 1 order by 2 desc, 1 desc;

-- 14: effect of a promotion
select 100.00 * sum(case when p_type like 'PROMO%' then l_extendedprice * (1 - l_discount) else 0 end)
  / sum(l_extendedprice * (1 - l_discount))
from lineitem, part
where l_partkey = p_partkey and l_shipdate >= date '1995-09-01' and l_shipdate < date '1995-10-01';

-- 15: top supplier
with revenues as (
  select l_suppkey, sum(l_extendedprice * (1 - l_discount)) as revenue from lineitem
  where l_shipdate >= date '1996-01-01' and l_shipdate < date '1996-04-01' group by 1)
select s_suppkey, s_name, s_address, s_phone, revenue from supplier, revenues
where s_suppkey = l_suppkey and revenue = (select max(revenue) from revenues) order by 1;

-- 16: suppliers of each kind of part
select p_brand, p_type, p_size, count(distinct ps_suppkey) from partsupp, part
where p_partkey = ps_partkey and p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'
  and p_size in (49, 14, 23, 45, 19, 3, 36, 9)
  and ps_suppkey not in (select s_suppkey from supplier where s_comment like '%Customer%Complaints%')
group by 1, 2, 3 order by 4 desc, 1, 2, 3;

-- 17: revenue from small orders
select sum(l_extendedprice) / 7.0 from lineitem, part
where p_partkey = l_partkey and p_brand = 'Brand#23' and p_container = 'MED BOX'
  and l_quantity < (select 0.2 * avg(l_quantity) from lineitem where l_partkey = p_partkey);

-- 18: large orders
select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
from customer, orders, lineitem
where c_custkey = o_custkey and o_orderkey = l_orderkey
  and o_orderkey in (select l_orderkey from lineitem group by 1 having sum(l_quantity) > 300)
group by 1, 2, 3, 4, 5 order by 5 desc, 4 limit 100;

-- 19: discounted revenue
select sum(l_extendedprice * (1 - l_discount)) from lineitem, part
where (p_partkey = l_partkey and p_brand = 'Brand#12' and p_size between 1 and 5
    and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG') and l_quantity between 1 and 11
    and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')
  or (p_partkey = l_partkey and p_brand = 'Brand#23' and p_size between 1 and 10
    and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK') and l_quantity between 10 and 20
    and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON')
  or (p_partkey = l_partkey and p_brand = 'Brand#34' and p_size between 1 and 15
    and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG') and l_quantity between 20 and 30
    and l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON');

-- 20: parts to promote
select s_name, s_address from supplier, nation
where s_nationkey = n_nationkey and n_name = 'CANADA' and s_suppkey in (
  select ps_suppkey from partsupp
  where ps_partkey in (select p_partkey from part where p_name like 'forest%')
    and ps_availqty > (
      select 0.5 * sum(l_quantity) from lineitem
      where l_partkey = ps_partkey and l_suppkey = ps_suppkey
        and l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'))
order by 1;

-- 21: suppliers who kept orders waiting
select s_name, count(*) from supplier, lineitem late, orders, nation
where s_suppkey = late.l_suppkey and o_orderkey = late.l_orderkey and o_orderstatus = 'F'
  and late.l_receiptdate > late.l_commitdate and s_nationkey = n_nationkey and n_name = 'SAUDI ARABIA'
  and exists (select * from lineitem other
    where other.l_orderkey = late.l_orderkey and other.l_suppkey <> late.l_suppkey)
  and not exists (select * from lineitem other
    where other.l_orderkey = late.l_orderkey and other.l_suppkey <> late.l_suppkey
      and other.l_receiptdate > other.l_commitdate)
group by 1 order by 2 desc, 1 limit 100;

-- 22: customers who may return
with chosen as (
  select substring(c_phone, 1, 2) as country, c_custkey, c_acctbal from customer
  where substring(c_phone, 1, 2) in ('13', '31', '23', '29', '30', '18', '17'))
select country, count(*), sum(c_acctbal) from chosen
where c_acctbal > (select avg(c_acctbal) from chosen where c_acctbal > 0.00)
  and not exists (select * from orders where o_custkey = c_custkey)
group by 1 order by 1;
