"""Opening a connection."""

import os
from collections.abc import Mapping
from typing import Any, Self

from merganser import errors, frames
from merganser.cursor import Cursor
from merganser.errors import OperationalError
from merganser.session import Session
from merganser.starting import Setting, make_options, start_engine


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
            self._session.make_way(self._identity)
            engine.register(name, table)
        return self

    def unregister(self, name: str) -> Self:
        with self._session.engine() as engine:
            self._session.make_way(self._identity)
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
    **settings: Setting,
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
    return Connection(Session(start_engine(make_options(adaptive, segments, threads, data, settings), ray)))
