"""The queries of TPC-H: all of them for DuckDB, and for Polars the five that mostly scan."""

from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl

Frames = Mapping[str, pl.LazyFrame]

SCAN_HEAVY = (1, 6, 12, 14, 19)
SQL = dict(enumerate(Path(__file__).with_name("tpch.sql").read_text().split(";")[:-1], start=1))

_REVENUE = pl.col("l_extendedprice") * (1 - pl.col("l_discount"))


def _pricing_summary(tables: Frames) -> pl.LazyFrame:
    return (
        tables["lineitem"]
        .filter(pl.col("l_shipdate") <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=pl.sum("l_quantity"),
            sum_base_price=pl.sum("l_extendedprice"),
            sum_disc_price=_REVENUE.sum(),
            sum_charge=(_REVENUE * (1 + pl.col("l_tax"))).sum(),
            avg_qty=pl.mean("l_quantity"),
            avg_price=pl.mean("l_extendedprice"),
            avg_disc=pl.mean("l_discount"),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def _revenue_change(tables: Frames) -> pl.LazyFrame:
    return (
        tables["lineitem"]
        .filter(
            pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
            pl.col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
            pl.col("l_quantity") < 24,
        )
        .select(revenue=(pl.col("l_extendedprice") * pl.col("l_discount")).sum())
    )


def _shipping_modes(tables: Frames) -> pl.LazyFrame:
    is_high = pl.col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        tables["orders"]
        .join(tables["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
        .filter(
            pl.col("l_shipmode").is_in(["MAIL", "SHIP"]),
            pl.col("l_commitdate") < pl.col("l_receiptdate"),
            pl.col("l_shipdate") < pl.col("l_commitdate"),
            pl.col("l_receiptdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
        )
        .group_by("l_shipmode")
        .agg(high_line_count=is_high.sum(), low_line_count=(~is_high).sum())
        .sort("l_shipmode")
    )


def _promotion_effect(tables: Frames) -> pl.LazyFrame:
    promoted = pl.when(pl.col("p_type").str.starts_with("PROMO")).then(_REVENUE).otherwise(0)
    return (
        tables["lineitem"]
        .join(tables["part"], left_on="l_partkey", right_on="p_partkey")
        .filter(pl.col("l_shipdate").is_between(date(1995, 9, 1), date(1995, 10, 1), closed="left"))
        .select(promo_revenue=100 * promoted.sum() / _REVENUE.sum())
    )


def _discounted_revenue(tables: Frames) -> pl.LazyFrame:
    def parts(brand: int, containers: list[str], quantity: int, size: int) -> pl.Expr:
        return (
            (pl.col("p_brand") == f"Brand#{brand}")
            & pl.col("p_container").is_in(containers)
            & pl.col("l_quantity").is_between(quantity, quantity + 10)
            & pl.col("p_size").is_between(1, size)
        )

    return (
        tables["part"]
        .join(tables["lineitem"], left_on="p_partkey", right_on="l_partkey")
        .filter(
            pl.col("l_shipmode").is_in(["AIR", "AIR REG"]),
            pl.col("l_shipinstruct") == "DELIVER IN PERSON",
            parts(12, ["SM CASE", "SM BOX", "SM PACK", "SM PKG"], 1, 5)
            | parts(23, ["MED BAG", "MED BOX", "MED PKG", "MED PACK"], 10, 10)
            | parts(34, ["LG CASE", "LG BOX", "LG PACK", "LG PKG"], 20, 15),
        )
        .select(revenue=_REVENUE.sum())
    )


POLARS: dict[int, Callable[[Frames], pl.LazyFrame]] = {
    1: _pricing_summary,
    6: _revenue_change,
    12: _shipping_modes,
    14: _promotion_effect,
    19: _discounted_revenue,
}
