"""./dev generate writes the distribution that it is asked for."""

from itertools import pairwise

import duckdb
import pytest

from devtool.generate import Shape, generate
from devtool.process import DevError

ROWS = 40_000
KEYS = 1_000


def tables(folder, **options):
    generate(Shape(**{"probe_rows": ROWS, "build_rows": KEYS, "files": 3, **options}), folder)
    connection = duckdb.connect()
    for side in ("probe", "build"):
        connection.read_parquet(str(folder / "data" / side / "*.parquet")).create_view(side)
    return connection


def shares(connection, table):
    counts = connection.sql(f"SELECT count(*) AS n FROM {table} GROUP BY key ORDER BY n DESC").fetchall()
    total = sum(count for (count,) in counts)
    return [count / total for (count,) in counts]


@pytest.mark.parametrize("key_type", ["scattered", "dense", "string"])
def test_every_probe_row_matches_once(tmp_path, key_type):
    connection = tables(tmp_path, key_type=key_type, zipf=1, hot_share=0.1)
    assert connection.sql((tmp_path / "queries" / "join.sql").read_text()).fetchone()[0] == ROWS


@pytest.mark.parametrize("exponent", [0.5, 1, 2])
def test_keys_follow_zipfs_law(tmp_path, exponent):
    weights = [rank**-exponent for rank in range(1, KEYS + 1)]
    expected = [weight / sum(weights) for weight in weights[:3]]
    assert shares(tables(tmp_path, zipf=exponent), "probe")[:3] == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("skewed", ["probe", "build", "both"])
def test_one_key_has_its_share_of_the_chosen_side(tmp_path, skewed):
    connection = tables(tmp_path, build_rows=ROWS, hot_share=0.3, skewed=skewed)
    for side in ("probe", "build"):
        assert shares(connection, side)[0] == pytest.approx(0.3 if skewed in (side, "both") else 0, abs=0.01)


@pytest.mark.parametrize(
    ("order", "is_sorted", "is_clustered"),
    [("random", False, False), ("clustered", False, True), ("sorted", True, True)],
)
def test_order(tmp_path, order, is_sorted, is_clustered):
    keys = [key for (key,) in tables(tmp_path, order=order).sql("SELECT key FROM probe").fetchall()]
    runs = 1 + sum(key != following for key, following in pairwise(keys))
    assert (keys == sorted(keys), runs == len(set(keys))) == (is_sorted, is_clustered)


def test_row_width(tmp_path):
    assert tables(tmp_path, row_width=100).sql("SELECT DISTINCT strlen(padding) FROM build").fetchall() == [(88,)]


def test_the_seed_decides_the_rows(tmp_path):
    first, again, other = (
        tables(tmp_path / name, seed=seed, zipf=1).sql("FROM probe").fetchall()
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first == again != other


def test_existing_files_are_kept(tmp_path):
    (tmp_path / "mine").write_text("precious")
    with pytest.raises(DevError, match="already exists"):
        tables(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["mine"]
