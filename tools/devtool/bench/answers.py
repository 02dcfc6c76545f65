"""Whether an engine's rows are an answer that the SQL allows."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Literal

Row = list[str | None]
Kind = Literal["text", "integer", "decimal", "float"]

# Sums of floats depend on the order of addition.
FLOAT_TOLERANCE = 1e-9
# Other engines have their own rules for the precision of decimal arithmetic.
PEER_TOLERANCE = 1e-6

_CSV_FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])')


def parse_csv(text: str) -> list[Row]:
    """Unlike the csv module, tells NULL (nothing) from the empty string ("")."""
    rows: list[Row] = []
    row: Row = []
    for field in _CSV_FIELD.finditer(text):
        quoted, bare, end = field.groups()
        row.append(quoted.replace('""', '"') if quoted is not None else bare or None)
        if end == "\n":
            rows.append(row)
            row = []
    return rows


def _fractions_agree(expected: Decimal, actual: Decimal) -> bool:
    """Allows for an engine that keeps fewer decimal places, provided that it keeps two."""
    places = -int(actual.as_tuple().exponent)
    return math.isclose(expected, actual, rel_tol=PEER_TOLERANCE, abs_tol=10.0**-places if places >= 2 else 0)


@dataclass(frozen=True)
class Comparison:
    kinds: Sequence[Kind]
    strict: bool

    def same_value(self, kind: Kind, expected: str | None, actual: str | None) -> bool:
        if expected is None or actual is None or expected == actual or kind == "text":
            return expected == actual
        try:
            left, right = Decimal(expected), Decimal(actual)
        except InvalidOperation:
            return False
        if not (left.is_finite() and right.is_finite()):
            return str(left).removeprefix("-") == str(right).removeprefix("-") if left.is_nan() else left == right
        if kind != "integer" and not self.strict:
            return _fractions_agree(left, right)
        if kind == "float":
            return math.isclose(left, right, rel_tol=FLOAT_TOLERANCE, abs_tol=FLOAT_TOLERANCE)
        return left == right

    def same_row(self, expected: Row, actual: Row) -> bool:
        return len(actual) == len(self.kinds) and all(map(self.same_value, self.kinds, expected, actual))

    def stray_row(self, allowed: list[Row], rows: list[Row]) -> Row | None:
        """A row that is left over when each takes a different one of `allowed`."""
        unused = Counter(map(tuple, allowed))
        given = Counter(map(tuple, rows))
        near = [list(row) for row in (unused - given).elements()]
        for row in map(list, (given - unused).elements()):
            match = next((other for other in near if self.same_row(other, row)), None)
            if match is None:
                return row
            near.remove(match)
        return None

    def difference(self, expected: list[Row], actual: list[Row], ties: Callable[[], list[list[Row]]]) -> str | None:
        """Says what is wrong, if anything is.

        `ties` gives the query's rows without its LIMIT, in groups that its ORDER BY does not tell apart. Within a group
        any order is right, and so is any choice from the group that the LIMIT cuts.
        """
        if len(actual) != len(expected):
            return f"{len(actual)} rows, not {len(expected)}"
        if all(map(self.same_row, expected, actual)):
            return None
        start = 0
        for group in ties():
            stray = self.stray_row(group, actual[start : start + len(group)])
            if stray is not None:
                index = actual.index(stray, start)
                return f"row {index + 1} is {stray}; DuckDB has {expected[index]}"
            start += len(group)
        return None if start >= len(actual) else "the rows differ, and DuckDB's own change from run to run"


def tie_groups(ascending: list[Row], descending: list[Row]) -> list[list[Row]]:
    """Cuts a result into its ties, given it twice, with ties broken by every column in opposite directions.

    Each tie is then reversed, so the two have shown the same rows so far only where one ends, or among equal rows.
    """
    groups: list[list[Row]] = []
    unbalanced: Counter[tuple[str | None, ...]] = Counter()
    for up, down in zip(ascending, descending, strict=True):
        if not unbalanced:
            groups.append([])
        groups[-1].append(up)
        for row, step in ((tuple(up), 1), (tuple(down), -1)):
            unbalanced[row] += step
            if unbalanced[row] == 0:
                del unbalanced[row]
    return groups[:-1] if unbalanced else groups
