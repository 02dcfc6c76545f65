"""What a connection, its cursors and their results share."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from merganser.engine import Engine
from merganser.errors import UsageError
from merganser.profile import Profile


class Session:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.RLock()
        # Also when the last user goes, and before the interpreter does.
        self._close = weakref.finalize(self, engine.close)
        # Stands for the result whose rows the engine is producing.
        self.reader: object = None
        self.last_profile: Profile | None = None

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """Gives one thread at a time the engine, and the members above."""
        with self._lock:
            if not self._close.alive:
                raise UsageError("The connection is closed")
            yield self._engine

    def interrupt(self) -> None:
        if self._close.alive:
            self._engine.interrupt()

    def close(self) -> None:
        with self._lock:
            self._close()
