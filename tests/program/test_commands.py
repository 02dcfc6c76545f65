"""The lines that begin with a dot."""

from pathlib import Path

from program import output, run


def test_schema_shows_columns_and_keys(tmp_path: Path) -> None:
    (tmp_path / "birds.csv").write_text("name,seen on\nsmew,2024-01-02\n")
    (tmp_path / "broken.parquet").write_text("not Parquet")
    script = """CREATE TABLE t (a INTEGER NOT NULL, b TEXT COLLATE nocase, c DATE) DISTRIBUTED BY (c, a);
CREATE VIEW v AS SELECT 1 AS one;
.schema
"""
    lines = output("--data", tmp_path, stdin=script).splitlines()
    assert lines.pop(4).startswith("-- broken cannot be read: ")
    stored = ["CREATE TABLE t (", "  a INTEGER NOT NULL,", "  b VARCHAR COLLATE nocase,", "  c DATE"]
    stored.append(") DISTRIBUTED BY (c, a);")
    birds = ["CREATE TABLE birds (", '  "name" VARCHAR,', '  "seen on" DATE', ");"]
    assert lines == [*birds, *stored, "CREATE VIEW v AS SELECT 1 AS one;"]
    assert output("--data", tmp_path, "-c", ".schema T").splitlines() == stored
    assert "no table named 'x'" in run("-c", ".schema x").stderr


def test_read_runs_statements_and_commands(tmp_path: Path) -> None:
    script = tmp_path / "a script.sql"
    script.write_text("\ufeff-- first\r\n.mode csv\r\nSELECT ('a\n.quit')\n.upper() AS a;\n.mode json\n")
    text = output(stdin=f".read '{script}'\nSELECT 1 AS b;\n.quit\nSELECT 2;")
    assert text == 'a\n"A\n.QUIT"\n{"b":1}\n'


def test_read_stops_at_a_failure(tmp_path: Path) -> None:
    script = tmp_path / "loop.sql"
    script.write_text(f".read {script}\nSELECT 1;")
    for path, cause in ((script, "read itself"), (tmp_path / "missing.sql", "No such file")):
        done = run("-c", f".read {path}")
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr
