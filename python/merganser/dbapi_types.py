"""The type objects and constructors of PEP 249."""

import datetime
import re


class TypeObject:
    """Equals the type code, in a cursor's `description`, of each SQL type of its kind."""

    def __init__(self, name: str, pattern: str) -> None:
        self._name = name
        self._pattern = re.compile(pattern, re.DOTALL)

    def __eq__(self, other: object) -> bool:
        return self._pattern.fullmatch(other) is not None if isinstance(other, str) else other is self

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"merganser.{self._name}"


STRING = TypeObject("STRING", r"VARCHAR( COLLATE [^\[]+)?|JSON|ENUM\(.*\)")
BINARY = TypeObject("BINARY", "BLOB")
NUMBER = TypeObject("NUMBER", r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)")
DATETIME = TypeObject("DATETIME", r"DATE|TIME(STAMP)?(_S|_MS|_NS| WITH TIME ZONE)?")
# No type is kept for the ids of rows.
ROWID = TypeObject("ROWID", "(?!)")

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes


def DateFromTicks(ticks: float) -> datetime.date:  # noqa: N802
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802
    return TimestampFromTicks(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime.datetime:  # noqa: N802
    """In local time."""
    return datetime.datetime.fromtimestamp(ticks)
