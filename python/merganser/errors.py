"""The exceptions of PEP 249, and ours beneath them."""

import re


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

    # The coordinator itself has reported that the statement failed, so it is known to have changed nothing.
    _changed_nothing = False


# Each class below has two bases: the one that PEP 249 names for its cause, and another that callers may already catch.


class WrongCallError(UsageError, ProgrammingError):
    """Parameters that are not a collection, a fetch before any statement, or a closed cursor or connection."""


class EndedResultError(UsageError, InternalError):
    """A result that is no longer valid."""


class NoDataFolderError(UsageError, OperationalError):
    pass


class UnsupportedParameterError(NotSupportedError, ProgrammingError):
    pass


class UnsupportedStatementError(NotSupportedError, ProgrammingError):
    pass


class StoredConstraintError(IntegrityError, DataError):
    pass


class StatementValueError(DataError, ProgrammingError):
    pass


class RefusedOperationError(OperationalError, ProgrammingError):
    """A conflict with another connection, a missing permission or extension, or a database that cannot be read."""


class SegmentInternalError(InternalError, ProgrammingError):
    pass


_BY_DUCKDB_KIND: dict[str, type[DatabaseError]] = {
    "Constraint": IntegrityError,
    "Conversion": DataError,
    "Divide by Zero": DataError,
    "Invalid Input": DataError,
    "Out of Range": DataError,
    "Decimal": StatementValueError,
    "Mismatch Type": StatementValueError,
    "Sequence": StatementValueError,
    "FATAL": InternalError,
    "INTERNAL": InternalError,
    "Executor": SegmentInternalError,
    "Not implemented": NotSupportedError,
    "TransactionContext": OperationalError,
    "Extension Autoloading": RefusedOperationError,
    "Missing Extension": RefusedOperationError,
    "Permission": RefusedOperationError,
    "Serialization": RefusedOperationError,
}

# Merganser's own messages name no kind, so they go by how they begin.
_BY_PATTERN: dict[str, type[DatabaseError]] = {
    "Constraint Error: NOT NULL constraint failed": StoredConstraintError,
    "Stored tables do not|Cannot store the column|EXPORT DATABASE": UnsupportedStatementError,
    "[A-Z][A-Za-z ]+ would change": UnsupportedStatementError,
    "Files cannot be changed|TransactionContext Error: Conflict: another": RefusedOperationError,
}


def sql_error(message: str) -> DatabaseError:
    for pattern, kind in _BY_PATTERN.items():
        if re.match(pattern, message):
            return kind(message)
    return _BY_DUCKDB_KIND.get(message.partition(" Error: ")[0], ProgrammingError)(message)


def usage_error(message: str) -> UsageError:
    return (NoDataFolderError if re.match("Cannot use .* as the data folder", message) else UsageError)(message)
