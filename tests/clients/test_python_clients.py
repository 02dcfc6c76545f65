import asyncio
import datetime as dt
from decimal import Decimal

import adbc_driver_postgresql.dbapi as adbc
import asyncpg
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

FIRST_ORDER = (1, "a", Decimal("9.99"), dt.datetime(2024, 1, 2, 3, 4, 5), [1, 2])


def test_asyncpg(server):
    async def use():
        async with asyncpg.create_pool(server.url(), min_size=1, max_size=1) as pool:
            assert tuple(await pool.fetchrow("SELECT * FROM orders WHERE id = $1", 1)) == FIRST_ORDER
            assert (
                await pool.fetchval("SELECT count(*) FROM orders WHERE id = ANY($1) AND code <> $2", [1, 2], "b") == 1
            )
            assert tuple(await pool.fetchrow("SELECT $1::INTEGER + 1, $2, upper($3)", 1, "b", "c")) == (2, "b", "C")
            await pool.executemany("INSERT INTO orders (id, code, price) VALUES ($1, $2, $3)", [(3, "c", Decimal(1))])
            await pool.copy_records_to_table("orders", records=[(4, "d", *FIRST_ORDER[2:])])
            assert (
                await pool.execute("UPDATE orders SET price = price * $1 WHERE id > $2", Decimal("1.5"), 2)
                == "UPDATE 2"
            )
            assert await pool.fetchval("SELECT price + $1 FROM orders WHERE id + $2 = 4", 0.25, 1) == Decimal("1.75")
            async with pool.acquire() as connection:
                async with connection.transaction():
                    assert [row[0] async for row in connection.cursor("FROM range($1::INTEGER)", 500)] == [*range(500)]
                assert len(await connection.fetchrow("FROM archive.old")) == 1
                await connection.execute("ALTER TABLE archive.old ADD COLUMN more INTEGER")
                assert len(await connection.fetchrow("FROM archive.old")) == 2
                with pytest.raises(asyncpg.UndefinedTableError):
                    await connection.prepare("FROM nowhere")

    asyncio.run(use())


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_sqlalchemy_and_pandas(server, driver):
    engine = sa.create_engine(server.url(f"postgresql+{driver}"))
    found = sa.inspect(engine)
    assert sorted(found.get_table_names()) == ["cities", "orders"]
    assert (found.get_view_names(), found.get_table_names("archive")) == (["priced"], ["old"])
    assert {"main", "archive"} <= set(found.get_schema_names())
    assert found.get_pk_constraint("orders")["constrained_columns"] == ["id"]
    assert [key["column_names"] for key in found.get_unique_constraints("orders")] == [["code"]]
    assert "price" in found.get_check_constraints("orders")[0]["sqltext"]
    assert "FROM orders" in found.get_view_definition("priced")
    tables = sa.MetaData()
    tables.reflect(engine, views=True)
    orders = tables.tables["orders"]
    assert [str(column.type) for column in orders.columns] == ["BIGINT", "TEXT", "NUMERIC(12, 2)", "TIMESTAMP", "ARRAY"]
    assert (orders.comment, orders.c.code.comment, orders.c.code.nullable) == ("What was sold", "On the label", False)
    with engine.connect() as connection:
        assert connection.execute(sa.select(orders).where(orders.c.id == 1)).one() == FIRST_ORDER

    frame = pd.read_sql("SELECT * FROM cities ORDER BY people", engine)
    assert frame.to_dict("list") == {"name": ["Oslo", "Lima"], "people": [700_000, 10_000_000]}
    frame.to_sql("copied", engine, index=False)
    pd.testing.assert_frame_equal(pd.read_sql("copied", engine), frame)
    engine.dispose()


def test_adbc(server):
    with adbc.connect(server.url()) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT id, code, placed, tags FROM orders ORDER BY id")
        table = cursor.fetch_arrow_table()
        assert table.schema.types == [pa.int64(), pa.string(), pa.timestamp("us"), pa.list_(pa.int32())]
        assert table.to_pylist()[0] == {"id": 1, "code": "a", "placed": FIRST_ORDER[3], "tags": [1, 2]}
        assert cursor.adbc_ingest("ingested", table) == 2
        cursor.execute("SELECT * FROM ingested WHERE id > $1 ORDER BY id", (0,))
        assert cursor.fetch_arrow_table() == table
        connection.commit()
        assert connection.adbc_get_table_schema("cities").names == ["name", "people"]
        (database,) = (
            connection.adbc_get_objects(catalog_filter="lake", db_schema_filter="archive").read_all().to_pylist()
        )
        assert database["catalog_db_schemas"][0]["db_schema_tables"][0]["table_columns"][0]["column_name"] == "id"
