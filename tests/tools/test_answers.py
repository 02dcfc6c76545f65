"""The benchmark's judge accepts every answer that the SQL allows, and no other."""

import duckdb
import pytest

from devtool.bench.answers import Comparison, parse_csv
from devtool.bench.reference import Reference
from devtool.bench.suites import Suite

TOP_THREE = "SELECT name FROM scores ORDER BY score DESC LIMIT 3"


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    data = tmp_path / "it's data"
    data.mkdir()
    scores = "FROM (VALUES ('a', 9), ('b', 5), ('c', 5), (NULL, 5), ('e', 1)) t(name, score)"
    duckdb.sql(scores).write_parquet(str(data / "scores.parquet"))

    def difference(sql, names):
        return Reference(Suite("test", data, {"q": sql}), "q").difference([[name] for name in names], strict=True)

    return difference


@pytest.mark.parametrize("names", ["abc", "acb", ["a", None, "b"], ["a", "c", None]])
def test_any_choice_among_ties_at_a_limit_is_right(judge, names):
    assert judge(TOP_THREE, names) is None


@pytest.mark.parametrize("names", ["abe", "bac", "abb", "ab", "abce", "abz", ["a", "b", ""]])
def test_wrong_rows_order_and_counts_are_caught(judge, names):
    assert judge(TOP_THREE, names) is not None


def test_without_order_by_any_order_is_right(judge):
    sql = "SELECT name FROM (FROM scores ORDER BY score) WHERE name IS NOT NULL"
    assert judge(sql, "cabe") is None
    assert judge(sql, "caae") is not None


@pytest.mark.parametrize(
    ("kind", "expected", "actual", "strictly", "for_a_peer"),
    [
        ("float", "0.30000000000000004", "0.3", True, True),
        ("float", "25.522005853", "25.522005", False, True),
        ("float", "25.52", "25.6", False, False),
        ("float", "25.52", "26", False, False),
        ("float", "nan", "-nan", True, True),
        ("float", "1.0", "nan", False, False),
        ("float", "inf", "-inf", False, False),
        ("decimal", "0E-8", "0.00000000", True, True),
        ("decimal", "56586554400.73", "56586554400.74", False, True),
        ("integer", "199999999999", "200000000000", False, False),
        ("integer", "0", None, False, False),
        ("integer", "0", "zero", False, False),
        ("text", "007", "7", False, False),
    ],
)
def test_tolerances(kind, expected, actual, strictly, for_a_peer):
    assert Comparison([kind], strict=True).same_row([expected], [actual]) == strictly
    assert Comparison([kind], strict=False).same_row([expected], [actual]) == for_a_peer


def test_csv_keeps_null_apart_from_the_empty_string():
    assert parse_csv('a,b\n,""\n"x,""y""\nz",\n\n') == [["a", "b"], [None, ""], ['x,"y"\nz', None], [None]]
