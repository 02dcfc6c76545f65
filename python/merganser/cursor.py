"""The cursor of PEP 249."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self, cast

import pyarrow as pa

from merganser import _native
from merganser.batches import in_batches
from merganser.engine import Statement
from merganser.errors import WrongCallError
from merganser.parameters import Parameter, Parameters, to_parameters
from merganser.profile import Profile
from merganser.result import Description, Result
from merganser.session import Session
from merganser.values import Row

if TYPE_CHECKING:
    import pandas
    import polars

    from merganser.connection import Connection


class Cursor:
    """Cursors of one connection share its tables, settings and transaction. Each has a result of its own."""

    def __init__(self, session: Session, connection: "Connection | None" = None) -> None:
        self._session = session
        self._connection = connection
        self._result: Result | None = None
        self._closed = False
        self._identity = object()
        self.arraysize = 1
        self.rowcount = -1

    def sql(self, query: str, params: Parameters | None = None) -> Result:
        """Runs the statements of `query`, and returns the last one's result. That one takes `params`."""
        return self._run(query, to_parameters(params))

    def _run(self, query: str, parameters: dict[str, Parameter]) -> Result:
        if self._closed:
            raise WrongCallError(f"The {type(self).__name__.lower()} is closed")
        *earlier, last = _native.split_statements(query) or [""]
        with self._session.engine():
            for sql in earlier:
                for _ in Result(
                    self._session, Statement(sql, {}, _native.effect_of(sql)), self._identity
                ).to_arrow_reader():
                    pass
            return Result(self._session, Statement(last, parameters, _native.effect_of(last)), self._identity)

    def execute(self, query: str, parameters: Parameters | None = None) -> Self:
        """Like `sql`, but runs to the end and keeps the rows here."""
        self._result, self.rowcount = None, -1
        with self._session.engine():
            result = self.sql(query, parameters)
            result.arrow()
        self._result, self.rowcount = result, result.rowcount
        return self

    def executemany(self, query: str, parameter_sets: Iterable[Parameters]) -> Self:
        """Writes all the rows or none."""
        self._result, self.rowcount = None, -1
        counts = []
        with self._session.engine(), self._all_or_nothing(query):
            for sql, parameters in in_batches(query, map(to_parameters, parameter_sets)):
                self._result = self._run(sql, parameters)
                self._result.arrow()
                counts.append(self._result.rowcount)
        self.rowcount = -1 if -1 in counts else sum(counts)
        return self

    @property
    def connection(self) -> "Connection":
        return cast("Connection", self) if self._connection is None else self._connection

    @property
    def description(self) -> Description | None:
        return None if self._result is None else self._result.description

    @property
    def profile(self) -> Profile | None:
        """Of the connection's last statement that ran to its end."""
        return self._session.last_profile

    def fetchone(self) -> Row | None:
        return self._executed().fetchone()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._executed().fetchmany(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._executed().fetchmany(sys.maxsize)

    def arrow(self) -> pa.Table:
        return self._executed().arrow()

    def df(self) -> "pandas.DataFrame":
        return self._executed().df()

    def pl(self) -> "polars.DataFrame":
        return self._executed().pl()

    def to_arrow_reader(self, batch_size: int = 1_000_000) -> pa.RecordBatchReader:
        return self._executed().to_arrow_reader(batch_size)

    # DuckDB's other names.
    to_arrow_table = fetch_arrow_table = arrow
    fetch_record_batch = to_arrow_reader
    fetchdf = df

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: object, column: object = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def close(self) -> None:
        self._result, self._closed = None, True

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _all_or_nothing(self, query: str) -> Iterator[None]:
        effects = set(map(_native.effect_of, _native.split_statements(query)))
        with self._session.engine() as engine:
            if engine.in_transaction() or _native.Effect.OTHER not in effects or _native.Effect.TRANSACTION in effects:
                yield
                return
            self.sql("BEGIN")
            try:
                yield
            except BaseException:
                self.sql("ROLLBACK")
                raise
            profile = self._session.last_profile
            self.sql("COMMIT")
            self._session.last_profile = profile

    def _executed(self) -> Result:
        if self._result is None:
            raise WrongCallError("There is no result to fetch from. Call execute() first.")
        return self._result
