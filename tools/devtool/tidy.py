"""Runs clang-tidy cheaply: DuckDB's headers are parsed once, and a clean file is skipped until its inputs change."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path

from devtool import cache, cmake, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import DevError, cores, run, say

INCLUDE_ROOTS = (ROOT / "src", ROOT / "include", ROOT / "tests")
PRECOMPILED_HEADER = ROOT / "cmake" / "precompiled.h"
# Those of GCC's flags that decide what code a compiler sees. Assertions are left on, so that they are checked too.
SHARED_FLAGS = ("-D", "-I", "-isystem", "-march")


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: tuple[str, ...]
    precompiled: bool


@memoised
def _direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE)
    candidates = (root / name for name in names for root in (file.parent, *INCLUDE_ROOTS))
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def inputs(source: Path) -> list[Path]:
    """The file and all of the project's headers that it may include."""
    found = [source]
    for file in found:
        found += [header for header in _direct_includes(file) if header not in found]
    return found


def _common_flags() -> list[str]:
    """Points Clang at the toolchain's standard library."""
    prefix = toolchain.prefix()
    (sysroot,) = prefix.glob("*-conda-linux-gnu/sysroot")
    (gcc,) = prefix.glob("lib/gcc/*-conda-linux-gnu/*.*.*")
    return ["-std=c++20", f"--sysroot={sysroot}", f"--gcc-install-dir={gcc}", "-idirafter", str(prefix / "include")]


def _units() -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = tuple(word for word in words if word.startswith(SHARED_FLAGS) and word != "-DNDEBUG")
        units[Path(entry["file"])] = Unit(Path(entry["file"]), flags, "-Winvalid-pch" in words)
    return units


def _units_covering(files: list[Path], units: dict[Path, Unit]) -> list[Unit]:
    """A header is checked as part of a source file that includes it."""
    sources = [file for file in files if file.suffix == ".cpp"]
    for source in sources:
        if source not in units:
            raise DevError(f"{source} is in no CMake target, so clang-tidy does not know its flags")
    covered = {header for source in sources for header in inputs(source)}
    for header in files:
        if header not in covered:
            nearest = [header.with_suffix(".cpp"), *units]
            sources += [source for source in nearest if source in units and header in inputs(source)][:1]
    return [units[source] for source in dict.fromkeys(sources)]


def _precompile(flags: tuple[str, ...]) -> Path:
    clang = toolchain.linters() / "clang-22"
    text = PRECOMPILED_HEADER.read_text()
    command = [*_common_flags(), *flags, "-fpch-instantiate-templates", "-w", "-x", "c++-header"]

    def fill(folder: Path) -> None:
        folder.mkdir()
        (folder / "precompiled.h").write_text(text)
        run([clang, *command, folder / "precompiled.h", "-o", folder / "precompiled.pch"])

    return cache.ensure(f"lint/header-{cache.digest(clang, command, text)}", fill) / "precompiled.pch"


def _clean_marker(unit: Unit) -> Path:
    """Named for all that the verdict depends on but the clone's own path, so that clones share it."""
    files = [ROOT / ".clang-tidy", PRECOMPILED_HEADER, Path(__file__), *inputs(unit.source)]
    facts = repr([toolchain.linters(), _common_flags(), unit, [file.read_text() for file in files]])
    return cache.root() / "lint" / "clean" / cache.digest(facts.replace(str(ROOT), ""))


def _findings(unit: Unit, header: Path | None) -> str:
    marker = _clean_marker(unit)
    flags = [*_common_flags(), *unit.flags, *(["-include-pch", str(header)] if unit.precompiled else [])]
    command = [str(toolchain.linters() / "clang-tidy"), "--quiet", str(unit.source), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        return done.stdout or done.stderr or f"clang-tidy ended with code {done.returncode} on {unit.source}\n"
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    return ""


def check(files: list[Path]) -> None:
    cmake.build(["build.ninja"], quiet=True)
    units = _units()
    wanted = _units_covering(files, units)
    stale = [unit for unit in wanted if not _clean_marker(unit).exists()]
    say(f"clang-tidy: {len(stale)} files to check, {len(wanted) - len(stale)} known to be clean")
    header = _precompile(units[BUILD / "precompiled.cpp"].flags) if any(unit.precompiled for unit in stale) else None
    failures = 0
    with ThreadPoolExecutor(cores()) as pool:
        for findings in pool.map(lambda unit: _findings(unit, header), stale):
            print(findings, end="", flush=True)
            failures += bool(findings)
    if failures:
        raise DevError(f"clang-tidy objects to {failures} files")
