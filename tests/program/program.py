"""Runs the built program as a user would."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MERGANSER_PROGRAM", ROOT / "build" / "bin" / "merganser")).resolve()
PATIENCE_SECONDS = 60
ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1"
MANY_ROWS = "FROM range(1000000000000000)"

# Keeps MPI on this machine.
ENVIRONMENT = {**os.environ, "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo", "UCX_TLS": "self,sm"}


def command(*arguments: str | Path, ranks: int = 0) -> list[str]:
    launcher = ["mpiexec", "-n", str(ranks)] if ranks else []
    return [*launcher, str(PROGRAM), *map(str, arguments)]


def run(
    *arguments: str | Path, ranks: int = 0, stdin: str = "", under: Sequence[str | Path] = ()
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*under, *command(*arguments, ranks=ranks)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=ENVIRONMENT,
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def output(*arguments: str | Path, ranks: int = 0, stdin: str = "") -> str:
    """Of a run that must succeed and say nothing else."""
    done = run(*arguments, ranks=ranks, stdin=stdin)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


@contextmanager
def running(
    *arguments: str | Path, ranks: int = 0, under: Sequence[str | Path] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """Yields the process once it has printed something."""
    with subprocess.Popen(
        [*under, *command(*arguments, ranks=ranks)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**ENVIRONMENT, "MERGANSER_PEER_TIMEOUT_MS": "2000"},
    ) as process:
        try:
            assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
            yield process
        finally:
            process.terminate()


def rank_processes(ancestor: int) -> dict[int, int]:
    """The process id of each rank that a launcher has started."""
    found = {}
    for child in map(int, Path(f"/proc/{ancestor}/task/{ancestor}/children").read_text().split()):
        if Path(f"/proc/{child}/exe").resolve() != PROGRAM:
            found |= rank_processes(child)
            continue
        variables = Path(f"/proc/{child}/environ").read_bytes().split(b"\0")
        found[next(int(v.partition(b"=")[2]) for v in variables if v.startswith(b"PMI_RANK="))] = child
    return found


def has_ended(pid: int) -> bool:
    with suppress(OSError):
        return "\nState:\tZ" in Path(f"/proc/{pid}/status").read_text()
    return True


def eventually(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def interrupt(process: subprocess.Popen[bytes]) -> int:
    process.send_signal(signal.SIGINT)
    return process.wait(PATIENCE_SECONDS)
