"""Runs statements, and gives the last one's rows and profile."""

import json
import tempfile

import pyarrow as pa
from program import output


def query(sql, *arguments, segments=3, ranks=0):
    with tempfile.NamedTemporaryFile("r") as profiles:
        cluster = [] if ranks else ["--segments", str(segments)]
        shown = output("--adaptive", "--json", "--profile", profiles.name, *cluster, *arguments, "-c", sql, ranks=ranks)
        return [json.loads(line) for line in shown.splitlines()], json.loads(profiles.readlines()[-1])


def shared_rows(sql, *arguments, **cluster):
    """Checks that every segment has scanned."""
    rows, profile = query(sql, *arguments, **cluster)
    assert (profile["single_segment_operators"], all(profile["scanned_rows_per_segment"])) == ([], True), profile
    return rows


def events(first, end):
    ids = range(first, end)
    return pa.table(
        {
            "id": ids,
            "part": [f"p={i % 3}/" if i % 4 else None for i in ids],
            "size": pa.array([i % 100 for i in ids], pa.int32()),
            "more": [{"tags": [i], "name": str(i)} for i in ids],
        }
    )


def by_id(table):
    return sorted(pa.table(table).to_pylist(), key=lambda row: row["id"])
