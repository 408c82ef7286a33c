"""The engines' benchmark refuses to time a contender whose answer differs."""

import time
from decimal import Decimal

import duckdb
import pytest
from bench.engines import queries
from bench.engines.measure import best_seconds

ANSWER = [("a", Decimal("1.50"), 0.3)]


def race(other):
    return best_seconds({"right": lambda _: ANSWER, "other": lambda _: other}, 6, 2, time.monotonic)


def test_floats_may_differ_by_rounding():
    assert set(race([("a", Decimal("1.50"), 0.1 + 0.2)])) == {"right", "other"}


@pytest.mark.parametrize(
    "wrong", [[], ANSWER * 2, [("a", Decimal("1.51"), 0.3)], [("a", Decimal("1.50"), 0.3001)]]
)
def test_another_answer_is_refused(wrong):
    with pytest.raises(RuntimeError, match="disagree on query 6"):
        race(wrong)


def test_each_query_is_one_statement_under_its_own_number():
    assert list(queries.SQL) == list(range(1, 23))
    for number, text in queries.SQL.items():
        assert len(duckdb.extract_statements(text)) == 1
        assert f"-- {number}" in text
