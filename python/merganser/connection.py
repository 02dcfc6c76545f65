"""Opening a connection."""

import os
from collections.abc import Mapping
from typing import Any, Self

from merganser import _native, errors, frames
from merganser.cursor import Cursor
from merganser.engine import Engine, Options
from merganser.errors import OperationalError, UsageError
from merganser.local_engine import LocalEngine
from merganser.session import Session


class Connection(Cursor):
    """As in DuckDB, a connection is a cursor too, and each statement commits by itself until `begin`."""

    # PEP 249 offers these to code that has a connection but not its module.
    Warning, Error, InterfaceError = errors.Warning, errors.Error, errors.InterfaceError
    DatabaseError, DataError, IntegrityError = errors.DatabaseError, errors.DataError, errors.IntegrityError
    InternalError, NotSupportedError = errors.InternalError, errors.NotSupportedError
    OperationalError, ProgrammingError = errors.OperationalError, errors.ProgrammingError

    def cursor(self) -> Cursor:
        return Cursor(self._session, self)

    def session(self) -> "Connection":
        """Opens another connection to the same segments, whose statements run at the same time as this one's."""
        return Connection(self._session.open_another())

    def register(self, name: str, frame: Any) -> Self:
        """Makes a temporary view of an Arrow, pandas or Polars frame, or of anything with `__arrow_c_stream__`."""
        table = frames.to_table(frame)
        with self._session.engine() as engine:
            self._session.reader = None
            engine.register(name, table)
        return self

    def unregister(self, name: str) -> Self:
        with self._session.engine() as engine:
            self._session.reader = None
            engine.unregister(name)
        return self

    def interrupt(self) -> None:
        """For any thread. The running statement raises InterruptError."""
        self._session.interrupt()

    def begin(self) -> None:
        self.sql("BEGIN")

    def commit(self) -> None:
        self._end_transaction("COMMIT")

    def rollback(self) -> None:
        self._end_transaction("ROLLBACK")

    def close(self) -> None:
        """Stops the segments, unless another session uses them. Results that are complete can still be read."""
        super().close()
        self._session.close()

    def _end_transaction(self, sql: str) -> None:
        try:
            self.sql(sql)
        except OperationalError as error:
            # Users of PEP 249 call these whether or not a transaction is open.
            if "no transaction is active" not in str(error):
                raise


def connect(
    *,
    adaptive: bool = False,
    segments: int | None = None,
    threads: int | None = None,
    data: str | os.PathLike[str] | None = None,
    ray: bool | Mapping[str, Any] = False,
    **settings: str | int | float | bool | os.PathLike[str],
) -> Connection:
    """Starts a cluster of segments, and connects to it.

    Args:
        adaptive: Short for `adaptive_join="on"`.
        segments: By default one, or on Ray one for each node that has CPUs.
        threads: For each segment. By default the segments on a machine share its cores.
        data: The folder whose files are tables, and where CREATE TABLE stores tables.
        ray: Runs each segment as a Ray actor. A mapping gives the actors' options, such as `{"num_cpus": 8}`.
        settings: Merganser's and DuckDB's, as SET takes them.
    """
    named = {"adaptive_join": "on", **settings} if adaptive else settings
    options = Options(
        segments=_count("segments", segments, _native.MAX_SEGMENTS),
        threads=_count("threads", threads, _native.MAX_THREADS),
        data="" if data is None else os.path.abspath(data),
        settings=[
            (name, str(value).lower() if isinstance(value, bool) else str(value)) for name, value in named.items()
        ],
    )
    if isinstance(ray, Mapping) or ray:
        return Connection(Session(_start_on_ray(options, ray if isinstance(ray, Mapping) else {})))
    return Connection(Session(LocalEngine.open(options)))


def _count(name: str, value: int | None, most: int) -> int:
    if value is not None and not (isinstance(value, int) and 1 <= value <= most):
        raise UsageError(f"{name} must be a whole number from 1 to {most}, not {value!r}")
    return value or 0


def _start_on_ray(options: Options, actor_options: Mapping[str, Any]) -> Engine:
    try:
        from merganser.ray_actors import RayActors
        from merganser.ray_engine import RayEngine
    except ModuleNotFoundError as error:
        if error.name != "ray":
            raise
        raise UsageError("Ray is not installed. Run: pip install ray") from error
    return RayEngine(RayActors(options, actor_options))
