"""The rows of a result that have been produced and not yet taken."""

from collections import deque

import pyarrow as pa

from merganser import values
from merganser.errors import DataError
from merganser.values import Row

ROWS_CONVERTED_AHEAD = 2048


class RowBuffer:
    """There is one position, whether rows are taken as tuples or as batches. A call that raises takes none."""

    def __init__(self, sql_types: list[str]) -> None:
        self._sql_types = sql_types
        self._batches: deque[pa.RecordBatch] = deque()
        self._count = 0
        self._taken_from_first = 0
        self._converted: deque[Row] = deque()  # the next rows, so that taking one at a time is quick

    def __len__(self) -> int:
        return self._count

    def add(self, batch: pa.RecordBatch) -> None:
        if batch.num_rows > 0:
            self._batches.append(batch)
            self._count += batch.num_rows

    def batches(self) -> list[pa.RecordBatch]:
        self._drop_used_batches()
        return [batch[self._taken_from_first if i == 0 else 0 :] for i, batch in enumerate(self._batches)]

    def rows(self, most: int) -> list[Row]:
        self._drop_used_batches()
        rows: list[Row] = []
        for i, batch in enumerate(self._batches):
            if len(rows) >= most:
                break
            first = self._taken_from_first if i == 0 else 0
            rows += values.to_rows(batch.slice(first, min(most - len(rows), batch.num_rows)), self._sql_types)
        return rows

    def take_rows(self, most: int) -> list[Row]:
        count = max(min(most, self._count), 0)
        if len(self._converted) < count:
            try:
                self._converted = deque(self.rows(max(count, ROWS_CONVERTED_AHEAD)))
            except DataError:
                self._converted = deque(self.rows(count))  # The bad value may be in a later row.
        rows = [self._converted.popleft() for _ in range(count)]
        self._advance(count)
        return rows

    def take_converted_row(self) -> Row | None:
        """The quick way, which gives None if the next row has not been converted ahead."""
        if not self._converted:
            return None
        self._count -= 1
        self._taken_from_first += 1
        return self._converted.popleft()

    def take_batch(self, most: int) -> pa.RecordBatch:
        self._drop_used_batches()
        batch = self._batches[0].slice(self._taken_from_first, min(most, self._count))
        self._converted.clear()
        self._advance(batch.num_rows)
        return batch

    def _advance(self, count: int) -> None:
        self._count -= count
        self._taken_from_first += count
        self._drop_used_batches()

    def _drop_used_batches(self) -> None:
        while self._batches and self._taken_from_first >= self._batches[0].num_rows:
            self._taken_from_first -= self._batches.popleft().num_rows
