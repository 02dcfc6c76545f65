import os
import subprocess
from pathlib import Path

from server import PASSWORD

DRIVER = Path(os.environ.get("POSTGRESQL_JDBC_JAR", "/usr/share/java/postgresql.jar"))


def test_jdbc(server):
    assert DRIVER.exists(), "Install libpostgresql-jdbc-java and a JDK, or set POSTGRESQL_JDBC_JAR"
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/lake"
    words = ["java", "-cp", DRIVER, Path(__file__).with_name("JdbcClient.java"), url, PASSWORD]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == [
        "lake",
        "archive; information_schema; main; pg_catalog",
        "archive old TABLE; main cities TABLE; main orders TABLE; main priced VIEW",
        "id int8 19 NO; code text 2147483647 NO; price numeric 12 YES; placed timestamp 29 YES; tags _int4 10 YES",
        "id 1",
        "orders_code_key code; orders_pkey id",
        "",
        "int4",
        "[1, 1]",
        *["1 9.99 2024-01-02 03:04:05 {1,2}"] * 8,
        "5000 rows",
        "42P01",
    ], done.stderr
