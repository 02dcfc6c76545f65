"""Folders in the user's cache, which every clone shares."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devtool.process import say

_MARKER = ".complete"


def root() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "merganser"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    """Excludes other processes. The kernel releases the lock if this one dies."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with lock_file.open("w") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another ./dev to release {lock_file}")
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def is_complete(name: str) -> bool:
    return (root() / name / _MARKER).exists()


def ensure(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the cache's folder `name`, first calling `fill` to create it unless an earlier call finished.

    Environments record their own path, so they cannot be made elsewhere and renamed. A marker is written last instead,
    and a folder without one is the remains of an interrupted call.
    """
    folder = root() / name
    marker = folder / _MARKER
    if marker.exists():
        return folder
    with locked(folder.with_name(f".{folder.name}.lock")):
        if not marker.exists():
            say(f"making {folder}")
            if folder.exists():
                shutil.rmtree(folder)
            fill(folder)
            marker.touch()
    return folder
