"""Configures and builds a CMake preset."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from devtool import cache, environment, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import cores, run

PRESETS = ("release", "asan", "tsan")


def build_folder(preset: str) -> Path:
    return BUILD if preset == "release" else BUILD / preset


def _configure(preset: str, env: dict[str, str]) -> None:
    """Every time, as Ninja watches neither the presets nor the declarations that unity groups depend on."""
    stamp = build_folder(preset) / "configured"
    tools = cache.digest(ROOT, env["MERGANSER_TOOLCHAIN"], env["MERGANSER_DUCKDB_SOURCE"])
    fresh = [] if stamp.exists() and stamp.read_text() == tools else ["--fresh"]
    run(["cmake", "--preset", preset, *fresh], env=env, cwd=ROOT, quiet=True)
    stamp.write_text(tools)


def build(targets: Sequence[str] = (), preset: str = "release", quiet: bool = False) -> None:
    env = environment.for_building()
    folder = build_folder(preset)
    with cache.locked(folder / "lock"):
        _configure(preset, env)
        run(["ninja", "-C", folder, "-j", str(cores()), *targets], env=env, quiet=quiet)


def build_program() -> None:
    build(["merganser"])


def install() -> Path:
    """Builds what `cmake --install` needs, and installs it afresh in the build folder."""
    build(["installable"])
    prefix = BUILD / "installed"
    shutil.rmtree(prefix, ignore_errors=True)
    run(["cmake", "--install", BUILD, "--prefix", prefix], env=environment.for_building(), quiet=True)
    return prefix


def user_definitions(installed: Path) -> dict[str, str]:
    """The cache variables of a project that uses the installed package, and the toolchain that built it."""
    tools = toolchain.prefix() / "bin"
    return {
        "CMAKE_CXX_COMPILER": str(tools / "g++"),
        "CMAKE_MAKE_PROGRAM": str(tools / "ninja"),
        "merganser_DIR": str(installed / "lib" / "cmake" / "merganser"),
    }
