"""The program as the ranks of a real job."""

import json
from pathlib import Path

import pytest
from program import output, run


def test_rank_zero_alone_prints(tmp_path: Path) -> None:
    profile = tmp_path / "profile.json"
    sql = "SELECT count(*) AS n FROM range(1000) JOIN range(500) USING (range)"
    assert output("--csv", "--profile", profile, "-c", sql, ranks=3) == "n\n500\n"
    assert json.loads(profile.read_text())["segments"] == 3
    assert output("--csv", ranks=2, stdin=sql) == "n\n500\n"
    assert output("--version", ranks=3) == output("--version")


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (["--frobnicate"], 2),
        (["--segments", "2", "-c", "SELECT 1"], 2),
        (["--set", "no_such_setting=1", "-c", "SELECT 1"], 2),
        (["--set", "memory_limit=plenty", "-c", "SELECT 1"], 2),
        (["--data", "/no/such/folder", "-c", "SELECT 1"], 2),
        (["-f", "/no/such.sql"], 2),
        (["-c", "FROM nowhere"], 1),
    ],
)
def test_a_mistake_gets_one_message(arguments: list[str], exit_code: int) -> None:
    done = run(*arguments, ranks=3)
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert done.stderr.count("merganser: ") == 1
