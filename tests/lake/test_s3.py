import pyarrow.fs
import pytest
from deletes import iceberg_catalog
from deltalake import write_deltalake
from lake import by_id, events, query, shared_rows
from object_store import KEY, SECRET, Proxy, create_secret
from program import output, run
from psycopg import errors
from server import one, serving

DATA = ["--data", "s3://tables/lake/"]
SUM = "SELECT sum(i) AS n, max(s) AS s, sum(l[1]) AS l FROM many"
TOTAL = [{"n": 499_999_500_000, "s": "999999", "l": 499_999_500_000}]


@pytest.fixture(scope="module", autouse=True)
def tables(store, tmp_path_factory):
    output(
        "-c",
        create_secret(store)
        + """
        COPY (SELECT i, i::VARCHAR AS s, [i] AS l, i // 10000 AS part FROM range(1000000) t(i))
            TO 's3://tables/lake/many' (FORMAT parquet, PARTITION_BY part);
        COPY (SELECT 1 AS i) TO 's3://tables/lake/many/_temporary/0.parquet';
        COPY (FROM range(1000000) t(i)) TO 's3://tables/lake/one.parquet' (ROW_GROUP_SIZE 10000);
        COPY (SELECT 7 AS i) TO 's3://tables/lake/seven.csv'""",
    )
    local = tmp_path_factory.mktemp("local")
    write_deltalake(local / "delta", events(0, 3000), partition_by=["size"])
    iceberg_catalog(local).create_table("main.t", events(0, 2).schema, location=str(local / "iceberg")).append(
        events(0, 3000)
    )
    s3 = pyarrow.fs.S3FileSystem(
        access_key=KEY, secret_key=SECRET, region="us-east-1", endpoint_override=f"http://127.0.0.1:{store}"
    )
    for name in ("delta", "iceberg"):
        pyarrow.fs.copy_files(str(local / name), f"tables/lake/{name}", destination_filesystem=s3)


def test_a_prefix_is_a_data_folder(store):
    login = create_secret(store)
    assert [row.get("name") for row in query(login + "SHOW TABLES", *DATA)[0][1:]] == [
        "delta",
        "iceberg",
        "many",
        "one",
        "seven",
    ]
    assert shared_rows(login + SUM, *DATA, ranks=2)[1:] == TOTAL
    assert query(login + "SHOW TABLES; SELECT part FROM many JOIN seven USING (i)", *DATA)[0][-1] == {"part": 0}
    for table in ("delta", "iceberg"):
        assert shared_rows(f"{login} FROM {table} ORDER BY id", *DATA)[1:] == by_id(events(0, 3000))
    assert "only for reading" in run(*DATA, "-c", login + "CREATE TABLE t AS SELECT 1").stderr


@pytest.mark.parametrize("segments", [1, 3])
@pytest.mark.parametrize(
    ("sql", "most_requests"),
    [(SUM, 210), ("FROM many LIMIT 1", 6), ("SELECT count(*) FROM one JOIN seven USING (i)", 25)],
)
def test_requests_are_few(store, sql, most_requests, segments):
    """A small file takes two requests. A segment that took it from another would ask for it again."""
    with Proxy(store) as proxy:
        query(create_secret(proxy.port) + sql, *DATA, "--set", "balance_scans=off", segments=segments)
        assert len(proxy.requests) <= most_requests, proxy.requests[-30:]


def test_a_request_that_fails_is_made_again(store):
    with Proxy(store, spoiled_share=0.05) as proxy:
        login = create_secret(proxy.port)
        lakes = "SELECT sum(a.id) AS n FROM delta a JOIN iceberg b USING (id);"
        assert query(login + f"{SUM}; {lakes}" * 20, *DATA)[0][1:] == [*TOTAL, {"n": 4_498_500}] * 20
        assert proxy.spoiled > 20


@pytest.mark.parametrize("request_text", ["prefix=lake%2Fdelta%2F_delta_log", "00.json"], ids=["listing", "commit"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(id) AS n FROM delta",
        "CREATE TEMP TABLE t AS FROM delta; SELECT count(id) AS n FROM t",
        "BEGIN; SELECT count(id) AS n FROM delta",
    ],
)
def test_the_statement_that_loads_the_delta_extension_outlives_an_answer_cut_short(store, sql, request_text):
    with Proxy(store, cut=request_text, cuts=1) as proxy:
        assert query(create_secret(proxy.port) + sql, *DATA)[0][-1] == {"n": 3000}
        assert proxy.spoiled == 1


def test_a_delta_log_that_is_always_cut_short_gets_seven_tries(store):
    with Proxy(store, cut="prefix=lake%2Fdelta%2F_delta_log", cuts=1000) as proxy:
        error = run(*DATA, "-c", create_secret(proxy.port) + "FROM delta").stderr
        assert ("DeltaKernel" in error, proxy.spoiled) == (True, 7), error


def test_little_memory_is_enough(store):
    assert query(create_secret(store) + SUM, *DATA, "--set", "memory_limit=48MiB")[0][1:] == TOTAL


def test_a_replaced_file_is_read_anew(store):
    steps = [
        f"COPY (SELECT {i} AS i FROM range(9)) TO 's3://tables/new.parquet'; SELECT sum(i) AS n FROM 's3://tables/new.parquet';"
        for i in (1, 2)
    ]
    assert [row["n"] for row in query(create_secret(store) + "".join(steps))[0] if "n" in row] == [9, 18]


@pytest.mark.parametrize("table", ["many", "delta_scan('s3://tables/lake/delta')"])
def test_a_wrong_key_is_not_shown(store, table):
    error = run(*DATA, "-c", create_secret(store, "wrong-and-secret") + f"FROM {table}").stderr
    assert ("403" in error, "wrong-and-secret" in error) == (True, False), error


def test_a_server_s_reader_uses_the_admin_s_secret_within_the_prefix(store, tmp_path):
    for role in ("reader", "admin"):
        output("--users", tmp_path / "users", "--add-user", role, "--role", role, stdin="word")
    with (
        serving(*DATA, "--users", tmp_path / "users") as server,
        server.connect("admin", "word") as admin,
        server.connect("reader", "word") as reader,
    ):
        admin.execute(create_secret(store))
        assert one(reader, "SELECT count(i) FROM many") == 1_000_000
        with pytest.raises(errors.InsufficientPrivilege):
            reader.execute("FROM glob('s3://tables/*')")


def test_all_segments_write(store):
    login, copy = create_secret(store), "COPY (FROM one WHERE i % 2 = 0) TO 's3://tables/out/' (FORMAT parquet"
    count = "SELECT count(*) AS rows, count(DISTINCT filename) AS files FROM 's3://tables/out/*.parquet'"
    assert query(f"{login} {copy}); {count}", *DATA)[0][-1] == {"rows": 500_000, "files": 3}
    assert "not empty" in run(*DATA, "-c", f"{login} {copy})").stderr
    assert query(f"{login} {copy}, APPEND); {count}", *DATA)[0][-1] == {"rows": 1_000_000, "files": 6}
    assert run(*DATA, "-c", f"{login} {copy.replace('i % 2', 'error(i::VARCHAR)::INT')}, OVERWRITE)").returncode == 1
    assert query(login + count)[0][-1] == {"rows": 1_000_000, "files": 6}
    assert query(f"{login} {copy}, OVERWRITE); {count}", *DATA)[0][-1] == {"rows": 500_000, "files": 3}
