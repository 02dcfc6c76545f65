"""The program as the ranks of a real job."""

import json
import os
import signal
from pathlib import Path

import pytest
from program import ENDLESS, PATIENCE_SECONDS, eventually, has_ended, output, rank_processes, run, running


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
        (["--data", "/no/such/folder", "-c", "SELECT 1"], 2),
        (["-f", "/no/such.sql"], 2),
        (["-c", "FROM nowhere"], 1),
    ],
)
def test_a_mistake_gets_one_message(arguments: list[str], exit_code: int) -> None:
    done = run(*arguments, ranks=3)
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert done.stderr.count("merganser: ") == 1


def test_an_interrupt_of_every_rank_cancels_the_query() -> None:
    with running("-c", f"SELECT 1; {ENDLESS}", ranks=3) as job:
        for pid in rank_processes(job.pid).values():
            os.kill(pid, signal.SIGINT)
        _, errors = job.communicate(timeout=PATIENCE_SECONDS)
        assert (job.returncode, errors) == (130, b"merganser: Interrupted\n")


@pytest.mark.parametrize(
    ("victim", "fault", "message"),
    [(2, signal.SIGKILL, b"Killed"), (2, signal.SIGSTOP, b"egment 2"), (0, signal.SIGSTOP, b"egment 0")],
)
def test_a_fault_ends_every_rank(victim: int, fault: signal.Signals, message: bytes) -> None:
    with running("-c", f"SELECT 1; {ENDLESS}", ranks=3) as job:
        ranks = rank_processes(job.pid)
        os.kill(ranks[victim], fault)
        said = b"".join(job.communicate(timeout=PATIENCE_SECONDS))
        assert job.returncode != 0
        assert message in said
        assert eventually(lambda: all(map(has_ended, ranks.values())))
