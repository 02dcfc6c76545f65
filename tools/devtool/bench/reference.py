"""The answers of the PyPI build of the DuckDB version that Merganser embeds, kept in the user's cache."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import duckdb

from devtool import cache
from devtool.bench.answers import Comparison, Kind, Row, tie_groups
from devtool.bench.peer_worker import connect_duckdb, text_rows
from devtool.bench.suites import Suite
from devtool.process import DevError

FORMAT_VERSION = 1


def _kind(type_name: str) -> Kind:
    if type_name in ("FLOAT", "DOUBLE"):
        return "float"
    if type_name.startswith("DECIMAL"):
        return "decimal"
    return "integer" if type_name.endswith(("INT", "INTEGER")) else "text"


def column_kinds(suite: Suite, query: str) -> list[Kind]:
    """Without running the query."""
    sql = suite.queries[query]
    with connect_duckdb(suite.tables_of(sql)) as connection:
        return [_kind(str(column)) for column in connection.sql(sql).types]


class Reference:
    def __init__(self, suite: Suite, query: str) -> None:
        self._name = query
        self._sql = suite.queries[query]
        self._tables = suite.tables_of(self._sql)
        answer = self._cached("answer", self._answer)
        self._kinds: list[Kind] = answer["kinds"]
        self._rows: list[Row] = answer["rows"]

    def difference(self, rows: list[Row], strict: bool) -> str | None:
        return Comparison(self._kinds, strict).difference(self._rows, rows, lambda: self._cached("ties", self._ties))

    def _cached(self, what: str, compute: Callable[[], Any]) -> Any:
        files = [(file, os.stat(file).st_mtime_ns) for table in self._tables.values() for file in table]
        key = cache.digest(FORMAT_VERSION, duckdb.__version__, self._sql, files)
        path = cache.root() / "answers" / f"{key}-{what}.json"
        if not path.exists():
            try:
                value = compute()
            except duckdb.Error as error:
                raise DevError(f"DuckDB has no reference answer to query {self._name}: {error}") from error
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=path.parent, delete=False) as scratch:
                json.dump(value, scratch)
            Path(scratch.name).replace(path)
        return json.loads(path.read_text())

    def _answer(self) -> dict[str, Any]:
        with connect_duckdb(self._tables) as connection:
            result = connection.execute(self._sql)
            kinds = [_kind(str(column[1])) for column in result.description]
            return {"kinds": kinds, "rows": text_rows(result.fetchall())}

    def _ties(self) -> list[list[Row]]:
        unlimited = re.sub(r"\s+LIMIT\s+\d+$", "", self._sql, flags=re.IGNORECASE)
        with connect_duckdb(self._tables) as connection:
            # One thread adds floats in one order, so that both runs give the very same rows.
            connection.execute("SET threads = 1")
            [(tree,)] = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [unlimited]).fetchall()
            modifiers = json.loads(tree)["statements"][0]["node"]["modifiers"]
            joint = "," if any(modifier["type"] == "ORDER_MODIFIER" for modifier in modifiers) else "ORDER BY"

            def rows(direction: str) -> list[Row]:
                terms = ", ".join(f"{column + 1} {direction}" for column in range(len(self._kinds)))
                return text_rows(connection.execute(f"{unlimited}\n{joint} {terms}").fetchall())

            groups = tie_groups(rows("ASC NULLS FIRST"), rows("DESC NULLS LAST"))
        # Every group has a row, so the LIMIT reaches no further than this.
        return groups[: len(self._rows)]
