"""A statement's rows."""

import itertools
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from merganser import frames
from merganser._native import Effect, ResultKind
from merganser.engine import Engine, Header, Page, Statement
from merganser.errors import ClusterError, EndedResultError, UsageError
from merganser.parked_pages import park_pages
from merganser.profile import Profile
from merganser.row_buffer import RowBuffer
from merganser.session import Session
from merganser.values import Row

if TYPE_CHECKING:
    import pandas
    import polars

PREVIEW_ROWS = 10

Description = list[tuple[str, str, None, None, None, None, None]]


class Result:
    """Rows are produced as they are asked for.

    `fetchone`, `fetchmany`, iteration and `to_arrow_reader` take rows away, so a result may exceed memory. `fetchall`,
    `arrow`, `df` and `pl` give all the rows that are left, and keep them for the next call.

    A connection produces one result at a time. A query that was cut short, by a later statement or a lost Ray actor,
    runs again when its rows are needed, unless some have already been taken. Such a result is not cut short by another
    cursor's statement. That waits while the rest of the rows go to a temporary file.
    """

    _header: Header
    _schema: pa.Schema
    _rows: RowBuffer

    def __init__(self, session: Session, statement: Statement, cursor: object = None) -> None:
        self._session = session
        self._cursor = cursor
        self._parked: Iterator[Page] | None = None
        self._statement = statement
        self._identity = object()
        self._profile: Profile | None = None  # set with the last rows
        self._may_run = True
        with session.engine():
            self._produce()
            if statement.effect is not Effect.NONE:
                self._may_run = False
                self._produce_all()

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._header.columns]

    @property
    def types(self) -> list[str]:
        """As SQL spells them."""
        return [sql_type for _, sql_type in self._header.columns]

    @property
    def description(self) -> Description | None:
        if self._header.kind is ResultKind.NOTHING:
            return None
        return [(name, sql_type, None, None, None, None, None) for name, sql_type in self._header.columns]

    @property
    def rowcount(self) -> int:
        """The rows written or changed, or -1 for a statement that does not count them."""
        return self._rowcount

    @property
    def profile(self) -> Profile:
        """Runs the statement to its end."""
        return self._produce_all()

    def arrow(self) -> pa.Table:
        self._produce_all()
        return pa.Table.from_batches(self._rows.batches(), self._schema)

    def df(self) -> "pandas.DataFrame":
        return frames.to_pandas(self.arrow(), self.types)

    def pl(self) -> "polars.DataFrame":
        return frames.to_polars(self.arrow(), self.types)

    def fetchall(self) -> list[Row]:
        self._produce_all()
        return self._rows.rows(len(self._rows))

    def fetchmany(self, size: int = 1) -> list[Row]:
        self._produce_at_least(size)
        rows = self._rows.take_rows(size)
        self._may_run &= not rows
        return rows

    def fetchone(self) -> Row | None:
        return self._rows.take_converted_row() or next(iter(self.fetchmany()), None)

    def to_arrow_reader(self, batch_size: int = 1_000_000) -> pa.RecordBatchReader:
        """Streams the rows, in batches of at most `batch_size`."""
        if batch_size < 1:
            raise UsageError("batch_size must be at least 1")
        return pa.RecordBatchReader.from_batches(self._schema, self._take_all(batch_size))

    # DuckDB's other names.
    to_arrow_table = fetch_arrow_table = arrow
    fetch_record_batch = fetch_arrow_reader = to_arrow_reader
    fetchdf = df

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.arrow().__arrow_c_stream__(requested_schema)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def __repr__(self) -> str:
        if self._header.kind is ResultKind.NOTHING:
            return "Done"
        if self._header.kind is ResultKind.PLAN:
            return "\n".join(line for (line,) in self._rows.rows(len(self._rows)))
        shown = self._rows.rows(PREVIEW_ROWS)
        cells = [self.columns, *(["NULL" if value is None else str(value) for value in row] for row in shown)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        count = f"{len(self._rows):,} {'row' if len(self._rows) == 1 else 'rows'}"
        return "\n".join([*lines, f"({count}{' so far' if self._profile is None else ''})"])

    def _take_all(self, most_rows: int) -> Iterator[pa.RecordBatch]:
        while self._produce_at_least(1):
            self._may_run = False
            yield self._rows.take_batch(most_rows)

    def _produce_at_least(self, count: int) -> bool:
        """False if the result has fewer rows left."""
        if len(self._rows) < count and self._profile is None:
            with self._session.engine():
                while len(self._rows) < count and self._profile is None:
                    self._produce()
        return len(self._rows) >= count

    def _produce_all(self) -> Profile:
        if self._profile is None:
            # Held throughout, or two threads' queries could cut each other short for ever.
            with self._session.engine():
                while self._profile is None:
                    self._produce()
        return self._profile

    def _produce(self) -> None:
        with self._session.engine() as engine:
            for attempts in itertools.count(1):
                try:
                    self._read_page(engine)
                    return
                except ClusterError as error:
                    if not (self._may_run and engine.should_repeat(self._statement, error, attempts)):
                        engine.give_up()
                        raise

    def _read_page(self, engine: Engine) -> None:
        if self._parked and (parked := next(self._parked, None)):
            self._rows.add(parked.rows)
            self._profile = parked.profile
            return
        is_open = self._session.reader is self._identity
        if not is_open and not self._may_run:
            raise EndedResultError("This result was partly read, and then ended by a failure or by another statement")
        if not is_open:
            self._session.make_way(self._cursor)
        # If anything raises, even a KeyboardInterrupt, rows may be lost, so the result must not stay open.
        self._session.reader = None
        page = engine.next_page() if is_open else self._start(engine)
        self._rows.add(page.rows)
        if page.profile is None:
            self._session.reader = self._identity
            self._session.reading_cursor, self._session.park_reader = self._cursor, weakref.WeakMethod(self._park)
        else:
            self._profile = self._session.last_profile = page.profile

    def _park(self) -> None:
        if not self._may_run:
            with self._session.engine() as engine:
                self._session.reader = None
                self._parked = park_pages(engine.next_page, self._schema)

    def _start(self, engine: Engine) -> Page:
        self._header, page = engine.start(self._statement)
        self._rows = RowBuffer(self.types)
        self._schema = page.rows.schema
        counts = self._header.kind is ResultKind.COUNT and page.rows.num_rows > 0
        self._rowcount = int(page.rows.column(0)[0].as_py()) if counts else -1
        return page
