"""The rest of a result, kept in a temporary file while its connection runs other statements."""

import tempfile
from collections.abc import Callable, Iterator

import pyarrow as pa

from merganser.engine import Page
from merganser.errors import Error, InterruptError


def park_pages(next_page: Callable[[], Page], schema: pa.Schema) -> Iterator[Page]:
    """Reads all pages now. An error of the query waits for whoever takes the page at which it came."""
    pages = _write_and_read(next_page, schema)
    next(pages)
    return pages


def _write_and_read(next_page: Callable[[], Page], schema: pa.Schema) -> Iterator[Page]:
    """Yields an empty page once all are written."""
    with tempfile.TemporaryFile() as file:
        last: Page | Error
        with pa.ipc.new_stream(file, schema) as writer:
            try:
                while (last := next_page()).profile is None:
                    writer.write_batch(last.rows)
            except InterruptError:
                raise
            except Error as error:
                last = error
        file.seek(0)
        yield Page(pa.record_batch([]), None)
        for rows in pa.ipc.open_stream(file):
            yield Page(rows, None)
    if isinstance(last, Error):
        raise last
    yield last
