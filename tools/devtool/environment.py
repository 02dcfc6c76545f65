"""The environment that the project's commands run in."""

from __future__ import annotations

import os
from pathlib import Path

from devtool import toolchain, tpc
from devtool.paths import PROGRAM


def for_building() -> dict[str, str]:
    folders = [toolchain.python_tools(), toolchain.prefix() / "bin", PROGRAM.parent]
    return {
        **os.environ,
        "PATH": os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)]),
        "MERGANSER_TOOLCHAIN": str(toolchain.prefix()),
        "MERGANSER_DUCKDB_SOURCE": str(toolchain.duckdb_source()),
    }


def for_running() -> dict[str, str]:
    return {"MERGANSER_TPC_DIR": str(tpc.test_folder()), "MERGANSER_PROGRAM": str(PROGRAM), **for_building()}


def for_command(program: str) -> dict[str, str]:
    """The linters are a large download, so only a command that is one of them installs them."""
    env = for_running()
    if "clang" in Path(program).name or toolchain.has_conda_environment("linters"):
        env["PATH"] = os.pathsep.join([str(toolchain.linters()), env["PATH"]])
    return env
