"""What a connection, its cursors and their results share."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from merganser.engine import Engine
from merganser.errors import WrongCallError
from merganser.profile import Profile


class Session:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.RLock()
        self._process = os.getpid()
        # Also when the last user goes, and before the interpreter does.
        self._close = weakref.finalize(self, _close_unless_inherited, engine, self._process)
        # Stands for the result whose rows the engine is producing.
        self.reader: object = None
        # That result's cursor, and how it keeps its rows.
        self.reading_cursor: object = None
        self.park_reader: Callable[[], Callable[[], None] | None] = lambda: None
        self.last_profile: Profile | None = None

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """Gives one thread at a time the engine, and the members above."""
        # Before the lock, which a thread of the parent may have held.
        self._check_usable()
        with self._lock:
            self._check_usable()
            yield self._engine

    def make_way(self, cursor: object) -> None:
        """Frees the engine for `cursor`. Another cursor's open result keeps its rows."""
        if self.reader is not None and cursor is not self.reading_cursor and (park := self.park_reader()):
            park()
        self.reader = None

    def open_another(self) -> "Session":
        """Takes no lock, so it does not wait for a running statement."""
        self._check_usable()
        return Session(self._engine.session())

    def interrupt(self) -> None:
        if self._close.alive and not self._is_inherited():
            self._engine.interrupt()

    def close(self) -> None:
        if not self._is_inherited():
            with self._lock:
                self._close()

    def _check_usable(self) -> None:
        if self._is_inherited():
            raise WrongCallError(
                "This connection belongs to the process that called fork(). Open a new one in the child."
            )
        if not self._close.alive:
            raise WrongCallError("The connection is closed")

    def _is_inherited(self) -> bool:
        return os.getpid() != self._process


def _close_unless_inherited(engine: Engine, process: int) -> None:
    """The segments, and their files or actors, are still the parent's."""
    if os.getpid() == process:
        engine.close()
