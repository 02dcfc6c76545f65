"""Puts DuckDB's extensions where INSTALL would, in a home folder of their own."""

import importlib.resources
import os

import duckdb
import program

NAMES = ("avro", "delta", "ducklake", "httpfs", "iceberg")


def install(home):
    """Afterwards the program and plain DuckDB find them, and have no proxy and no credentials of the machine's."""
    (platform,) = duckdb.sql("PRAGMA platform").fetchone()
    folder = home / ".duckdb" / "extensions" / f"v{duckdb.__version__}" / platform
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        package = importlib.resources.files(f"duckdb_extension_{name}")
        (folder / f"{name}.duckdb_extension").symlink_to(
            package / "extensions" / f"v{duckdb.__version__}" / f"{name}.duckdb_extension"
        )
    for environment in (program.ENVIRONMENT, os.environ):
        for name in [name for name in environment if name.startswith("AWS_") or "proxy" in name.lower()]:
            del environment[name]
        environment["AWS_EC2_METADATA_DISABLED"] = "true"
    program.ENVIRONMENT["HOME"] = str(home)


def plain_duckdb():
    home = program.ENVIRONMENT["HOME"]
    connection = duckdb.connect(
        config={"extension_directory": f"{home}/.duckdb/extensions", "autoinstall_known_extensions": False}
    )
    for name in NAMES:
        connection.load_extension(name)
    return connection
