"""Who gets in, and what each role can reach."""

import subprocess

import psycopg
import pytest
from program import output, run
from psycopg import errors
from server import one, serving

ROLES = ("reader", "writer", "admin")
BEYOND_THE_ROLE = [
    "FROM '{outside}'",
    "FROM read_csv('{data}/../outside.csv')",
    "FROM read_text('{data}/link.txt')",
    "FROM read_text('{data}/users')",
    "FROM glob('{data}/../*')",
    "FROM query('FROM ''{outside}''')",
    "FROM admin_view",
    "FROM admin_macro()",
    "FROM linked",
    "COPY t FROM '{outside}'",
    "COPY t TO '{data}/new.csv'",
    "COPY t TO '{data}/folder' (FORMAT parquet, PER_THREAD_OUTPUT)",
    "ATTACH '{data}/new.db'",
    "EXPORT DATABASE '{data}/export'",
    "LOAD json",
    "CREATE SECRET (TYPE http, BEARER_TOKEN 'x')",
    "FROM duckdb_secrets()",
    "SET memory_limit = '1GB'",
    "SET max_running_queries = 1",
    "SELECT set_config('temp_directory', '{data}', false)",
    "SET log_query_path = '{data}/log'",
    "PRAGMA enable_profiling",
    "CALL enable_logging()",
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "data").mkdir()
    (folder / "outside.csv").write_text("secret\n42\n")
    for link in ("link.txt", "linked.csv"):
        (folder / "data" / link).symlink_to(folder / "outside.csv")
    for role in ROLES:
        output("--users", folder / "data" / "users", "--add-user", role, "--role", role, stdin=f"{role} word\n")
    return folder


@pytest.fixture(scope="module")
def login(home):
    with serving("--segments", "2", "--data", home / "data", "--users", home / "data" / "users") as server:
        with server.connect("admin", "admin word") as admin:
            admin.execute("CREATE TABLE t AS SELECT 1 AS i")
            admin.execute(f"CREATE VIEW admin_view AS FROM '{home}/outside.csv'")
            admin.execute(f"CREATE MACRO admin_macro() AS TABLE FROM '{home}/outside.csv'")
        yield lambda name, password=None: server.connect(name, password or f"{name} word")


def test_the_users_file_holds_only_verifiers(home):
    users = home / "data" / "users"
    assert users.stat().st_mode & 0o777 == 0o600
    assert ("word" in users.read_text(), users.read_text().count("SCRAM-SHA-256$")) == (False, len(ROLES))


@pytest.mark.parametrize("name", ["reader", "nobody", "merganser"])
def test_a_wrong_password_does_not_tell_whether_the_user_exists(login, name):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        login(name, "open sesame")


@pytest.mark.parametrize("sql", BEYOND_THE_ROLE)
def test_only_an_admin_reaches_beyond_the_tables(home, login, sql):
    before = sorted(home.rglob("*"))
    for role in ("reader", "writer"):
        with login(role) as connection, pytest.raises(errors.InsufficientPrivilege):
            connection.execute(sql.format(outside=home / "outside.csv", data=home / "data"))
    assert sorted(home.rglob("*")) == before


def test_a_wildcard_matches_only_what_the_role_may_read(home, login):
    names = f"SELECT list(parse_filename(filename)) FROM read_blob('{home}/data/[lu]*')"
    with login("reader") as reader, login("admin") as admin:
        assert (one(reader, names), one(admin, names)) == (None, ["link.txt", "linked.csv", "users"])


def test_an_admin_reads_any_file(login):
    with login("admin") as admin:
        assert one(admin, "FROM admin_view") == 42


def test_only_a_writer_changes_tables(login):
    with login("reader") as reader, login("writer") as writer:
        for sql in ("INSERT INTO t VALUES (2)", "CREATE VIEW v AS FROM t", "CREATE SCHEMA s", "VACUUM", "DROP VIEW v"):
            with pytest.raises(errors.InsufficientPrivilege):
                reader.execute(sql)
            writer.execute(sql)
        reader.execute("CREATE TEMP TABLE own AS FROM t")
        assert one(reader, "SELECT sum(i) FROM own") == 3


def test_a_user_sees_only_their_own_queries(login):
    with login("reader") as reader, login("admin") as admin:
        users = 'SELECT list(DISTINCT "user") FROM merganser_queries()'
        assert one(reader, users) == ["reader"]
        assert {"reader", "admin"} <= set(one(admin, users))


def test_tls(tmp_path):
    certificate, key = tmp_path / "server.crt", tmp_path / "server.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with (
        serving("--tls-cert", certificate, "--tls-key", key) as server,
        server.connect(sslmode="verify-full", sslrootcert=certificate) as connection,
    ):
        assert len(connection.execute("FROM range(100000)").fetchall()) == 100_000


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--serve", "0.0.0.0:0"], "needs TLS"),
        (["--serve", "port"], "HOST:PORT"),
        (["--serve", "0", "--users", "missing"], "missing"),
        (["--serve", "0", "--tls-cert", "only.crt"], "both"),
        (["--add-user", "ann"], "--users"),
    ],
)
def test_wrong_options_are_refused(arguments, complaint):
    done = run(*arguments)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
