"""The formats, and output that cannot be written."""

import csv
import io
import json
import re
import subprocess
from pathlib import Path

import pytest
from program import MANY_ROWS, PATIENCE_SECONDS, command, output, run, running


def test_csv_tells_null_from_the_empty_string() -> None:
    sql = """SELECT NULL AS a, '' AS "b,", 'say "hi"' AS c, E'x\\ny' AS d, 1.50 AS e, [1, 2] AS f"""
    assert output("--csv", "-c", sql) == 'a,"b,",c,d,e,f\n,"","say ""hi""","x\ny",1.50,"[1, 2]"\n'


def test_csv_has_one_header_for_no_rows_or_many() -> None:
    assert output("--csv", "-c", "FROM range(0) t(n)") == "n\n"
    rows = list(csv.reader(io.StringIO(output("--csv", "-c", "FROM range(50000) t(n) ORDER BY n"))))
    assert rows == [["n"], *([str(n)] for n in range(50000))]


def test_json_is_an_object_a_row() -> None:
    lines = output("--json", "-c", "SELECT n, [n] AS list, NULL AS z, 'é\"' AS s FROM range(2) t(n) ORDER BY n")
    assert [json.loads(line) for line in lines.splitlines()] == [
        {"n": n, "list": [n], "z": None, "s": 'é"'} for n in range(2)
    ]


def test_a_table_aligns_wide_characters_and_escapes_control_ones() -> None:
    sql = "FROM (VALUES (1, '秋沙'), (20, E'a\\nb' || chr(27)), (NULL, NULL)) t(n, name) ORDER BY n"
    assert output("-c", sql).splitlines() == [
        "┌─────────┬──────────┐",
        "│       n │ name     │",
        "│ INTEGER │ VARCHAR  │",
        "├─────────┼──────────┤",
        "│       1 │ 秋沙     │",
        r"│      20 │ a\nb\x1B │",
        "│    NULL │ NULL     │",
        "└─────────┴──────────┘",
        "3 rows",
    ]


def test_a_table_off_a_terminal_is_whole() -> None:
    text = output("-c", "SELECT if(n = 29999, repeat('x', 500), 'y') FROM range(30000) t(n) ORDER BY n")
    assert text.count("│ y ") == 29999
    assert "x" * 500 in text


def test_line_mode_has_a_value_to_a_line() -> None:
    text = output("--line", "-c", "FROM (VALUES (1, E'a\\nb'), (2, NULL)) t(n, name) ORDER BY n")
    assert text == "   n = 1\nname = a\\nb\n\n   n = 2\nname = NULL\n"


def test_explain_is_printed_bare() -> None:
    assert "\n  Segments        2\n" in output("--segments", "2", "-c", "EXPLAIN FROM range(5)")


def test_a_closed_pipe_ends_the_run_quietly() -> None:
    with running("--csv", "-c", MANY_ROWS) as process:
        assert process.stdout
        assert process.stderr
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == 141
        assert process.stderr.read() == b""


def test_a_full_disk_is_a_failure() -> None:
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command("-c", "SELECT 1"), stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "merganser: Cannot write standard output: No space left on device\n")
    done = run("--profile", "/dev/full", "-c", "SELECT 1")
    assert (done.returncode, done.stderr) == (1, "merganser: Cannot write /dev/full: No space left on device\n")


def test_the_profile_lists_a_copy_to_one_file_as_on_one_segment(tmp_path):
    copy = f"COPY (SELECT range AS id, id % 2 AS p FROM range(9)) TO '{tmp_path}/t.parquet'"
    output("--segments", "3", "--profile", tmp_path / "p.json", "-c", copy)
    assert json.loads((tmp_path / "p.json").read_text())["single_segment_operators"] == ["copy to file"]


@pytest.mark.parametrize("segments", ["1", "3"])
def test_the_profile_names_the_tables_of_a_condition_and_shows_a_region(tmp_path, segments):
    tables = "".join(f"CREATE TABLE {name} AS SELECT range AS user_id FROM range(9);" for name in ("a", "b", "c"))
    output("--data", tmp_path, "-c", tables)
    sql = "EXPLAIN ANALYZE FROM a JOIN b USING (user_id) JOIN c USING (user_id)"
    page = tmp_path / "p.html"
    text = output("--adaptive", "--data", tmp_path, "--segments", segments, "--profile", page, "-c", sql)
    assert len(re.findall(r"\([abc]\.user_id = [abc]\.user_id\)", text)) == 2
    assert "Planned order" in text
    assert "Actual order" in page.read_text()
