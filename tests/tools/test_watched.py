"""What the benchmark learns from a process: its output, its failure, and its whole family's memory."""

import os
import sys
from types import SimpleNamespace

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


def test_a_process_that_fills_the_disk_is_ended(tmp_path, monkeypatch):
    def usage_of_a_small_disk(folder):
        return SimpleNamespace(free=1000 - sum(file.stat().st_size for file in folder.iterdir()))

    monkeypatch.setattr(watched.shutil, "disk_usage", usage_of_a_small_disk)
    write = "import pathlib, time; pathlib.Path('spill').write_bytes(bytes({})); time.sleep({})"
    run_python(write.format(500, 0.2), tmp_path)
    with pytest.raises(watched.EndedError, match="the disk was nearly full"):
        run_python(write.format(990, 600), tmp_path)
