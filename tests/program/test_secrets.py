"""No error and no profile shows a password or a key."""

import json

import pytest
from program import output, run

SECRET = "hunter2hunter2"


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE SECRT (TYPE s3, KEY_ID 'name', SECRET '{SECRET}')",
        f"CRATE SECRET (TYPE s3, KEY_ID 'name' SECRET '{SECRET}')",
        f"CREATE SECRET (TYPE s3, KEY_ID 'name, SECRET '{SECRET}')",
        f"CREATE SECRET (TYPE s3, SECRET '{SECRET})",
        f"CREATE SECRET (TYPE s3, SECRET {SECRET} {SECRET})",
        f"SET s3_secret_acess_key '{SECRET}'",
        f"ATTACH 'host=db password={SECRET}' AS db (TYPE)) ",
        f"FROM 's3://bucket/t.parquet?s3_secret_access_key={SECRET}' WHERE WHERE",
        f"SELECT 'https://me:{SECRET}@host/t.csv'::INT",
    ],
)
def test_a_mistyped_statement_does_not_echo_its_secret(sql):
    done = run("-c", sql)
    assert done.returncode == 1
    assert "hunter2" not in done.stderr


def test_the_profile_shows_the_sql_without_its_secrets(tmp_path):
    statements = [
        f"SET VARIABLE my_token = '{SECRET}'",
        f"SELECT count(*) FROM range(5) WHERE range::TEXT <> 's3://b/t?key={SECRET}'",
        "SELECT 'kept' AS token",
    ]
    output("--segments", "2", "--profile", tmp_path / "p.json", "-c", ";".join(statements))
    text = (tmp_path / "p.json").read_text()
    assert "hunter2" not in text
    assert [json.loads(line)["sql"] for line in text.splitlines()] == [
        s.replace(f"key={SECRET}", "***").replace(SECRET, "***").replace("'***'", "***") for s in statements
    ]
