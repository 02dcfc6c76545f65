"""A transaction lands whole or not at all, whoever else writes, and whenever it is killed."""

import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import command, run
from test_lost_rows import RACE_SECONDS, paused, values

# The default keeps CI quick. docs/testing.md has the longer run.
KILLS = int(os.environ.get("MERGANSER_KILLS", "30"))
TOTAL = "SELECT (SELECT sum(amount) FROM a) + (SELECT sum(amount) FROM b)"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "d").mkdir()
    accounts = "SELECT range AS id, 100 AS amount FROM range(8)"
    values(tmp_path / "d", f"CREATE TABLE a DISTRIBUTED BY (id) AS {accounts}; CREATE TABLE b AS {accounts}")
    return tmp_path / "d"


def transfer(source, target, amount=1):
    return (
        f"BEGIN; UPDATE a SET amount = amount - {amount} WHERE id = {source};"
        f"UPDATE b SET amount = amount + {amount} WHERE id = {target}; COMMIT;"
    )


def test_a_transaction_sees_its_own_writes_and_others_see_none_until_it_commits(data):
    script = """BEGIN; DELETE FROM a WHERE id > 0; ALTER TABLE a RENAME TO c;
        CREATE TABLE a AS SELECT 5 AS amount FROM c;
        CREATE PERSISTENT VIEW v AS FROM a; INSERT INTO b SELECT GATE, amount FROM v; COMMIT"""
    with paused(data, script, "3") as writer:
        assert values(data, "SHOW TABLES") == ["a", "b"]
        assert values(data, TOTAL) == ["1600"]
    assert (writer.returncode, writer.complaint) == (0, "")
    assert values(data, "SHOW TABLES") == ["a", "b", "c", "v"]
    assert values(data, TOTAL) == ["810"]


@pytest.mark.parametrize(
    ("start", "seen"),
    [("BEGIN", 1), ("BEGIN; DELETE FROM b WHERE false", 8), ("SET transaction_isolation = 'snapshot'; BEGIN", 8)],
)
def test_the_snapshot_starts_with_the_first_write_or_with_begin(data, start, seen):
    check = f"SELECT if(count(*) = {seen}, 0, error('saw ' || count(*))) FROM a"
    with paused(data, f"{start}; SELECT GATE; {check}", "1") as reader:
        values(data, "CREATE OR REPLACE TABLE a AS SELECT 1")
    assert (reader.returncode, reader.complaint) == (0, "")
    assert len(list(data.glob("a/*.parquet"))) == 1


@pytest.mark.parametrize(
    ("mine", "rival", "conflicts"),
    [
        ("UPDATE b SET amount = 0", "DELETE FROM b WHERE id = 1", True),
        ("INSERT INTO b VALUES (9, 9)", "ALTER TABLE b ADD x INT", True),
        ("INSERT INTO b VALUES (9, 9)", "DROP TABLE b", True),
        ("INSERT INTO keyed VALUES (1)", "INSERT INTO keyed VALUES (1)", True),
        ("CREATE TABLE n (i INT)", "CREATE PERSISTENT VIEW n AS SELECT 1", True),
        ("CREATE TABLE s.n (i INT)", "DROP SCHEMA s", True),
        ("CREATE PERSISTENT VIEW v AS SELECT 2", "CREATE PERSISTENT VIEW v AS SELECT 1", True),
        ("CREATE PERSISTENT VIEW v AS SELECT 2", "CREATE PERSISTENT VIEW w AS SELECT 1", False),
        ("INSERT INTO b VALUES (9, 9)", "INSERT INTO b VALUES (9, 0);" * 9 + "VACUUM b; DELETE FROM b", False),
        ("UPDATE b SET amount = 0", "INSERT INTO b VALUES (9, 0);" * 9, False),
    ],
)
def test_the_loser_of_a_conflict_changes_nothing(data, mine, rival, conflicts):
    values(data, "CREATE TABLE keyed (k INT PRIMARY KEY); CREATE SCHEMA s")
    with paused(data, f"BEGIN; DELETE FROM a; {mine}; SELECT GATE; COMMIT", "1") as writer:
        values(data, rival)
    assert (writer.returncode, "safe to retry" in writer.complaint) == (int(conflicts), conflicts)
    assert values(data, "SELECT count(*) FROM a") == ["8" if conflicts else "0"]


def test_eight_processes_move_amounts_and_keep_the_sum(data):
    deadline = time.monotonic() + RACE_SECONDS

    def move(process):
        dice, moved = random.Random(process), 0
        while time.monotonic() < deadline:
            script = f"{TOTAL}; {transfer(dice.randrange(8), dice.randrange(8))}"
            done = run("--data", data, "--segments", str(1 + process % 2), "--csv", "-c", script)
            assert done.stdout.split()[-1] == "1600"
            assert done.returncode == 0 or "safe to retry" in done.stderr, done.stderr
            moved += done.returncode == 0
        return moved

    with ThreadPoolExecutor(8) as pool:
        moved = sum(pool.map(move, range(8)))
    assert moved > 0
    assert values(data, "SELECT sum(amount), (SELECT sum(amount) FROM b) FROM a") == [f"{800 - moved},{800 + moved}"]


def test_a_kill_leaves_all_of_a_commit_or_none(data):
    def step(number):
        view = f"CREATE OR REPLACE PERSISTENT VIEW moved AS SELECT {number} AS n"
        return f"BEGIN; UPDATE a SET amount = {100 - number}; UPDATE b SET amount = {100 + number}; {view}; COMMIT;"

    state = "SELECT n, 100 - (SELECT avg(amount) FROM a)::INT, (SELECT avg(amount) FROM b)::INT - 100 FROM moved"
    values(data, step(0))
    moments, seen = random.Random(1), set()
    for kill in range(KILLS):
        script = "".join(step(number) for number in range(10 * kill, 10 * kill + 10))
        with subprocess.Popen(command("--data", data, "--segments", "2", "-c", script)) as writer:
            time.sleep(moments.uniform(0.05, 0.3))
            writer.kill()
        (numbers,) = values(data, state)
        assert len(set(numbers.split(","))) == 1
        seen.add(numbers)
    assert len(seen) > 1
    assert not list(data.glob(".merganser-*"))


def test_a_full_disk_leaves_all_of_a_commit_or_none(data, tmp_path):
    """Gives the transaction a little more room each time, on a small file system in a namespace of the test's own."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this machine allows no mount namespaces")
    (tmp_path / "small").mkdir()
    script = """
        mount -t tmpfs -o size=1m none "$2" || exit 1
        for pages in $(seq 0 16); do
          rm -rf "$2/d"; cp -r "$1" "$2/d"
          head -c $((pages * 4096)) /dev/zero > "$2/room"; cat /dev/zero > "$2/filler" 2> /dev/null; rm "$2/room"
          "$5" --data "$2/d" -c "$3" 2>&1 | grep -c "No space left"
          rm "$2/filler"; "$5" --data "$2/d" --csv -c "$4" | tail -n 1
        done"""
    sums = "SELECT sum(amount), (SELECT sum(amount) FROM b) FROM a"
    arguments = [data, tmp_path / "small", transfer(1, 2, 50), sums, *command()]
    lines = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *arguments], capture_output=True, text=True, check=True
    ).stdout.split()
    assert set(zip(lines[::2], lines[1::2], strict=True)) == {("1", "800,800"), ("0", "750,850")}
