"""Keeps one run's spill files out of the page cache, as on a machine whose memory is all in use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PAUSE_SECONDS = 0.005


def _descriptors(folder: Path) -> Iterator[Path]:
    """Spill files have no name, so they are reached through the children that run in the folder."""
    for children in Path("/proc/self/task").glob("*/children"):
        for child in children.read_text().split():
            for descriptor in Path("/proc", child, "fd").iterdir():
                if descriptor.readlink().parent.parent == folder:
                    yield descriptor


def _evict(file: Path) -> None:
    with file.open("rb") as opened:
        os.fdatasync(opened)
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def evicting(folder: Path) -> Iterator[None]:
    ended = threading.Event()

    def work() -> None:
        while not ended.wait(PAUSE_SECONDS):
            with suppress(OSError):  # a file or its process has gone
                for file in _descriptors(folder):
                    _evict(file)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
