"""Turns an INSERT of one row, with many sets of parameters, into few statements."""

import itertools
from collections.abc import Iterator

from merganser import _native
from merganser.errors import WrongCallError
from merganser.parameters import Parameter

PARAMETERS_PER_STATEMENT = 20_000

Values = dict[str, Parameter]


def in_batches(query: str, value_sets: Iterator[Values]) -> Iterator[tuple[str, Values]]:
    """Any other statement is repeated for each set."""
    statements = _native.split_statements(query)
    insert = _native.as_row_insert(statements[0]) if len(statements) == 1 else None
    if insert is None or not insert.parameters:
        yield from ((query, values) for values in value_sets)
        return
    names = [name.lower() for name in insert.parameters]
    *pieces, end = insert.pieces
    while batch := list(itertools.islice(value_sets, PARAMETERS_PER_STATEMENT // len(names) + 1)):
        rows, merged = [], dict[str, Parameter]()
        for given in batch:
            values = {name.lower(): value for name, value in given.items()}
            if values.keys() != set(names):
                yield query, given  # The engine says what is wrong with it.
                raise WrongCallError("A set of parameters does not fit the statement")
            first = len(merged) + 1
            rows.append("".join(f"{piece} ${number} " for number, piece in enumerate(pieces, first)) + end)
            merged |= {str(number): values[name] for number, name in enumerate(names, first)}
        yield insert.head + ", ".join(rows), merged
