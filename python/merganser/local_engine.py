"""A coordinator in this process."""

from dataclasses import astuple, dataclass
from typing import Self

import pyarrow as pa

from merganser import _native
from merganser.engine import Header, Options, Page, SavedSession, ServerOptions, Statement
from merganser.errors import ClusterError
from merganser.profile import Profile

ROWS_PER_PAGE = 1 << 16
# With DuckDB's 1 MB, its threads would wait while each page is turned into Arrow.
DEFAULT_SETTINGS = [("streaming_buffer_size", "32MB")]


@dataclass
class _Capsules:
    schema: object
    rows: object

    def __arrow_c_schema__(self) -> object:
        return self.schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema, self.rows


class _Source:
    """The engine keeps a source until it closes, so a source must be able to let go of its rows."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __call__(self) -> object:
        return self.table.to_reader(ROWS_PER_PAGE).__arrow_c_stream__()


def _no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)


class LocalEngine:
    def __init__(self, native: _native.Engine) -> None:
        self._native = native
        self._sources: dict[str, _Source] = {}

    @classmethod
    def open(cls, options: Options, link: _native.Link | None = None) -> Self:
        return cls(
            _native.Engine(options.segments, options.threads, options.data, DEFAULT_SETTINGS + options.settings, link)
        )

    def session(self) -> Self:
        return type(self)(self._native.session())

    def start(self, statement: Statement) -> tuple[Header, Page]:
        return Header(*self._native.start(statement.sql, statement.parameters, ROWS_PER_PAGE)), self.next_page()

    def start_attempt(self, statement: Statement, key: str, is_repeat: bool) -> tuple[Header, Page]:
        self._native.set_next_attempt(key, is_repeat)
        return self.start(statement)

    def should_repeat(self, statement: Statement, error: ClusterError, attempts: int) -> bool:
        return False

    def give_up(self) -> None:
        """Nothing is kept, as a statement is never repeated."""

    def next_page(self) -> Page:
        capsules = _Capsules(*self._native.next_batch())
        rows = _no_rows(pa.schema(capsules)) if capsules.rows is None else pa.record_batch(capsules)
        if rows.num_rows == ROWS_PER_PAGE:
            return Page(rows, None)
        profile = self._native.last_profile()
        assert profile is not None
        return Page(rows, Profile(profile.json(), profile.text(), profile.html()))

    def register(self, name: str, table: pa.Table) -> None:
        source = _Source(table)
        self._native.register_arrow(name, source)
        self._release(name)
        self._sources[name] = source

    def unregister(self, name: str) -> None:
        quoted = name.replace('"', '""')
        self._native.start(f'DROP VIEW IF EXISTS temp.main."{quoted}"', {}, ROWS_PER_PAGE)
        self._release(name)

    def _release(self, name: str) -> None:
        if source := self._sources.pop(name, None):
            source.table = pa.Table.from_batches([], source.table.schema)

    def in_transaction(self) -> bool:
        return self._native.in_transaction()

    def start_server(self, options: ServerOptions) -> tuple[int, str]:
        return self._native.start_server(*astuple(options))

    def stop_server(self) -> None:
        self._native.stop_server()

    def is_well(self) -> bool:
        return True

    def save(self) -> SavedSession:
        return SavedSession(*self._native.save_session(), self._native.has_exchange_directory())

    def restore(self, state: bytes) -> None:
        self._native.restore_session(state)

    def interrupt(self) -> None:
        self._native.interrupt()

    def close(self) -> None:
        self._native.close()
        self._sources.clear()
