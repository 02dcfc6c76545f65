"""An attached Iceberg REST catalog. The few calls that DuckDB makes are passed to pyiceberg's own catalog."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from deletes import iceberg_catalog
from lake import by_id, events, shared_rows
from program import output
from pyiceberg.table import CommitTableRequest

TABLE = {"namespace": ["main"], "name": "t"}


def rest_catalog(folder):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            catalog, path = iceberg_catalog(folder), self.path.partition("?")[0]
            if self.command == "POST":
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                for change in body.get("table-changes", [body]):
                    request = CommitTableRequest.model_validate({**change, "identifier": TABLE})
                    catalog.commit_table(catalog.load_table("main.t"), request.requirements, request.updates)
            table = catalog.load_table("main.t")
            loaded = {
                "metadata-location": table.metadata_location,
                "metadata": json.loads(table.metadata.model_dump_json()),
            }
            fixed = {
                "/v1/config": {"defaults": {}, "overrides": {}},
                "/v1/namespaces": {"namespaces": [["sales"]]},
                "/v1/namespaces/sales/tables": {"identifiers": [{**TABLE, "namespace": ["sales"]}]},
            }
            text = json.dumps(fixed.get(path, loaded)).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else text)

        do_GET = do_HEAD = do_POST = answer  # noqa: N815

    return HTTPServer(("127.0.0.1", 0), Handler)


@pytest.fixture
def attach(tmp_path):
    rows = events(0, 3000).select(["id", "size"])
    iceberg_catalog(tmp_path).create_table("main.t", rows.schema, location=str(tmp_path / "t")).append(rows)
    with rest_catalog(tmp_path) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        yield f"LOAD httpfs; ATTACH '' AS ice (TYPE iceberg, ENDPOINT '{endpoint}', AUTHORIZATION_TYPE 'none');"
        server.shutdown()


def test_reads_and_writes(tmp_path, attach):
    first = iceberg_catalog(tmp_path).load_table("main.t").current_snapshot().snapshot_id
    for change in (
        "INSERT INTO ice.sales.t SELECT id + 3000, size FROM ice.sales.t JOIN range(500) ON id = range",
        "DELETE FROM ice.sales.t WHERE id % 7 = 0",
    ):
        output("--adaptive", "--segments", "3", "-c", attach + change)
    expected = by_id(iceberg_catalog(tmp_path).load_table("main.t").scan().to_arrow())
    assert (len(expected), shared_rows(attach + "FROM ice.sales.t ORDER BY id")) == (3000, expected)
    assert shared_rows(f"{attach} SELECT max(id) AS n FROM ice.sales.t AT (VERSION => {first})") == [{"n": 2999}]
