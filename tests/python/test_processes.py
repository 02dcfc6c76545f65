"""fork(), and a Ctrl-C that a statement does not heed."""

from pathlib import Path

import pytest
from queries import JOIN, JOIN_ROWS, run_python


@pytest.mark.parametrize("segments", [1, 3])
def test_a_child_leaves_its_parents_connection_alone(tmp_path: Path, segments: int) -> None:
    script = f"""
import merganser, os, sys, warnings
warnings.simplefilter("ignore", DeprecationWarning)
connection = merganser.connect(segments={segments}, temp_directory={str(tmp_path)!r}, debug_force_spill=True)
complete = connection.sql({JOIN!r})
open_result = connection.sql("SELECT range FROM range(300000) a JOIN range(300000) b USING (range)")
open_result.fetchone()
files = sorted(os.listdir({str(tmp_path)!r}))

def query():
    for use in (lambda: connection.sql("SELECT 1"), open_result.fetchall):
        try:
            use()
        except merganser.UsageError as error:
            print("fork()" in str(error))
    print(complete.fetchall())

def connect_anew():
    connection.close()
    print(merganser.connect(segments=2, temp_directory={str(tmp_path)!r}).sql({JOIN!r}).fetchall())

for action in (lambda: None, query, connect_anew):
    if os.fork() == 0:
        action()
        sys.exit()
    print(os.wait()[1], flush=True)
print(bool(files) and files == sorted(os.listdir({str(tmp_path)!r})), len(open_result.fetchall()))
"""
    rows = str(JOIN_ROWS)
    assert run_python(script).splitlines() == ["0", "True", "True", rows, "0", rows, "0", "True 299999"]


def test_a_second_ctrl_c_gives_up_on_a_statement() -> None:
    script = """
import merganser, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
connection = merganser.connect()
for delay in (0.4, 0.7):
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    connection.sql("SELECT levenshtein(repeat('a', 400000), repeat('b', 400000))")
except KeyboardInterrupt:
    try:
        connection.sql("SELECT 1")
    except merganser.UsageError as error:
        print(error)
"""
    assert run_python(script) == "The connection is closed\n"
