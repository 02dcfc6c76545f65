"""What several test files run."""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 60
JOIN = "SELECT count(*), sum(j) FROM range(100000) a(i) JOIN range(10) b(j) ON i % 1000 = j"
JOIN_ROWS = [(1000, 4500)]
ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1"
MANY_ROWS = "FROM range(1000000000000000)"


def run_python(script: str) -> str:
    """Its output. It must succeed and say nothing else."""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@contextmanager
def repeatedly(action: Callable[[], None]) -> Iterator[None]:
    """Calls `action` on another thread until the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(0.05):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
