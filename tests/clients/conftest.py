import pytest
from server import serving


@pytest.fixture
def server(tmp_path):
    """It has a file, a stored table, a view, and a table in another schema."""
    data = tmp_path / "data"
    data.mkdir()
    (data / "cities.csv").write_text("name,people\nOslo,700000\nLima,10000000\n")
    with serving("--segments", "2", "--data", data) as started:
        with started.connect() as connection:
            connection.execute("""
                CREATE TABLE orders (id BIGINT PRIMARY KEY, code VARCHAR NOT NULL UNIQUE,
                    price DECIMAL(12, 2) DEFAULT 0 CHECK (price >= 0), placed TIMESTAMP, tags INTEGER[]);
                INSERT INTO orders VALUES (1, 'a', 9.99, '2024-01-02 03:04:05', [1, 2]), (2, 'b', NULL, NULL, NULL);
                COMMENT ON TABLE orders IS 'What was sold';
                COMMENT ON COLUMN orders.code IS 'On the label';
                CREATE VIEW priced AS SELECT id, price FROM orders WHERE price > 0;
                CREATE SCHEMA archive;
                CREATE TABLE archive.old AS SELECT 1 AS id""")
        yield started
