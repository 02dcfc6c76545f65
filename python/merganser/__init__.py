"""Merganser, a distributed SQL engine. Start with `connect`."""

from merganser import _native
from merganser.connection import Connection, connect
from merganser.cursor import Cursor
from merganser.dbapi_types import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)
from merganser.errors import (
    ClusterError,
    DatabaseError,
    DataError,
    Error,
    FileError,
    IntegrityError,
    InterfaceError,
    InternalError,
    InterruptError,
    NotSupportedError,
    OperationalError,
    OutOfMemoryError,
    ProgrammingError,
    UsageError,
    Warning,
)
from merganser.profile import Profile
from merganser.result import Result
from merganser.server import serve

__version__ = _native.version()
duckdb_version = _native.duckdb_version()

# PEP 249
apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "ClusterError",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "FileError",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "InterruptError",
    "NotSupportedError",
    "OperationalError",
    "OutOfMemoryError",
    "Profile",
    "ProgrammingError",
    "Result",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "UsageError",
    "Warning",
    "apilevel",
    "connect",
    "duckdb_version",
    "paramstyle",
    "serve",
    "threadsafety",
]
