"""One large CSV file is read by all segments, and gives the rows that one segment reads."""

import csv
import json
import random
from pathlib import Path

import pytest
from program import output, run

ROWS = 130_000
FILLER = "x" * 90
# Inside a quoted field, some of these look just like rows.
NOTES = {
    "no quotes": [FILLER],
    "quoted line breaks": [f"a\n7,{FILLER}\n8,b", f'say "{FILLER}"\n', f'\n9,"{FILLER}"\n', f'",{FILLER}'],
    "a mark at the start of rows": [f"\ufeff{FILLER}"],
}


def write(path: Path, notes: list[str], **dialect) -> list[tuple[str, int]]:
    dice = random.Random(1)
    rows = [(dice.choice(notes), number) for number in range(ROWS)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([("note", "id"), *rows])
    return rows


def first_stage_rows(profile: Path) -> list[int]:
    return json.loads(profile.read_text())["stages"][0]["rows_per_segment"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("notes", NOTES)
@pytest.mark.parametrize("table", ["t", "read_csv('{}')"], ids=["data folder", "read_csv"])
def test_every_row_is_read_once_and_in_order(tmp_path: Path, table: str, notes: str, line_end: str) -> None:
    (data := tmp_path / "data").mkdir()
    rows = write(data / "t.csv", NOTES[notes], lineterminator=line_end)
    profile = tmp_path / "profile.json"
    query = f"SELECT id, length(note) FROM {table.format(data / 't.csv')}"
    shown = output("--segments", "3", "--data", data, "--csv", "--profile", profile, "-c", query).splitlines()
    assert shown[1:] == [f"{number},{len(note)}" for note, number in rows]
    assert all(first_stage_rows(profile)) == (notes != "a mark at the start of rows")


@pytest.mark.parametrize("table", ["t", "read_csv('{}')", "read_csv('{}', skip = 2, header = true)"])
def test_only_the_first_piece_skips_a_title_and_a_header(tmp_path: Path, table: str) -> None:
    (data := tmp_path / "data").mkdir()
    write(path := data / "t.csv", NOTES["no quotes"], lineterminator="\n")
    path.write_text("Our notes\nof last year\n" + path.read_text())
    profile = tmp_path / "profile.json"
    query = f"SELECT id FROM {table.format(path)}"
    shown = output("--segments", "3", "--data", data, "--csv", "--profile", profile, "-c", query).split()
    assert shown == ["id", *map(str, range(ROWS))]
    assert all(first_stage_rows(profile))


def test_an_error_names_the_line_of_the_file(tmp_path: Path) -> None:
    path = tmp_path / "t.csv"
    write(path, NOTES["no quotes"], lineterminator="\n")
    path.write_text(path.read_text().replace(",120000\n", ",120000,more\n"))
    done = run("--segments", "3", "-c", f"SELECT sum(id) FROM read_csv('{path}')")
    assert done.returncode == 1
    assert "on Line: 120002" in done.stderr


def test_a_file_that_is_read_leniently_stays_whole(tmp_path: Path) -> None:
    path, profile = tmp_path / "t.csv", tmp_path / "profile.json"
    write(path, NOTES["no quotes"])
    output("--segments", "3", "--profile", profile, "-c", f"SELECT id FROM read_csv('{path}', ignore_errors = true)")
    assert first_stage_rows(profile) == [ROWS, 0, 0]
