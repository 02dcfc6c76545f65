"""The interactive shell, on a pseudo-terminal."""

import os
import pty
import select
import signal
import stat
import termios
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from program import ENDLESS, ENVIRONMENT, PATIENCE_SECONDS, PROGRAM, eventually

PROMPT = "merganser> "
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


class Terminal:
    def __init__(self, history: Path) -> None:
        self._unread = b""
        self._ended = False
        self._pid, self._descriptor = pty.fork()
        if self._pid == 0:
            os.execve(PROGRAM, [PROGRAM], {**ENVIRONMENT, "TERM": "xterm", "MERGANSER_HISTORY": str(history)})
        self.press("", until=PROMPT)

    def press(self, keys: str, until: str) -> str:
        """Returns what was shown before `until`."""
        os.write(self._descriptor, keys.encode())
        while until.encode() not in self._unread:
            assert select.select([self._descriptor], [], [], PATIENCE_SECONDS)[0], self._unread
            self._unread += os.read(self._descriptor, 65536)
        shown, _, self._unread = self._unread.partition(until.encode())
        return shown.decode()

    def enter(self, keys: str) -> str:
        return self.press(keys + "\r", until="\n" + PROMPT)

    def leave(self) -> int:
        # The prompt comes a moment before the editor takes the terminal, which would swallow the key.
        assert eventually(lambda: not termios.tcgetattr(self._descriptor)[3] & termios.ICANON)
        self.press(CTRL_D, until="\n")
        return self.exit_code()

    def exit_code(self) -> int:
        self._ended = True
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    def close(self) -> None:
        if not self._ended:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        os.close(self._descriptor)


@pytest.fixture
def terminal(tmp_path: Path) -> Iterator[Terminal]:
    with closing(Terminal(tmp_path / "history")) as opened:
        yield opened


def test_a_statement_spans_lines_and_is_timed(terminal: Terminal) -> None:
    terminal.press("SELECT 'a;\r", until="... ")
    shown = terminal.enter("b';")
    assert r"│ a;\nb " in shown
    assert "Time: " in shown
    terminal.enter(".timer off")
    assert "Time: " not in terminal.enter("SELECT 1;")


def test_the_shell_outlives_mistakes(terminal: Terminal) -> None:
    assert "does not exist" in terminal.enter("FROM nowhere;")
    assert "no command '.nonsense'" in terminal.enter(".nonsense")
    terminal.enter(".mode json")
    assert '"n":42' in terminal.enter("SELECT 6 * 7 AS n;").replace(" ", "")
    assert terminal.leave() == 0


def test_ctrl_c_cancels_a_query_that_shows_progress(terminal: Terminal) -> None:
    terminal.press(f"{ENDLESS};\r", until=" s  ")
    assert "Interrupted" in terminal.press(CTRL_C, until=PROMPT)
    assert " 42 │" in terminal.enter("SELECT 6 * 7;")


def test_the_bar_fills_as_a_stage_reads_its_input(terminal: Terminal, tmp_path: Path) -> None:
    terminal.enter(f"COPY (FROM range(1000000) t(i)) TO '{tmp_path}/t.parquet' (ROW_GROUP_SIZE 4096);")
    terminal.press(f"SELECT max(md5(repeat(i::VARCHAR, 3000))) FROM '{tmp_path}/t.parquet';\r", until="[#")
    assert "Interrupted" in terminal.press(CTRL_C, until=PROMPT)


def test_tab_completes_tables_and_settings(terminal: Terminal) -> None:
    terminal.enter('CREATE TEMP VIEW "order lines" AS SELECT 6 * 7 AS n;')
    assert " 42 │" in terminal.enter("sel\t n FROM ord\t;")
    assert "adaptive_join  adaptive_policy" in terminal.press("SET adap\t\t", until=PROMPT)


def test_a_pasted_tab_is_a_tab(terminal: Terminal) -> None:
    terminal.enter("CREATE TEMP VIEW events AS SELECT 6 * 7 AS e;")
    assert " 42 │" in terminal.enter("SELECT\te\t\tFROM\tevents;")
    assert r"│ a\tb " in terminal.enter("SELECT 'a\tb' AS text;")
    assert " 42 │" in terminal.enter("\x1b[200~SELECT e\t FROM\r\tevents\t;\x1b[201~")
    terminal.press("FROM\t", until="[17G")  # The cursor moves past a space.
    assert " 42 │" in terminal.enter("ev\t;")


def test_tab_completes_columns(terminal: Terminal) -> None:
    terminal.enter('CREATE TEMP VIEW a AS SELECT 6 * 7 AS "price paid"; CREATE TEMP VIEW b AS SELECT 1 AS priority;')
    assert " 42 │" in terminal.enter("FROM a SELECT pri\t;")
    assert " 42 │" in terminal.enter("FROM a AS x, b SELECT x.pri\t;")
    assert " 42 │" in terminal.enter("SELECT price\t FROM a;")


def test_a_wide_result_leaves_out_its_middle_columns(terminal: Terminal) -> None:
    query = "SELECT " + ", ".join(f"'value of {i}' AS column_{i}" for i in range(12)) + ";"
    shown = terminal.enter(query)
    table = [line for line in shown.splitlines() if line.startswith(("│", "┌", "├", "└"))]
    assert len({len(line) for line in table}) == 1
    assert len(table[0]) <= 80
    assert table[1].replace(" ", "") == "│column_0│column_1│column_2│…│column_10│column_11│"
    assert "12 columns, of which 5 are shown" in shown
    terminal.enter(".mode line")
    assert " column_5 = value of 5" in terminal.enter(query)


def test_a_second_ctrl_c_ends_a_statement_that_cannot_stop(terminal: Terminal) -> None:
    terminal.press("SELECT levenshtein(repeat('a', 300000), repeat('b', 300000));\r", until=" s  ")
    terminal.press(CTRL_C, until="^C")
    time.sleep(0.5)  # Two signals that are pending at once count as one.
    terminal.press(CTRL_C, until="Interrupted twice")
    assert terminal.exit_code() == 130


def test_a_long_result_is_cut_to_the_screen(terminal: Terminal) -> None:
    shown = terminal.enter("SELECT range * 1000000000000 AS n, repeat('x', 500) AS s FROM range(5000) ORDER BY n;")
    assert "5000 rows, of which the first 100 are shown" in shown
    assert " 99000000000000 │" in shown
    assert {len(line) for line in shown.splitlines() if line.startswith("│")} == {80}


def test_history_is_kept_privately_and_without_secrets(terminal: Terminal, tmp_path: Path) -> None:
    history = tmp_path / "history"
    terminal.enter("SELECT 6 * 7;")
    terminal.enter("CREATE SECRET (TYPE http, BEARER_TOKEN 'hunter2');")
    terminal.enter("SELECT 1;")
    assert "hunter2" not in history.read_text()
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    with closing(Terminal(history)) as later:
        assert " 42 │" in later.enter(UP + UP)
