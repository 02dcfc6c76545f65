"""The figures that ./dev bench and ./dev check derive from their measurements."""

from xml.etree import ElementTree

from devtool.bench import chart, check, report
from devtool.bench.measurement import Measurement


def timed(*seconds, status="ok"):
    return Measurement(status=status, seconds=list(seconds))


RESULTS = {
    "a<b": {"merganser": timed(1, 1, 9), "duckdb": timed(2), "polars": timed(0.1, status="wrong")},
    "two": {"merganser": timed(1), "duckdb": timed(8), "polars": timed(4.5)},
    "three": {"merganser": timed(status="cannot run"), "duckdb": timed(1), "polars": timed(1)},
}


def test_means_count_only_right_answers_and_name_the_rest():
    text = "\n".join(report.summary(RESULTS, ["duckdb", "polars"], ["duckdb", "polars"]))
    assert "duckdb: 4.00x over 2 of 3 queries; least 2.00x (a<b)" in text
    assert "polars: 4.50x over 1 of 3 queries" in text
    assert "the fastest peer of each query: 3.00x over 2 of 3 queries" in text
    assert "polars, a<b: wrong" in text
    assert "merganser, three: cannot run" in text


def test_names_stay_text_in_the_chart():
    svg = ElementTree.fromstring(chart.draw(RESULTS, "x & y", {"merganser": "<ours>", "duckdb": "DuckDB"}))
    assert {"x & y", "a<b", "<ours>"} <= {element.text for element in svg}


def test_plans_are_counted():
    def join(planned, actual, build_rows, safe_case):
        return {"planned": planned, "actual": actual, "build_rows": build_rows, "safe_case": safe_case}

    joins = [
        join("broadcast", "broadcast", 100_000, True),
        join("broadcast", "redistribute", 100_001, True),
        join("broadcast", "broadcast", 200_000, False),
        join("redistribute", "redistribute", 900_000, False),
    ]
    assert check.describe_plans({"07": {"joins": joins, "single_segment_operators": ["WINDOW", "WINDOW"]}}) == [
        "4 joins, 2 in the safe case, 1 with a changed motion",
        "3 planned broadcasts, 2 of them of more than 100,000 rows, 1 of those in the safe case",
        "on one segment: WINDOW in 07",
    ]
