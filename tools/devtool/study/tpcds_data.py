"""TPC-DS with its fact tables distributed, made a piece at a time so that the disk never holds it twice."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from devtool import cache, tpc
from devtool.bench.suites import Suite, tpc_queries
from devtool.parquet import literal
from devtool.paths import PROGRAM
from devtool.process import run

# Sales lie with their returns.
DISTRIBUTION = {
    "store_sales": "ss_item_sk",
    "store_returns": "sr_item_sk",
    "catalog_sales": "cs_item_sk",
    "catalog_returns": "cr_item_sk",
    "web_sales": "ws_item_sk",
    "web_returns": "wr_item_sk",
    "inventory": "inv_item_sk",
}
DIMENSIONS = (
    "call_center,catalog_page,customer,customer_address,customer_demographics,date_dim,household_demographics,"
    "income_band,item,promotion,reason,ship_mode,store,time_dim,warehouse,web_page,web_site"
)
# A piece of this much of the scale takes about 4 GB of memory to distribute.
SCALE_PER_PIECE = {"store_sales": 10, "catalog_sales": 10, "web_sales": 20}
SCALE_PER_SMALL_TABLE_PIECE = 100
# The generator keeps one core busy.
TABLES_AT_ONCE = 2


def _distribute(table: str, scale: float, folder: Path) -> None:
    pieces = math.ceil(scale / SCALE_PER_PIECE.get(table, SCALE_PER_SMALL_TABLE_PIECE))
    for piece in range(1, pieces + 1):
        with TemporaryDirectory(dir=folder.parent) as scratch:
            options = [f"--scale-factor={scale:g}", f"--tables={table}", f"--parts={pieces}", f"--part={piece}"]
            tpc.generate("tpcds", [*options, "--compression=UNCOMPRESSED"], Path(scratch))
            (file,) = Path(scratch).rglob("*.parquet")
            create = f"CREATE TABLE {table} DISTRIBUTED BY ({DISTRIBUTION[table]}) AS"
            statement = f"{create if piece == 1 else f'INSERT INTO {table}'} FROM {literal(file)}"
            run([PROGRAM, "--data", folder, "-c", statement], quiet=True)


def load(scale: float) -> Suite:
    def fill(folder: Path) -> None:
        tpc.generate("tpcds", [f"--scale-factor={scale:g}", f"--tables={DIMENSIONS}"], folder)
        with ThreadPoolExecutor(TABLES_AT_ONCE) as pool:
            list(pool.map(lambda table: _distribute(table, scale, folder), DISTRIBUTION))

    name = f"tpcds-distributed-{scale:g}"
    data = cache.ensure(f"data/{name}-{cache.digest(tpc.generator_version(), DISTRIBUTION)}", fill)
    return Suite(name, data, tpc_queries("tpcds"))
