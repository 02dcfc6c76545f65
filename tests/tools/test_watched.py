"""What the benchmark learns from a process: its output, its failure, and its whole family's memory."""

import os
import sys

import pytest

from devtool.bench import watched

MIB = 1 << 20
HOLD_MEMORY = f"import os, time; child = os.fork(); held = b'x' * {64 * MIB}; time.sleep(0.5); child and os.wait()"


def run_python(code, folder, timeout=60):
    return watched.run([sys.executable, "-c", code], os.environ, folder, timeout)


def test_memory_is_summed_over_descendants(tmp_path):
    assert 128 * MIB < run_python(HOLD_MEMORY, tmp_path).peak_bytes < 192 * MIB


def test_a_failure_carries_its_message(tmp_path):
    with pytest.raises(watched.QueryError, match="exit code 1: no such table"):
        run_python("raise SystemExit('no such table')", tmp_path)


def test_a_hung_process_is_ended(tmp_path):
    with pytest.raises(watched.QueryError, match="no answer within"):
        run_python("import signal; signal.pause()", tmp_path, timeout=0.1)
