"""Arguments, sources of statements, exit codes and profiles."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from program import ENDLESS, MANY_ROWS, PATIENCE_SECONDS, command, interrupt, output, run, running


def test_version_and_help() -> None:
    assert "(DuckDB " in output("--version")
    assert "--segments N" in output("--help")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--frobnicate"], "--frobnicate"),
        (["stray.sql"], "stray.sql"),
        (["--segments", "0"], "--segments"),
        (["--segments", "many"], "many"),
        (["--threads", "-1"], "--threads"),
        (["--csv", "--json"], "--csv"),
        (["-c", "SELECT 1", "-f", "x.sql"], "-f"),
        (["-c"], "-c"),
        (["--set", "adaptive_join"], "NAME=VALUE"),
        (["--set", "no_such_setting=1"], "no_such_setting"),
        (["--set", "planned_motion=sideways"], "sideways"),
        (["-f", "/no/such.sql"], "/no/such.sql"),
        (["-f", "/"], "Is a directory"),
        (["--data", "/no/such/folder"], "/no/such/folder"),
        (["--profile", "/no/such/profile.html", "-c", "SELECT 1"], "/no/such/profile.html"),
    ],
)
def test_wrong_usage_gets_one_message(arguments: list[str], named: str) -> None:
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("merganser: ") == 1
    assert named in done.stderr


def test_statements_come_from_an_argument_a_file_or_standard_input(tmp_path: Path) -> None:
    script = "-- first; of two\r\nSELECT ';' AS a;\r\nSET skew_join = off;\r\nSELECT 2 AS b"
    file = tmp_path / "it's a script.sql"
    file.write_bytes(script.encode("utf-8-sig"))
    expected = "a\n;\nb\n2\n"
    assert output("--csv", "-c", script) == expected
    assert output("--csv", "-f", file) == expected
    assert output("--csv", stdin=script) == expected
    assert output("-c", "", stdin=script) == ""


def test_a_utf16_script_is_refused(tmp_path: Path) -> None:
    file = tmp_path / "wide.sql"
    file.write_text("SELECT 1", encoding="utf-16")
    done = run("-f", file)
    assert done.returncode == 2
    assert "UTF-16" in done.stderr


def test_set_outranks_adaptive() -> None:
    sql = "SELECT current_setting('adaptive_join')::VARCHAR IN ('on', 'true') AS a"
    assert output("--csv", "--adaptive", "-c", sql) == "a\ntrue\n"
    assert output("--csv", "--set", "adaptive_join=off", "--adaptive", "-c", sql) == "a\nfalse\n"


def test_the_first_failure_ends_the_script() -> None:
    done = run("--csv", "-c", "SELECT 1 AS a; FROM nowhere; SELECT 2")
    assert (done.returncode, done.stdout) == (1, "a\n1\n")
    assert done.stderr.count("merganser: ") == 1
    assert "nowhere" in done.stderr


def test_profile_has_a_line_for_each_statement(tmp_path: Path) -> None:
    file = tmp_path / "profile.json"
    file.write_text("from an earlier run\n")
    output("--segments", "3", "--profile", file, "-c", "SET skew_join = off; SELECT 1; FROM range(5)")
    profiles = [json.loads(line) for line in file.read_text().splitlines()]
    assert [(profile["version"], profile["segments"]) for profile in profiles] == [(1, 3)] * 3


def test_a_profile_page_survives_a_later_failure(tmp_path: Path) -> None:
    file = tmp_path / "profile.HTML"
    assert run("--profile", file, "-c", "SELECT 1; SELECT 2; FROM nowhere").returncode == 1
    assert file.read_text().count("<h1>Statement") == 2


def test_the_profile_never_overwrites_the_script(tmp_path: Path) -> None:
    file = tmp_path / "query.sql"
    file.write_text("SELECT 1")
    assert run("-f", file, "--profile", file).returncode == 2
    assert file.read_text() == "SELECT 1"


@pytest.mark.parametrize("sql", [f"SELECT 1; {ENDLESS}", MANY_ROWS], ids=["computing", "blocked on output"])
def test_interrupt(sql: str) -> None:
    with running("--csv", "-c", sql) as process:
        assert interrupt(process) == 130


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_plain_run_opens_no_socket_and_loads_no_mpi(tmp_path: Path) -> None:
    log = tmp_path / "calls"
    trace = ["strace", "-f", "-o", str(log), "-e", "trace=%network,openat"]
    subprocess.run([*trace, *command("-c", "SELECT 1")], check=True, timeout=PATIENCE_SECONDS)
    calls = log.read_text()
    assert "libduckdb" in calls
    assert "socket(" not in calls
    assert "libmpi" not in calls


def test_calibration_prints_settings_that_the_program_accepts() -> None:
    printed = output("--segments", "2", "--set", "memory_limit=64MiB", "--calibrate")
    names = [line.split()[1] for line in printed.splitlines()]
    listed = output("--csv", "-c", printed + "SELECT name FROM merganser_settings() WHERE name LIKE 'cost%'")
    assert sorted(names) == sorted([*listed.splitlines()[1:], "link_bandwidth"])


def test_calibration_needs_two_segments() -> None:
    done = run("--calibrate")
    assert done.returncode == 2
    assert "two segments" in done.stderr
