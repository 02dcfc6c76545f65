"""Files that differ are one table whose values are those of the files, as a table of --data and in a direct call."""

import json
import random

import duckdb
import pytest
from program import output, run
from test_data_folder import rows, save

# The values of x in two files, a condition, and the values that meet it.
WIDENED = {
    "float": ("16777217::BIGINT", "0.5::FLOAT", "x > 16777216", ["16777217.0"]),
    "int and float": ("16777217::INT", "0.5::FLOAT", "x <> 16777216", ["0.5", "16777217.0"]),
    "constant": ("2::INT", "1.75::DOUBLE", "x > 1.5 AND x NOT IN (1.6, 2.4)", ["1.75", "2.0"]),
    "float constant": ("0.1::FLOAT", "0.1::DOUBLE", "x = 0.1", ["0.1"]),
    "decimals": ("1.5::DECIMAL(3,1)", "1.46::DECIMAL(9,2)", "x > 1.47", ["1.50"]),
    "decimal and float": ("1234567.89::DECIMAL(9,2)", "0.5::FLOAT", "x > 1", ["1234567.89"]),
    "signs": ("-1::BIGINT", "18446744073709551615::UBIGINT", "x <> 0", ["-1", "18446744073709551615"]),
    "units": (
        "'2024-01-01'::TIMESTAMP",
        "'2024-01-01 00:00:00.000000001'::TIMESTAMP_NS",
        "x < '2024-01-01 00:00:00.000000001'",
        ["2024-01-01 00:00:00"],
    ),
    "date": ("'2024-01-01'::DATE", "'2024-01-01 12:00'::TIMESTAMP", "x >= '2024-01-01 06:00'", ["2024-01-01 12:00:00"]),
    "text": ("10", "'9'", "x < '5'", ["10"]),
    "struct": (
        "{a: 16777217::BIGINT}",
        "{b: 1, A: 0.5::FLOAT}",
        "x.a > 0.6 AND x.b IS NULL",
        ["\"{'a': 16777217.0, 'b': NULL}\""],
    ),
    "other fields": ("{a: 1}", "{b: 2}", "x.a IS NULL", ["\"{'a': NULL, 'b': 2}\""]),
    "list": ("[[16777217::BIGINT]]", "[[0.5::FLOAT]]", "x[1][1] > 1", ["[[16777217.0]]"]),
    "map": ("MAP {1: 16777217}", "MAP {2: 0.5::FLOAT}", "x[1] > 1", ["{1=16777217.0}"]),
    "list in a struct": ("{a: [{b: 1}]}", "{a: [{b: 1.5::DOUBLE}]}", "x.a[1].b > 1.2", ["{'a': [{'b': 1.5}]}"]),
    "only nulls": ("NULL::INT", "{a: 1}", "x.a = 1", ["{'a': 1}"]),
}

LOSSY = {
    "double": ("9007199254740993::BIGINT", "0.5::DOUBLE"),
    "in a struct": ("[{a: 9007199254740993::BIGINT}]", "[{a: 0.5::DOUBLE}]"),
    "decimal": ("12345678901234567.89::DECIMAL(20,2)", "0.5::DOUBLE"),
    "too wide": ("1e37::DECIMAL(38,0)", "0.123456789::DECIMAL(38,9)"),
    "nanos": ("'2024-01-01 00:00:00.000000001'::TIMESTAMP_NS", "'9999-01-01'::TIMESTAMPTZ"),
    "nested or not": ("42", "{a: 1}"),
}


def write(folder, *queries):
    folder.mkdir(parents=True)
    with duckdb.connect() as connection:
        for number, query in enumerate(queries):
            connection.execute(f"COPY ({query}) TO '{folder}/{number}.parquet'")


def sources(folder):
    return [f'"{folder.name}"', f"read_parquet('{folder}/*.parquet', union_by_name = true)"]


@pytest.mark.parametrize("segments", [1, 3])
def test_types_widen_and_filters_see_the_wider_type(tmp_path, segments):
    script, right = [], []
    for name, (first, second, condition, values) in WIDENED.items():
        write(tmp_path / name, f"SELECT {first} AS x", f"SELECT {second} AS X")
        for source in sources(tmp_path / name):
            script.append(f'SELECT x AS "{name}" FROM {source} WHERE {condition} ORDER BY x')
            right += [name, *values]
    assert rows(tmp_path, ";".join(script), segments) == right


@pytest.mark.parametrize("case", LOSSY)
def test_a_value_that_no_common_type_holds_is_an_error(tmp_path, case):
    write(tmp_path / "t", *(f"SELECT {value} AS x" for value in LOSSY[case]))
    for source, segments in zip(sources(tmp_path / "t"), "13", strict=True):
        done = run("--data", tmp_path, "--segments", segments, "-c", f"SELECT max(x) FROM {source}")
        assert done.returncode == 1
        assert ".parquet" in done.stderr
        assert 'column "x"' in done.stderr


@pytest.mark.parametrize("segments", ["1", "3"])
def test_a_direct_call_does_not_round_to_the_first_files_type(tmp_path, segments):
    write(tmp_path / "t", "SELECT 1 AS x", "SELECT 1.25::DOUBLE AS x")
    save(tmp_path, {"0.csv": "x\n" + "1\n" * 30_000, "1.csv": "x\n" + "1\n" * 30_000 + "1.25\n"})
    save(tmp_path, {"0.json": '{"x": 9007199254740993}', "1.json": '{"x": 1.25}'})
    for source, value in [("t/*.parquet", "1.25"), ("*.csv", "1.25"), ("*.json", "9007199254740993")]:
        done = run("--segments", segments, "-c", f"SELECT sum(x) FROM '{tmp_path}/{source}' WHERE x > 1.1")
        assert done.returncode == 1
        assert value in done.stderr


@pytest.mark.parametrize("segments", [1, 3])
def test_a_filter_on_a_struct_that_a_file_lacks(tmp_path, segments):
    write(tmp_path / "t", "SELECT 1 AS id, {a: {b: 5}} AS s", "SELECT 2 AS id")
    conditions = ["s.a.b = 5", "s.a.b IS NULL", "s.a.b IN (4, 5) OR s.a.b > 9"]
    script = [
        f"SELECT id FROM {source} WHERE {condition}" for source in sources(tmp_path / "t") for condition in conditions
    ]
    assert rows(tmp_path, ";".join(script), segments) == ["id", "1", "id", "2", "id", "1"] * 2


@pytest.mark.parametrize("segments", [1, 3])
def test_generated_folders_agree_with_their_values(tmp_path, segments):
    types = ["TINYINT", "INT", "BIGINT", "UBIGINT", "FLOAT", "DOUBLE", "DECIMAL(6,2)", "DECIMAL(20,3)"]
    script, right = [], []
    for seed in range(25):
        dice = random.Random(100 * segments + seed)
        shape, path = dice.choice([("%s", "x"), ("{a: %s}", "x.a"), ("[{b: %s}]", "x[1].b")])
        values, queries = [], []
        for name in dice.choices(types, k=3):
            numbers = [dice.randrange(40) / (1 if "INT" in name else 4) for _ in range(20)]
            values += numbers
            queries.append(f"SELECT {shape % f'v::{name}'} AS x FROM unnest({numbers}) t(v)")
        write(tmp_path / f"t{seed}", *queries)
        for source in sources(tmp_path / f"t{seed}"):
            low, high = sorted(dice.randrange(80) / 8 for _ in range(2))
            script.append(f"SELECT count(*) AS n{seed} FROM {source} WHERE {path} BETWEEN {low} AND {high}")
            script.append(
                f"SELECT count(*) AS n{seed} FROM {source} JOIN (VALUES ({low}), (3), (2.25)) t(k) ON {path} = k"
            )
            matches = sum(map(values.count, [low, 3, 2.25]))
            right += [f"n{seed}", str(sum(low <= value <= high for value in values)), f"n{seed}", str(matches)]
    assert rows(tmp_path, ";".join(script), segments) == right


@pytest.mark.parametrize("segments", [1, 3])
@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_only_a_tables_own_folders_are_its_partitions(tmp_path, kind, segments):
    data = tmp_path / "k=5" / "p=up" / "extra=1" / "data"
    with duckdb.connect() as connection:
        for k, p in enumerate(["2", "10", "NULL", "__HIVE_DEFAULT_PARTITION__"]):
            (data / "t" / f"p={p}").mkdir(parents=True)
            connection.execute(f"COPY (SELECT {k} AS k) TO '{data}/t/p={p}/0.{kind}'")
    assert rows(data, "FROM t ORDER BY k", segments) == ["k,p", "0,2", "1,10", "2,", "3,"]
    for source in ["t", f"'{data}/t/*/*.{kind}'"]:
        script = f"""SELECT max(p) AS p, sum(k) AS k FROM {source}; SELECT k FROM {source} WHERE p > 5 AND k < 5;
                     WITH c AS NOT MATERIALIZED (FROM {source}) SELECT a.p FROM c a JOIN c b USING (k) WHERE b.p = 2"""
        assert rows(data, script, segments) == ["p,k", "10,6", "k", "1", "p", "2"]


def test_partition_values_stay_as_they_are_written(tmp_path):
    save(tmp_path, {"t/a=007/b=10-11-12/c=0x1F/d=2024-01-31/0.csv": "n\n1\n"})
    assert rows(tmp_path, "SELECT a, b, c, d + 1 AS d FROM t") == ["a,b,c,d", "007,10-11-12,0x1F,2024-02-01"]
    assert output("--csv", "-c", f"SELECT a, b FROM '{tmp_path}/t/**/*.csv'") == "a,b\n007,10-11-12\n"


@pytest.mark.parametrize("segments", [1, 3])
@pytest.mark.parametrize("key", ["{0} % 20", "'day ' || {0} % 20", "DATE '2024-01-01' + ({0} % 20)::INTEGER"])
def test_a_join_skips_the_partition_folders_that_it_cannot_match(tmp_path, segments, key):
    facts = f"SELECT range AS id, CASE WHEN range % 21 > 0 THEN {key.format('range')} END AS k FROM range(4200)"
    output("-c", f"COPY ({facts}) TO '{tmp_path}/facts' (FORMAT parquet, PARTITION_BY k)")
    wanted = f"(SELECT {key.format('(hash(range) % 2 * 7)::BIGINT')} AS k FROM range(30) GROUP BY 1) wanted"
    profile = tmp_path / "profile.out"
    options = ["--data", tmp_path, "--segments", str(segments), "--csv", "--profile", profile]
    assert output(*options, "-c", f"SELECT count(*) AS n FROM facts JOIN {wanted} USING (k)").split() == ["n", "400"]
    (join,) = json.loads(profile.read_text())["joins"]
    assert (join["probe_rows"], join["filters"][0]["rows_removed"]) == (400, 3800)
