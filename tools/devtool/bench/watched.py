"""Runs a command while watching the clock, the disk, and the resident memory of it and its descendants."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from devtool.process import Command

FIRST_POLL_SECONDS = 0.005
LAST_POLL_SECONDS = 0.1
# A query that spills without end must not take the machine's last free space.
GREATEST_SHARE_OF_FREE_DISK = 0.85


class QueryError(Exception):
    """An engine gave no answer to a query."""


class EndedError(QueryError):
    """The query was still running when we ended it, after `seconds`."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


@dataclass(frozen=True)
class Finished:
    output: str
    peak_bytes: int


class _Family:
    """A process and its descendants. MPI ranks and Spark's JVM are descendants, and wait4 would not sum them."""

    def __init__(self, pid: int) -> None:
        self._peaks = {pid: 0}
        self._strangers: set[int] = set()

    def poll(self) -> None:
        for pid in sorted({int(name) for name in os.listdir("/proc") if name.isdigit()} - self._strangers):
            with suppress(OSError):
                status = Path(f"/proc/{pid}/status").read_text(errors="replace")
                fields = {name: int(value) for name, value in re.findall(r"^(PPid|VmHWM):\s+(\d+)", status, re.M)}
                if pid in self._peaks or fields.get("PPid") in self._peaks:
                    # Not a maximum over polls: until it calls exec, a child shows its parent's figure.
                    self._peaks[pid] = fields.get("VmHWM", self._peaks.get(pid, 0))
                else:
                    self._strangers.add(pid)

    def peak_bytes(self) -> int:
        return 1024 * sum(self._peaks.values())


def _wait(process: subprocess.Popen[bytes], scratch: Path, timeout: float) -> int:
    family = _Family(process.pid)
    start, free_at_start = time.monotonic(), shutil.disk_usage(scratch).free
    pause = FIRST_POLL_SECONDS
    while process.poll() is None:
        seconds, written = time.monotonic() - start, free_at_start - shutil.disk_usage(scratch).free
        if seconds > timeout:
            raise EndedError(f"no answer within {timeout:g} s", timeout)
        if written > GREATEST_SHARE_OF_FREE_DISK * free_at_start:
            raise EndedError(f"the disk was nearly full after {written / 1e9:.0f} GB in {seconds:.0f} s", seconds)
        time.sleep(pause)
        family.poll()
        pause = min(1.5 * pause, LAST_POLL_SECONDS)
    return family.peak_bytes()


def run(command: Command, env: Mapping[str, str], cwd: Path, timeout: float) -> Finished:
    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, start_new_session=True
        )
        try:
            peak_bytes = _wait(process, cwd, timeout)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode != 0:
            errors.seek(0)
            message = " ".join(errors.read().decode(errors="replace").split())
            raise QueryError(f"exit code {process.returncode}: {message[:400]}")
        output.seek(0)
        return Finished(output.read().decode(errors="replace"), peak_bytes)
