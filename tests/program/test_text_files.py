"""Two properties of CSV and JSON tables, on examples and on generated files.

Every line is a row, the header, blank, or a title that the profile reports. And no value changes by being read.
"""

import csv
import datetime
import gzip
import io
import json
import random
from decimal import Decimal

import pytest
from program import output, run
from test_data_folder import rows, save

INTEGERS = "n,s\n" + "1,x\n" * 300_000
RECORDS = '{"n": 1, "deep": {"list": [1]}, "day": "2024-01-31", "pad": "' + "x" * 300 + '"}\n'

# A file, and what `FROM t` prints.
EXAMPLES = {
    "sparse.csv": (
        "id,name,,,\n1,Al,,,\n2,Bo,,,\n,,,,\n3,Cy,,,\n4,Di,note,,\n5,Ed,,,",
        "id,name,column2|1,Al,|2,Bo,|3,Cy,|4,Di,note|5,Ed,",
    ),
    "sparse text.csv": ("a,b,\nAl,x,\n,,\nBo,y,note\nCy,z,", "a,b,column2|Al,x,|Bo,y,note|Cy,z,"),
    "late notes.csv": ("a,b,\n1,x,\n,,\nP,y,u\nQ,z,v", "a,b,column2|1,x,|P,y,u|Q,z,v"),
    "wide blank.csv": ("a,b\n1,2\n,,,\n3,4", "a,b|1,2|3,4"),
    "unnamed.csv": ("id,,\n1,2,3\n4,5,6", "id,column1,column2|1,2,3|4,5,6"),
    "headless.csv": ("1,,\n2,5,6\n3,7,8", "column0,column1,column2|1,,|2,5,6|3,7,8"),
    "headless dash.csv": ("Al,-\nBo,1\nCy,2", "column0,column1|Al,-|Bo,1|Cy,2"),
    "long ids.csv": ("id\n12345678901234567890\n12345678901234567891", "id|12345678901234567890|12345678901234567891"),
    "long and short.csv": ("x\n9007199254740993\n0.5", "x|9007199254740993|0.5"),
    "codes.csv": ("zip,sex,land\n-01,F,NO\n20,F,NO", "zip,sex,land|-01,F,NO|20,F,NO"),
    "thousands.csv": ("a;qty;price\nx;1.200;2,5", "a,qty,price|x,1.200,2.5"),
    "thousands alone.csv": ("a;qty\nx;1.200\ny;950", "a,qty|x,1.200|y,950"),
    "dashes.csv": ("name,x,y\nAl,-,-\nBo,1,2\nCy,3,4", "name,x,y|Al,-,-|Bo,1,2|Cy,3,4"),
    "gaps.csv": ("id,x,y\nA1,,\n2,1,2\n3,3,4", "id,x,y|A1,,|2,1,2|3,3,4"),
    "bars and commas.csv": ("s|n\nx|1,000\ny|2,000", 's,n|x,"1,000"|y,"2,000"'),
    "bars.csv": ("tags\na|b\nc|d", "tags|a|b|c|d"),
    "some bars.csv": ("all tags\na|b\nc|d|e\nf\ng|h", "all tags|a|b|c|d|e|f|g|h"),
    "versions.csv": ("v,n\n1.2.10,1\n3.4.12,2", "v,n|1.2.10,1|3.4.12,2"),
    "dates.csv": ("d,m,y\n15.01.2024,1/15/24,31/12/99", "d,m,y|2024-01-15,2024-01-15,1999-12-31"),
    "nanos.csv": ("t\n2024-01-01 10:00:00.123456789", "t|2024-01-01 10:00:00.123456789"),
    "years.csv": ("Sales,,\nland,2023,2024\nNO,1,2\nSE,3,4", "land,2023,2024|NO,1,2|SE,3,4"),
    "wrapped.csv": ('\ufeff"a\nb",c\r\nx,y\r\n', '"a|b",c|x,y'),
    "backslash.csv": ('s,n\n"say \\"hi, Al\\" now",1', 's,n|"say ""hi, Al"" now",1'),
    "case.json": ('{"Id":1}\n{"id":2}', "Id,id_1|1,|,2"),
    "time.json": (
        '{"a":"2024-01-01T10:00:00Z","b":"2024-01-01 10:00:00","c":["2024-01-01T10:00:00.5Z"]}',
        "a,b,c|2024-01-01 10:00:00,2024-01-01 10:00:00,['2024-01-01 10:00:00.5']",
    ),
    "no date.json": ('{"a":"1-2-3","b":{"c":"01/02/2024"},"d":"007"}', "a,b,d|1-2-3,{'c': 01/02/2024},007"),
    "marked.json": ('\ufeff[{"a":1},\n{"a":2}]', "a|1|2"),
    "long.json": (
        '{"a":123456789012345678901}\n{"a":123456789012345678902}',
        "a|123456789012345678901|123456789012345678902",
    ),
    "long and fraction.json": ('{"a":9007199254740993}\n{"a":0.5}', "a|9007199254740993|0.5"),
    "values.json": ("[1, 2]", "json|1|2"),
}

# A file, and what the error says besides its name.
DOUBTS = {
    "slashes.csv": ("d\n15/01/24\n", ["Line 2", "15/01/24"]),
    "dots.csv": ("d\n15.01.24\n", ["Line 2", "15.01.24"]),
    "units.csv": ("id,x,y\n,$,-\n1,2,3\n4,5,6\n", ["Line 2", "second header"]),
    "cut.json": ('[{"a": 1},\n', ["cut short"]),
    "cents.json": ('{"s": "0.12345678901234567890123"}\n{"a": 12345678901234567.89}', ["Line 2", "567.89"]),
    "inner case.json": ('{"u": {"Id": 1}}\n{"u": {"id": 2}}', ['"id"']),
    "quoted header.csv": ('"a" b,c\n1,2\n', ["Line 1", "quote"]),
    "twice.csv": ("a,b\n1,2\na,b\n3,4\n", ["Line 3", "header"]),
    "note.csv": ("a,b\n1,2\n,\nFrom the census,\n", ["Line 4", "note"]),
    "no names.csv": ("Report\n1,2\n3,4\n", ["Line 2", "field(s)"]),
    "open quote.csv": ('a,b\n1,"x\n2,y\n', ["quote"]),
    "exponent.csv": (INTEGERS + "15e-1,x\n", ["Line 300002", "15e-1"]),
    "small.csv": (INTEGERS + "1e-05,x\n", ["Line 300002", "1e-05"]),
    "code.csv": (INTEGERS + "1,007\n007,x\n", ["Line 300003", "007"]),
    "time.csv": ("d\n" + "2024-01-31\n" * 100_000 + "2024-01-31 10:00\n", ["Line 100002", "10:00"]),
    "offset.csv": ("t\n" + "2024-01-31 10:00\n" * 70_000 + "2024-01-31 10:00:00+02\n", ["Line 70002", "+02"]),
    "digits.csv": ("x\n" + "0.5\n" * 300_000 + "9007199254740993\n", ["Line 300002", "9007199254740993"]),
    "unused.csv": ("n,\n" + "123,\n" * 250_000 + "2,note\n", ["Line 250002", "note"]),
    "mixed ends.csv": (INTEGERS.replace("\n", "\r\n", 1) + "1,x,y\n", ["1,x,y"]),
    "shifted.csv": ("a,b,c\n" + "1,x,y\n" * 200_000 + "2,Lee, Ann,\n", ["200002", "Lee"]),
}


@pytest.mark.parametrize("segments", [1, 3])
def test_examples_keep_their_rows_and_values(tmp_path, segments):
    save(tmp_path, {name.replace(".", " ") + name[name.index(".") :]: text for name, (text, _) in EXAMPLES.items()})
    script = "; SELECT 'next' AS \"==\"; ".join(f'FROM "{name.replace(".", " ")}"' for name in EXAMPLES)
    results = "|".join(rows(tmp_path, script, segments)).split("|==|next|")
    assert dict(zip(EXAMPLES, results, strict=True)) == {name: right for name, (_, right) in EXAMPLES.items()}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_names_the_file_the_line_and_the_cause(tmp_path, name):
    text, causes = DOUBTS[name]
    save(tmp_path, {f"t/{name}": text})
    for segments in ("1", "3"):
        done = run("--data", tmp_path, "--segments", segments, "-c", "SELECT max(COLUMNS(*)) FROM t")
        assert done.returncode == 1
        assert [cause for cause in [name, *causes] if cause not in done.stderr] == [], done.stderr


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        ('{"n": 1.5}', "Line 110001"),
        ('{"deep": {"list": [1.5]}}', "1.5"),
        ('{"new": 1}', "new"),
        ('{"day": "1-2-3"}', "1-2-3"),
    ],
)
def test_a_late_record_of_a_large_json_file_is_not_made_to_fit(tmp_path, late, cause):
    save(tmp_path, {"t.json": RECORDS * 110_000 + late})
    done = run("--data", tmp_path, "--segments", "3", "-c", "SELECT max(COLUMNS(*)) FROM t")
    assert done.returncode == 1
    assert "t.json" in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("segments", [1, 3])
def test_every_file_of_a_folder_has_a_say_in_the_types(tmp_path, segments):
    files = {f"t/{i:02}.csv": "zip,day,x\n1234,01/02/2024,1\n" for i in range(20)}
    files["t/17.csv"] = "ZIP;day;x\n01234;13/02/2024;2,5\n"
    files |= {"j/a.json": '{"x": 9007199254740993}', "j/b.json.gz": gzip.compress(b'{"X": 0.5}')}
    save(tmp_path, files)
    script = "SELECT min(zip) z, min(day) d, sum(x) x FROM t; FROM j ORDER BY x"
    assert rows(tmp_path, script, segments) == ["z,d,x", "01234,2024-02-01,21.5", "x", "0.5", "9007199254740993"]


def test_width_and_brackets_in_names(tmp_path):
    names = [f"c{i}" for i in range(2000)]
    files = {f"t/[{i}].csv": f"n\n{i}\n" for i in range(300)}
    save(
        tmp_path,
        {**files, "t/1.csv": "n\n0\n", "wide.csv": ",".join(names) + "\n" + (",".join("7" * 2000) + "\n") * 300},
    )
    script = "SELECT sum(c0 + c1999) AS n FROM wide; SELECT sum(n) AS n FROM t"
    assert rows(tmp_path, script) == ["n", "4200", "n", "44850"]


def make_value(dice, kind):
    """As it is written, with a point as the decimal mark."""
    day = datetime.date(2000, 1, 1) + datetime.timedelta(days=dice.randrange(10_000))
    return {
        "integer": str(dice.randrange(-500, 1500)),
        "id": str(dice.randrange(10 ** dice.choice([15, 17, 20, 41]))),
        "price": f"{dice.uniform(-50, 5000):.2f}",
        "double": repr(dice.random() * 10 ** dice.randrange(-8, 8)),
        "long": f"{dice.randrange(10**12)}.{dice.randrange(10**11, 10**12)}",
        "code": f"{dice.randrange(2000):05}",
        "date": day.isoformat(),
        "time": f"{day} {dice.randrange(24):02}:30:15",
        "text": dice.choice(["Zoë", "Lee, Ann", 'a "b"', "x;y", "p|q", "two\nlines", "#1", "C:\\", "NO", '5" pipe']),
    }[kind]


KINDS = ["integer", "id", "price", "double", "long", "code", "date", "time", "text"]


def make_table(dice, stray_rate):
    kinds = ["integer", *dice.choices(KINDS, k=dice.randrange(2, 6))]

    def cell(kind):
        return (
            "" if dice.random() < 0.1 else make_value(dice, dice.choice(KINDS) if dice.random() < stray_rate else kind)
        )

    body = [[make_value(dice, "integer"), *map(cell, kinds[1:])] for _ in range(dice.randrange(3, 30))]
    body[0] = [make_value(dice, kind) for kind in kinds]
    return [f"name {i}" for i in range(len(kinds))], body


def save_as_people_do(dice, header, body):
    """Returns the file's bytes and its titles."""
    delimiter, end = dice.choice(",;\t|"), dice.choice(["\n", "\r\n", "\r", None])
    quoting, trailing = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), dice.choice([[], [], [""], ["", ""]])
    width = len(header) + len(trailing)

    def line(cells, pad):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(cells + [""] * (width - len(cells)) * pad)
        return text.getvalue().removesuffix("\r\n")

    pad = dice.randrange(2)
    notes = dice.choice(
        [[], [], [["Sales report"]], [["Sales report"], []], [["Sales report"], ["Made:", "2024-01-31"], []]]
    )
    lines = [line(cells, pad) for cells in notes] + [line(header, 1)]
    titles = [text for text, cells in zip(lines, notes, strict=False) if cells]
    for cells in body:
        lines += [line(cells, 1), *dice.choice([[]] * 20 + [[""], [line([], 1)], ["  "]])]
    text = "".join(text + (end or dice.choice(["\n", "\r\n"])) for text in lines)
    encoded = (dice.choice(["", "\ufeff"]) + dice.choice([text, text.rstrip("\r\n")])).encode(
        dice.choice(["utf-8", "utf-8", "utf-16-le"])
    )
    return dice.choice([encoded, gzip.compress(encoded)]), titles


def is_same(written, read):
    if not isinstance(read, (int, Decimal)):
        return written == (read or "") or f"{written} 00:00:00" == read
    return written[:2] != "00" and (written[0] != "0" or not written[1:2].isdigit()) and Decimal(written) == read


def read_tables(folder, count, segments):
    """The rows and the profile of t0, t1 and so on."""
    script = "; ".join(f"FROM t{i}; SELECT {i} AS ends" for i in range(count))
    shown = output(
        "--data", folder, "--segments", str(segments), "--json", "--profile", folder / "profile", "-c", script
    )
    tables = [[]]
    for row in (json.loads(line, parse_float=Decimal) for line in shown.splitlines()):
        tables.append([]) if "ends" in row else tables[-1].append(row)
    profiles = [json.loads(line) for line in (folder / "profile").read_text().splitlines()[::2]]
    return zip(tables[:-1], profiles, strict=True)


def assert_same(header, body, read, seed):
    assert [list(row) for row in read] == [header] * len(body), seed
    for cells, row in zip(body, read, strict=True):
        assert all(map(is_same, cells, row.values())), (seed, cells, row)


@pytest.mark.parametrize("segments", [1, 3])
def test_generated_csv_loses_no_line_and_changes_no_value(tmp_path, segments):
    made = []
    for i in range(150):
        dice = random.Random(seed := 1000 * segments + i)
        header, body = make_table(dice, stray_rate=dice.choice([0, 0.05]))
        content, titles = save_as_people_do(dice, header, body)
        save(tmp_path, {f"t{i}.csv": content})
        made.append((seed, header, body, titles))
    for (seed, header, body, titles), (read, profile) in zip(made, read_tables(tmp_path, 150, segments), strict=True):
        assert_same(header, body, read, seed)
        assert [(line["line"], line["text"]) for line in profile["skipped_lines"]] == list(enumerate(titles, 1)), seed
        assert all(isinstance(row["name 0"], int) for row in read), seed


@pytest.mark.parametrize("segments", [1, 3])
def test_generated_json_loses_no_record_and_changes_no_value(tmp_path, segments):
    made = []
    for i in range(60):
        dice = random.Random(seed := 1000 * segments + i)
        header, body = make_table(dice, stray_rate=0)
        is_number = [cell.lstrip("-").isdigit() and cell[0] != "0" for cell in body[0]]
        records = [
            "{"
            + ",".join(
                f'"{name}": {(cell if number else json.dumps(cell)) if cell else "null"}'
                for name, cell, number in zip(header, cells, is_number, strict=True)
            )
            + "}"
            for cells in body
        ]
        end = dice.choice(["\n", "\r\n", "\n\n"])
        text = dice.choice([end.join(records), f"[{end}{(',' + end).join(records)}{end}]"])
        save(tmp_path, {f"t{i}.json": dice.choice(["", "\ufeff"]) + text})
        made.append((seed, header, body))
    for (seed, header, body), (read, _) in zip(made, read_tables(tmp_path, 60, segments), strict=True):
        assert_same(header, body, read, seed)


@pytest.mark.parametrize("segments", [1, 3])
def test_a_listing_of_columns_may_be_the_first_statement(tmp_path, segments):
    save(tmp_path, {"t.csv": "a\n1\n", "j.json": '{"b": 1}'})
    script = """CREATE TABLE c AS SELECT table_name, column_name, data_type, is_nullable
                FROM information_schema.columns;
                FROM c ORDER BY ALL"""
    assert rows(tmp_path, script, segments)[-2:] == ["j,b,BIGINT,YES", "t,a,BIGINT,YES"]


@pytest.mark.parametrize("segments", ["1", "3"])
def test_faults_of_duckdbs_text_readers(tmp_path, segments):
    save(tmp_path, {"q.csv": '"a ""b""",1\n', "n.csv": "n\n1\n", "m.json": '{"a": {"k": [1]}, "b": {"u": 1}}'})
    script = f"""
        FROM read_csv('{tmp_path}/q.csv', auto_detect = false, columns = {{s: 'VARCHAR', n: 'INT'}});
        SELECT n FROM '{tmp_path}/n.csv' UNION ALL SELECT 1.5::DOUBLE ORDER BY n;
        SELECT b.u FROM read_json('{tmp_path}/m.json', map_inference_threshold = 1)"""
    shown = output("--segments", segments, "--csv", "-c", script).splitlines()
    assert shown == ["s,n", '"a ""b""",1', "n", "1.0", "1.5", "u", "1"]
