"""A suite is a folder of Parquet tables, and named queries over them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from devtool import cache, parquet, toolchain, tpc
from devtool.paths import ROOT
from devtool.process import DevError

# Our own suites, each a folder of bench/ with tables.sql and queries/.
GENERATED = ("hard-joins", "hard-plans", "kernel-shapes", "slow-shapes")
FILES_PER_TABLE = 8


@dataclass(frozen=True)
class Suite:
    name: str
    data: Path
    queries: dict[str, str]

    def tables(self) -> dict[str, list[str]]:
        """Each table's files, by the rule of `merganser --data`."""
        files = {file.stem: [file] for file in self.data.glob("*.parquet")}
        files |= {folder.name: sorted(folder.glob("*.parquet")) for folder in self.data.iterdir() if folder.is_dir()}
        return {name: [str(file) for file in files[name]] for name in sorted(files)}

    def tables_of(self, sql: str) -> dict[str, list[str]]:
        """The tables that a query may read: those whose name is a word in it."""
        words = set(re.findall(r"\w+", sql.lower()))
        return {name: files for name, files in self.tables().items() if name.lower() in words}

    def only(self, names: Sequence[str]) -> "Suite":
        wanted = [name.zfill(2) if name.isdigit() else name for name in names]
        for name in wanted:
            if name not in self.queries:
                raise DevError(f"{self.name} has no query {name}. It has: {' '.join(self.queries)}")
        return replace(self, queries={name: self.queries[name] for name in wanted}) if wanted else self


def generated_data(suite: str, scale: float) -> Path:
    script = (ROOT / "bench" / suite / "tables.sql").read_text()

    def fill(folder: Path) -> None:
        for name, query in re.findall(r"^-- table: (\w+)\n(.*?);$", script, re.DOTALL | re.MULTILINE):
            parquet.write_table(query.replace("{scale}", f"{scale:g}"), folder / name, FILES_PER_TABLE)

    key = cache.digest(script, toolchain.pins("python-tools")["duckdb"])
    return cache.ensure(f"data/{suite}-{scale:g}-{key}", fill)


def _read(files: dict[str, Path]) -> dict[str, str]:
    return {name: file.read_text().strip().removesuffix(";").strip() for name, file in files.items()}


def _queries_in(folder: Path) -> dict[str, str]:
    return _read({file.stem: file for file in sorted(folder.glob("*.sql"))})


def _queries_and_twins(folder: Path) -> dict[str, str]:
    """A query's twin in tuned/ gives the same rows, and was rewritten with hindsight."""
    twins = {f"{name}-twin": sql for name, sql in _queries_in(folder / "tuned").items()}
    return dict(sorted((_queries_in(folder / "queries") | twins).items()))


def tpc_queries(name: str) -> dict[str, str]:
    return _read(tpc.query_files(name))


def load(name: str, scale: float) -> Suite:
    """A built-in suite, whose data is made on first use, or a folder that holds data/ and queries/."""
    if name in GENERATED:
        return Suite(f"{name}-{scale:g}", generated_data(name, scale), _queries_and_twins(ROOT / "bench" / name))
    if name in tpc.QUERY_FOLDERS:
        return Suite(f"{name}-{scale:g}", tpc.data(name, scale), tpc_queries(name))
    folder = Path(name).resolve()
    queries = _queries_in(folder / "queries")
    if not queries or not (folder / "data").is_dir():
        known = ", ".join([*GENERATED, *tpc.QUERY_FOLDERS])
        raise DevError(f"{name} is not {known}, or a folder that holds data/ and queries/*.sql")
    return Suite(folder.name, folder / "data", queries)
