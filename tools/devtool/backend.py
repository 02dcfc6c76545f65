"""The build backend of pyproject.toml: scikit-build-core, run with the pinned toolchain on the installed engine."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scikit_build_core import build as scikit
from scikit_build_core.build import build_sdist

from devtool import cmake, toolchain
from devtool.process import DevError

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


@contextmanager
def _with_toolchain() -> Iterator[None]:
    # pip lends this process its build requirements this way, and the environments made below must not see them.
    os.environ.pop("PYTHONPATH", None)
    try:
        tools = toolchain.prefix() / "bin"
        os.environ.update(CMAKE_EXECUTABLE=str(tools / "cmake"), CMAKE_GENERATOR="Ninja")
        os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(tools)])
        yield
    except DevError as error:
        raise SystemExit(f"merganser: {error}") from None


@_with_toolchain()
def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    return str(scikit.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


@_with_toolchain()
def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    definitions = {f"cmake.define.{name}": value for name, value in cmake.user_definitions(cmake.install()).items()}
    return str(scikit.build_wheel(wheel_directory, {**definitions, **(config_settings or {})}, metadata_directory))
