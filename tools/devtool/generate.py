"""./dev generate: a probe table and a build table with a chosen skew, and a query that joins them."""

from argparse import Namespace
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory

from devtool import parquet
from devtool.process import DevError, say

# The key and the amount. A wider row is padded with text.
NARROWEST_ROW = 12
HEX_DIGITS_PER_MD5 = 32


@dataclass(frozen=True)
class Shape:
    probe_rows: int
    build_rows: int
    keys: int | None = None
    row_width: int = NARROWEST_ROW
    zipf: float = 0
    hot_share: float = 0
    skewed: str = "probe"
    order: str = "random"
    key_type: str = "scattered"
    seed: int = 0
    files: int = 8

    def __post_init__(self) -> None:
        if self.row_width < NARROWEST_ROW:
            raise DevError(f"--row-width must be at least {NARROWEST_ROW}, the bytes of the key and the amount")
        if not 0 <= self.hot_share <= 1:
            raise DevError("--hot-share must be from 0 to 1")
        if not 0 <= self.zipf <= 10:
            raise DevError("--zipf must be from 0 to 10")


def _random(shape: Shape, purpose: str, of: str = "i") -> str:
    """A 64-bit hash. DuckDB combines a hash's arguments linearly, so the outer call makes purposes independent."""
    return f"hash(hash({of}, '{purpose} {shape.seed}'))"


def _uniform(shape: Shape, purpose: str) -> str:
    return f"({_random(shape, purpose)} >> 11) / pow(2, 53)"


def _ranks(shape: Shape, side: str, rows: int) -> str:
    """Each row's number i, and its key's rank, from 0 for the commonest."""
    keys = shape.keys or shape.build_rows
    skewed = shape.skewed in (side, "both")
    numbers = f"range({rows}) numbers(i)"
    if skewed and shape.zipf > 0:
        # Inverts the exact distribution: each rank owns a stretch of [0, 1) as long as its probability.
        stretches = f"""
            SELECT rank, (sum(weight) OVER (ORDER BY rank) - weight) / sum(weight) OVER () AS start
            FROM (SELECT rank, pow(rank + 1, -{shape.zipf}) AS weight FROM range({keys}) ranks(rank))"""
        draws = f"SELECT i, {_uniform(shape, f'{side} rank')} AS draw FROM {numbers}"
        ranks = f"SELECT i, rank FROM ({draws}) ASOF JOIN ({stretches}) ON draw >= start"
    elif side == "build":
        ranks = f"SELECT i, i % {keys} AS rank FROM {numbers}"
    else:
        ranks = f"SELECT i, ({_random(shape, 'probe rank')} % {keys})::BIGINT AS rank FROM {numbers}"
    if skewed and shape.hot_share > 0:
        return f"SELECT i, if({_uniform(shape, f'{side} hot')} < {shape.hot_share}, 0, rank) AS rank FROM ({ranks})"
    return ranks


def _table(shape: Shape, side: str, rows: int) -> str:
    scattered = f"({_random(shape, 'key', of='rank')} >> 1)::BIGINT"
    key = {"scattered": scattered, "dense": "rank", "string": f"printf('key-%016x', {scattered})"}[shape.key_type]
    columns = [f"{key} AS key", f"({_random(shape, f'{side} amount')} % 10000)::INTEGER AS amount"]
    if padding := shape.row_width - NARROWEST_ROW:
        pieces = [f"md5(i || ' {side} {shape.seed} {start}')" for start in range(0, padding, HEX_DIGITS_PER_MD5)]
        columns.append(f"left(concat({', '.join(pieces)}), {padding}) AS padding")
    order = {
        "random": _random(shape, f"{side} order"),
        "sorted": "key",
        "clustered": _random(shape, f"{side} cluster", of="rank"),
    }[shape.order]
    return f"SELECT {', '.join(columns)} FROM ({_ranks(shape, side, rows)}) ORDER BY {order}, i"


def _query(shape: Shape) -> str:
    padding = ", max(p.padding) AS probe_padding, max(b.padding) AS build_padding"
    results = "count(*) AS n, sum(p.amount + b.amount) AS total" + (padding if shape.row_width > NARROWEST_ROW else "")
    return f"SELECT {results}\nFROM probe p JOIN build b ON p.key = b.key;\n"


def generate(shape: Shape, folder: Path) -> None:
    """The folder appears whole or not at all, and never replaces anything."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DevError(f"{folder} already exists. Name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        draft = Path(scratch, "suite")
        for side, rows in (("probe", shape.probe_rows), ("build", shape.build_rows)):
            parquet.write_table(_table(shape, side, rows), draft / "data" / side, shape.files)
        (draft / "queries").mkdir()
        (draft / "queries" / "join.sql").write_text(f"-- {shape}\n{_query(shape)}")
        draft.rename(folder)


def main(options: Namespace) -> int:
    given = {field.name: getattr(options, field.name) for field in fields(Shape)}
    generate(Shape(**{name: value for name, value in given.items() if value is not None}), options.folder.resolve())
    say(f"wrote {options.folder}; ./dev bench takes it as a suite")
    return 0
