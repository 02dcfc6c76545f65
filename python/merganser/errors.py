"""The exceptions of PEP 249, and ours beneath them."""


class Warning(Exception):  # noqa: N818
    """PEP 249 asks for it. Nothing raises it."""


class Error(Exception):
    """The base of every error here."""


class InterfaceError(Error):
    pass


class UsageError(InterfaceError):
    """A wrong argument or setting given to `connect`, or a closed connection or result."""


class DatabaseError(Error):
    pass


class ProgrammingError(DatabaseError):
    """A statement that does not parse or bind."""


class DataError(DatabaseError):
    """A value that cannot be converted or computed."""


class IntegrityError(DatabaseError):
    """A constraint would be broken."""


class InternalError(DatabaseError):
    """A fault in the engine."""


class NotSupportedError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class FileError(OperationalError):
    """A file that cannot be read or written."""


class OutOfMemoryError(OperationalError):
    """A statement that cannot finish within `memory_limit`."""


class InterruptError(OperationalError):
    """`Connection.interrupt` was called. Ctrl-C raises KeyboardInterrupt instead."""


class ClusterError(OperationalError):
    """A segment died or cannot be reached."""


_BY_DUCKDB_KIND: dict[str, type[DatabaseError]] = {
    "Constraint": IntegrityError,
    "Conversion": DataError,
    "Divide by Zero": DataError,
    "Invalid Input": DataError,
    "Out of Range": DataError,
    "FATAL": InternalError,
    "INTERNAL": InternalError,
    "Not implemented": NotSupportedError,
    "TransactionContext": OperationalError,
}


def sql_error(message: str) -> DatabaseError:
    """Goes by the kind that DuckDB's messages begin with."""
    return _BY_DUCKDB_KIND.get(message.partition(" Error: ")[0], ProgrammingError)(message)
