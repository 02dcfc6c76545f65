"""What docs/limits.md and docs/memory.md promise."""

import re
from pathlib import Path

import pytest
from program import PATIENCE_SECONDS, output, run, running

MIB = 1 << 20


def chain_of_joins(count):
    joins = (f"LEFT JOIN range(10) t{i + 1}(k) ON t{i + 1}.k = t{i}.k" for i in range(count))
    return f"SELECT count(t{count}.k) AS n FROM range(20) t0(k) {' '.join(joins)}"


def chain_of_limits(count):
    steps = (f"c{i + 1} AS (SELECT k + 1 AS k FROM c{i} LIMIT 100)" for i in range(count))
    return f"WITH c0(k) AS (FROM range(10)), {', '.join(steps)} SELECT count(k) AS n FROM c{count}"


def chain_of_groupings(count, step="SELECT k, sum(v) AS v FROM c{i} GROUP BY k"):
    steps = (f"c{i + 1} AS ({step.format(i=i)})" for i in range(count))
    first = "c0 AS (SELECT i % 20 AS k, i AS v FROM range(100) t(i))"
    return f"WITH {first}, {', '.join(steps)} SELECT count(*) AS n FROM c{count} WHERE k < 10"


def correlated_subqueries(count):
    terms = (f"(SELECT count(*) FROM range({i + 1}) r(k) WHERE r.k < t.k) AS c{i}" for i in range(count))
    return f"SELECT count(*) AS n FROM (SELECT {', '.join(terms)} FROM range(10) t(k)) WHERE greatest(*COLUMNS(*)) >= 0"


@pytest.mark.parametrize("sql", [chain_of_joins(200), chain_of_limits(300)], ids=["joins", "CTEs"])
def test_a_deep_plan_runs(sql):
    assert output("--adaptive", "--segments", "3", "--csv", stdin=sql) == "n\n10\n"


@pytest.mark.parametrize("segments", ["1", "3"])
@pytest.mark.parametrize(
    "sql",
    [
        chain_of_groupings(100),
        chain_of_groupings(40, "SELECT k, max(v) AS v FROM c{i} JOIN range(15) r(k) USING (k) GROUP BY k"),
        chain_of_groupings(40, "SELECT DISTINCT k, sum(v) OVER (PARTITION BY k) % 7 AS v FROM c{i}"),
        correlated_subqueries(200),
    ],
    ids=["groupings", "groupings and joins", "windows", "subqueries"],
)
def test_a_long_plan_leaves_the_optimizer(sql, segments):
    assert output("--adaptive", "--segments", segments, "--csv", stdin=sql) == "n\n10\n"


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (chain_of_joins(501), "has 501 joins, and the limit is 500"),
        (correlated_subqueries(501), "has 501 joins, and the limit is 500"),
        (chain_of_joins(1000), "depth limit of 1000"),
        (chain_of_limits(900), "operators deep, and the limit is 2000"),
        ("SELECT " + "abs(" * 1001 + "1" + ")" * 1001, "depth limit of 1000"),
    ],
    ids=["joins", "subqueries", "more joins", "CTEs", "expression"],
)
def test_a_plan_past_a_limit_is_refused(sql, message):
    done = run("--segments", "3", stdin=sql)
    assert done.returncode == 1
    assert message in done.stderr


def test_rows_wider_than_a_block_move():
    wide = "(SELECT range AS k, repeat(range::VARCHAR, 5000000) AS text FROM range(6))"
    sql = f"SELECT sum(length(a.text || b.text)) AS n FROM {wide} a JOIN {wide} b USING (k)"
    assert output("--csv", "--set", "planned_motion=redistribute", "-c", sql, ranks=2) == "n\n60000000\n"


def test_the_default_memory_limit_is_divided_among_the_segments():
    show = "SELECT parse_formatted_bytes(current_setting('memory_limit')) AS bytes"
    sql = f"{show}; SET memory_limit = '100MiB'; RESET memory_limit; {show}"
    whole = int(output("--csv", "-c", show).split()[1])
    for shown in (output("--csv", "--segments", "4", "-c", sql), output("--csv", "-c", sql, ranks=4)):
        assert list(map(int, shown.split()[1::2])) == [pytest.approx(whole / 4, rel=0.1)] * 2


def test_temporary_tables_make_room_for_a_segment():
    used = "SELECT sum(memory_usage_bytes) AS bytes FROM duckdb_memory()"
    table = "CREATE TEMP TABLE t AS SELECT hash(range) AS k FROM range(5000000)"
    join = "SELECT count(*) FROM range(9) JOIN range(5) USING (range)"
    sql = f"{table}; {used}; {join}; {used}; SELECT count(k % 2) AS n FROM t"
    shown = output("--csv", "--set", "memory_limit=64MiB", "-c", sql).split()
    before, _, after, rows = map(int, shown[-7::2])
    assert after <= 8 * MIB < 32 * MIB < before
    assert rows == 5000000


@pytest.mark.parametrize("order", ["", "ORDER BY range DESC"], ids=["gathered", "merged"])
def test_a_result_larger_than_memory_streams(order):
    rows, width = 4000000, 100
    sql = f"SELECT repeat(lpad(range::VARCHAR, 10, '0'), {width // 10}) AS t FROM range({rows}) {order}"
    with running("--segments", "2", "--threads", "1", "--set", "memory_limit=48MiB", "--csv", "-c", sql) as process:
        # Stops short of the end, so that the process is still there to be measured.
        for _ in range(rows * width // MIB - 4):
            assert len(process.stdout.read(MIB)) == MIB, process.stderr.read()
        status = Path(f"/proc/{process.pid}/status").read_text()
        last_row = process.stdout.read().splitlines()[-1]
        assert process.wait(PATIENCE_SECONDS) == 0
    assert int(last_row[:10]) == (0 if order else rows - 1)
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10 < 250 * MIB
