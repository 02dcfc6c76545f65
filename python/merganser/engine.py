"""What a connection asks of a cluster, wherever its coordinator runs."""

from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from merganser._native import Effect, ResultKind
from merganser.errors import ClusterError
from merganser.parameters import Parameter
from merganser.profile import Profile


@dataclass(frozen=True)
class Options:
    segments: int
    threads: int
    data: str
    settings: list[tuple[str, str]]


@dataclass(frozen=True)
class ServerOptions:
    host: str
    port: int
    users: str
    password: str = field(repr=False)
    tls_cert: str
    tls_key: str
    insecure: bool


@dataclass(frozen=True)
class Statement:
    sql: str
    parameters: dict[str, Parameter]
    effect: Effect


@dataclass(frozen=True)
class Header:
    kind: ResultKind
    columns: list[tuple[str, str]]  # names and SQL types


@dataclass(frozen=True)
class Page:
    rows: pa.RecordBatch
    profile: Profile | None  # only the last page has one


@dataclass(frozen=True)
class SavedSession:
    state: bytes = field(repr=False)  # It holds secrets.
    is_complete: bool  # False if it leaves out tables or sequences
    in_transaction: bool
    has_exchange_directory: bool


class Engine(Protocol):
    """Runs one statement at a time. Only `interrupt` and `session` may be called while another method runs."""

    def start(self, statement: Statement) -> tuple[Header, Page]:
        """Ends the statement before, if it is still open."""

    def should_repeat(self, statement: Statement, error: ClusterError, attempts: int) -> bool:
        """Whether to start the statement again, none of whose rows has been handed out."""

    def give_up(self) -> None:
        """Removes what was kept for another attempt at the latest statement."""

    def session(self) -> "Engine":
        """Opens another engine on the same segments."""

    def start_server(self, options: ServerOptions) -> tuple[int, str]:
        """Returns the port, and the line that says where it listens."""

    def is_well(self) -> bool:
        """False once a segment has been lost, and a server with it."""

    def stop_server(self) -> None: ...
    def in_transaction(self) -> bool: ...
    def next_page(self) -> Page: ...
    def register(self, name: str, table: pa.Table) -> None: ...
    def unregister(self, name: str) -> None: ...
    def interrupt(self) -> None: ...
    def close(self) -> None: ...
