"""Each fault is injected for real, into a query that is known to be running."""

import os
import re
import signal
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from program import (
    ENDLESS,
    PATIENCE_SECONDS,
    ROOT,
    command,
    eventually,
    has_ended,
    interrupt,
    output,
    rank_processes,
    run,
    running,
)

# Holds its build side, and then tests pairs for hours.
ENDLESS_LOOP = "SELECT count(*) FROM range(3000000) a(k) FULL JOIN range(100000) b(k) ON hash(a.k, b.k) = 1"
LARGE_JOIN = "SELECT count(*) FROM range(3000000) a(k) JOIN range(3000000) b(k) ON hash(a.k) = hash(b.k)"
LARGE_SORT = "SELECT max(k) FROM (SELECT md5(range::VARCHAR) AS k FROM range(1500000) ORDER BY k OFFSET 1)"
SMALL_JOIN = "SELECT count(*) AS n FROM range(9) JOIN range(5) USING (range)"


def needs_namespaces(*words):
    with suppress(OSError):
        if os.geteuid() == 0 and subprocess.run(["unshare", *words], capture_output=True, check=False).returncode == 0:
            return
    pytest.skip(f"needs root, and to be able to run: unshare {' '.join(words)}")


def spilling_into(folder):
    return ["--set", f"temp_directory={folder}", "--set", "debug_force_spill=on", "-c", f"SELECT 1; {ENDLESS_LOOP}"]


def spill_files(pid, folder):
    """Once there are some. They have no names, so they are found among the process's descriptors."""
    found = []

    def look():
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if descriptor.readlink().parent.parent == folder:
                    found.append(descriptor.stat())
        return bool(found)

    assert eventually(look)
    return found


def last_words(job, ranks):
    said = b"".join(job.communicate(timeout=PATIENCE_SECONDS)).decode()
    assert job.returncode not in (0, 130), said[-1000:]
    assert eventually(lambda: all(map(has_ended, ranks.values())))
    return said[-1000:]


@pytest.mark.parametrize(
    ("victim", "fault", "message"),
    [(2, signal.SIGKILL, "Killed"), (2, signal.SIGSTOP, "Segment 2 was lost"), (0, signal.SIGSTOP, "egment 0")],
    ids=["killed", "frozen", "coordinator frozen"],
)
def test_a_lost_rank_ends_the_job_and_the_next_run_clears_up(tmp_path, victim, fault, message):
    with running(*spilling_into(tmp_path), ranks=3) as job:
        ranks = rank_processes(job.pid)
        files = spill_files(ranks[victim], tmp_path)
        assert {(stat.S_IMODE(file.st_mode), file.st_nlink) for file in files} == {(0o600, 0)}
        assert {stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.iterdir() if folder.is_dir()} == {0o700}
        os.kill(ranks[victim], fault)
        assert message in last_words(job, ranks)
    assert list(tmp_path.iterdir())
    output("--set", f"temp_directory={tmp_path}", "-c", "SELECT 1")
    assert not list(tmp_path.iterdir())


def test_a_rank_that_freezes_while_the_result_streams_is_named():
    with running("--csv", "-c", "SELECT repeat('x', 100) || range FROM range(600000)", ranks=3) as job:
        ranks = rank_processes(job.pid)
        os.kill(ranks[2], signal.SIGSTOP)
        # If the coordinator is long in writing the rows that it has, a worker speaks first.
        said = last_words(job, ranks)
        assert "Segment 2 was lost" in said or "lost segment 2" in said


def test_a_rank_that_freezes_while_the_coordinator_reads_is_named(tmp_path):
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    sql = f"SELECT 1; FROM read_text('{gate}') JOIN range(9) ON length(content) = range"
    with running("-c", sql, ranks=3) as job:
        ranks = rank_processes(job.pid)
        with gate.open("w") as pipe:
            os.kill(ranks[2], signal.SIGSTOP)
            time.sleep(2.5)  # past the peers' timeout
            pipe.write("x")
        assert "egment 2" in last_words(job, ranks)


def test_a_cut_link_ends_the_job(tmp_path):
    needs_namespaces("--net", "--mount", "tc", "qdisc")
    with running(*spilling_into(tmp_path), under=[ROOT / "tools" / "on-hosts", "3", "1gbit"]) as job:
        ranks = rank_processes(job.pid)
        spill_files(ranks[2], tmp_path)
        subprocess.run(["ip", "-n", f"mp{job.pid}-hub", "link", "set", "port2", "down"], check=True)
        assert "Segment 2 was lost" in last_words(job, ranks)


def test_a_slow_segment_is_not_a_dead_one():
    slow = "SELECT count(*) + count(sleep_ms(if(range = 999, 3000, 0))) AS n FROM range(1000)"
    with running("--csv", "-c", f"SELECT 1 AS go; {slow}", ranks=3) as job:
        assert job.communicate(timeout=PATIENCE_SECONDS) == (b"go\n1\nn\n1000\n", b"")
        assert job.returncode == 0


@pytest.mark.parametrize("ranks", [3, 0], ids=["ranks", "in process"])
def test_an_error_on_one_segment_stops_the_others(ranks):
    last_segment_fails = "CASE WHEN range >= 2000000000000000 THEN error('planted') ELSE hash(range) = 1 END"
    segments = [] if ranks else ["--segments", "3"]
    done = run(*segments, "-c", f"SELECT count(*) FROM range(3000000000000000) WHERE {last_segment_fails}", ranks=ranks)
    assert done.returncode == 1
    assert "planted (on segment 2)" in done.stderr


@pytest.mark.parametrize("sql", [ENDLESS, ENDLESS_LOOP], ids=["scan", "nested loop"])
def test_ctrl_c_ends_a_job_and_leaves_nothing(tmp_path, sql):
    with running(*spilling_into(tmp_path)[:-1], f"SELECT 1; {sql}", ranks=3) as job:
        ranks = rank_processes(job.pid)
        if sql == ENDLESS_LOOP:
            spill_files(ranks[2], tmp_path)
        for pid in ranks.values():
            os.kill(pid, signal.SIGINT)
        _, errors = job.communicate(timeout=PATIENCE_SECONDS)
        assert (job.returncode, errors) == (130, b"merganser: Interrupted\n")
    assert not list(tmp_path.iterdir())


def test_ctrl_c_ends_a_nested_loop_in_process_and_leaves_nothing(tmp_path):
    with running("--segments", "3", *spilling_into(tmp_path)) as process:
        spill_files(process.pid, tmp_path)
        assert interrupt(process) == 130
    assert not list(tmp_path.iterdir())


def assert_fails_to_spill(done, folder, cause):
    assert done.returncode == 1
    assert re.search(rf"{re.escape(str(folder))}.*{cause}.*\(on segment \d\)", done.stderr), done.stderr


@pytest.mark.parametrize("sql", [LARGE_JOIN, LARGE_SORT], ids=["our files", "DuckDB's files"])
def test_a_full_spill_folder_is_reported(tmp_path, sql):
    needs_namespaces("--mount", "mount", "-t", "tmpfs", "none", str(tmp_path))
    mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', tmp_path]
    done = run("--set", f"temp_directory={tmp_path}", "--set", "memory_limit=32MiB", "-c", sql, ranks=2, under=mount)
    assert done.returncode == 1
    # DuckDB may stop short of a full disk.
    assert re.search("No space left on device|available disk space", done.stderr), done.stderr
    assert "(on segment " in done.stderr


def test_a_limit_on_file_size_is_named(tmp_path):
    settings = ["--segments", "2", "--set", f"temp_directory={tmp_path}", "--set", "memory_limit=32MiB"]
    done = run(*settings, "-c", LARGE_JOIN, under=["sh", "-c", 'ulimit -f 1024 && exec "$0" "$@"'])
    assert_fails_to_spill(done, tmp_path, "File too large")
    assert not list(tmp_path.iterdir())


def test_an_unwritable_spill_folder_fails_only_queries_that_spill(tmp_path):
    (tmp_path / "file").touch()
    folder = tmp_path / "file" / "spill"  # which not even root can make
    settings = ["--csv", "--set", f"temp_directory={folder}", "--set", "memory_limit=32MiB"]
    done = run(*settings, "-c", f"{SMALL_JOIN}; {LARGE_JOIN}", ranks=2)
    assert done.stdout == "n\n5\n"
    assert_fails_to_spill(done, folder, "Not a directory")


def write_keys(file, count):
    output("-c", f"COPY (SELECT range AS k FROM range({count})) TO '{file}'")


@pytest.mark.parametrize(
    ("name", "fault"),
    [("t.parquet", "vanishes"), ("t.parquet", "is replaced"), ("t.parquet", "is cut short"), ("t.csv", "vanishes")],
)
def test_a_file_that_changes_after_planning_is_named(tmp_path, name, fault):
    file, gate = tmp_path / name, tmp_path / "gate"
    write_keys(file, 1000)
    os.mkfifo(gate)
    # The planner drops the filter, as the file's statistics make it true. The pipe is read before the file.
    sql = f"SELECT count(*) FROM '{file}' JOIN read_text('{gate}') ON k % 2 = length(content) WHERE k < 1000"
    with running("--csv", "-c", f"SELECT 1; {sql}", ranks=2) as job:
        ranks = rank_processes(job.pid)
        with gate.open("w") as pipe:
            if fault == "vanishes":
                file.unlink()
            elif fault == "is replaced":
                write_keys(file, 2000)
            else:
                os.truncate(file, 100)
            pipe.write("x")
        assert name in last_words(job, ranks)


@pytest.mark.parametrize("name", ["t.parquet", "t.csv"])
def test_a_file_that_changes_during_its_scan_is_named(tmp_path, name):
    file = tmp_path / name
    write_keys(file, 10000)
    sql = f"SELECT count(sleep_ms(if(k = 5000, 1000, 0))) FROM '{file}'"
    with running("--segments", "2", "--csv", "-c", f"SELECT 1; {sql}") as process:
        # Its time of change never rests, so whichever the plan saw is out of date.
        def touch():
            os.utime(file, (0, file.stat().st_mtime + 2))
            return process.poll() is not None

        assert eventually(touch)
        assert f'{name}" changed while the query ran' in last_words(process, {})


@pytest.mark.parametrize(("rows_there", "cause"), [(0, "No such file"), (2000, "not the same file")])
def test_a_file_that_one_rank_sees_differently_is_named(tmp_path, rows_there, cause):
    here, there = tmp_path / "here", tmp_path / "there"
    for folder, rows in ((here, 1000), (there, rows_there)):
        folder.mkdir()
        if rows:
            write_keys(folder / "t.parquet", rows)
    launcher = ["mpiexec", "-n", "2", "-wdir", here, *command("-c", "SELECT sum(k) FROM 't.parquet'")]
    done = run(under=[*launcher, ":", "-n", "1", "-wdir", there])
    assert done.returncode == 1
    assert re.search(rf"t\.parquet.*{cause}.*\(on segment 2\)", done.stderr), done.stderr
