"""Deletes that neither deltalake nor pyiceberg writes, built from the formats' specifications."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import update
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.typedef import Record
from pyroaring import BitMap

ROARING_ARRAY_MAGIC = 1681511377
PATH_FIELD, POSITION_FIELD = 2147483546, 2147483545


def iceberg_catalog(folder):
    catalog = SqlCatalog("test", uri=f"sqlite:///{folder}/.catalog.db", warehouse=f"file://{folder}")
    catalog.create_namespace_if_not_exists("main")
    return catalog


def add_deletion_vectors(table, rows_of):
    """`table` is a Delta table of one commit. `rows_of` is given a file's row count, and returns those to delete."""
    log = table / "_delta_log"
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    actions = [{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}]
    for action in map(json.loads, (log / f"{0:020}.json").read_text().splitlines()):
        if file := action.get("add"):
            deleted = BitMap(rows_of(pq.read_metadata(table / file["path"]).num_rows))
            data = struct.pack("<iqi", ROARING_ARRAY_MAGIC, 1, 0) + deleted.serialize()
            path = table / f"deletion_vector_{uuid.uuid4()}.bin"
            path.write_bytes(struct.pack(">bi", 1, len(data)) + data + struct.pack(">I", zlib.crc32(data)))
            vector = {
                "storageType": "p",
                "pathOrInlineDv": path.as_uri(),
                "offset": 1,
                "sizeInBytes": len(data),
                "cardinality": len(deleted),
            }
            actions += [
                {"remove": {"path": file["path"], "dataChange": True}},
                {"add": {**file, "deletionVector": vector}},
            ]
    (log / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))


def add_position_deletes(table, rows_of):
    pairs = [
        (task.file.file_path, row) for task in table.scan().plan_files() for row in rows_of(task.file.record_count)
    ]
    fields = [_field("file_path", pa.string(), PATH_FIELD), _field("pos", pa.int64(), POSITION_FIELD)]
    rows = pa.table(list(zip(*sorted(pairs), strict=True)), pa.schema(fields))
    _commit_deletes(table, rows, content=manifest.DataFileContent.POSITION_DELETES)


def add_equality_deletes(table, column, values):
    field = table.schema().find_field(column).field_id
    rows = pa.table([values], pa.schema([_field(column, pa.int64(), field)]))
    _commit_deletes(table, rows, content=manifest.DataFileContent.EQUALITY_DELETES, equality_ids=[field])


def _field(name, arrow_type, number):
    return pa.field(name, arrow_type, nullable=False, metadata={"PARQUET:field_id": str(number)})


class _DeleteManifest(manifest.ManifestWriterV2):
    def content(self):
        return manifest.ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


def _commit_deletes(table, rows, **kind):
    name = uuid.uuid4()
    path = Path(table.location().removeprefix("file://")) / f"{name}-deletes.parquet"
    pq.write_table(rows, path)
    file = manifest.DataFile.from_args(
        file_path=str(path),
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=path.stat().st_size,
        **kind,
    )
    parent, number, sequence = (
        table.current_snapshot(),
        table.metadata.new_snapshot_id(),
        table.metadata.next_sequence_number(),
    )
    entries, listing = (f"{table.location()}/metadata/{name}-{part}.avro" for part in ("entries", "list"))
    with _DeleteManifest(table.spec(), table.schema(), table.io.new_output(entries), number, "deflate") as deletes:
        deletes.add_entry(
            manifest.ManifestEntry.from_args(
                status=manifest.ManifestEntryStatus.ADDED, snapshot_id=number, data_file=file
            )
        )
    with manifest.write_manifest_list(
        2, table.io.new_output(listing), number, parent.snapshot_id, sequence, "deflate"
    ) as manifests:
        manifests.add_manifests([deletes.to_manifest_file(), *parent.manifests(table.io)])
    snapshot = Snapshot(
        snapshot_id=number,
        parent_snapshot_id=parent.snapshot_id,
        sequence_number=sequence,
        manifest_list=listing,
        summary=Summary(Operation.DELETE),
        schema_id=table.schema().schema_id,
    )
    changes = (
        update.AddSnapshotUpdate(snapshot=snapshot),
        update.SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=number),
    )
    table._do_commit(changes, ())
