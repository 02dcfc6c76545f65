"""Runs clang-tidy cheaply: DuckDB's headers are parsed once, and a clean file is skipped until its inputs change."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path
from tempfile import NamedTemporaryFile

from devtool import cache, cmake, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import DevError, cores, run, say

INCLUDE_ROOTS = (ROOT / "src", ROOT / "include", ROOT / "tests")
PRECOMPILED_HEADER = ROOT / "cmake" / "precompiled.h"
BATCH_SIZE = 8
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
        file = Path(entry["file"])
        for source in _direct_includes(file) if file.parent.name == "Unity" else [file]:
            units[source] = Unit(source, flags, "-Winvalid-pch" in words)
    return units


def _units_of_users(files: list[Path]) -> dict[Path, Unit]:
    """The examples and the Python module are CMake projects of their own, which use the installed headers."""
    flags = (f"-I{ROOT / 'include'}", f"-I{ROOT / 'src'}")
    units = {source: Unit(source, flags, False) for source in ROOT.glob("examples/*/*.cpp")}
    if any(file.is_relative_to(ROOT / "python") for file in files):
        (nanobind,) = toolchain.virtual_environment("python-build").glob("lib/python3.*/site-packages/nanobind/include")
        (python,) = toolchain.prefix().glob("include/python3.*")
        module_flags = (*flags, f"-isystem{nanobind}", f"-isystem{python}")
        units |= {source: Unit(source, module_flags, False) for source in ROOT.glob("python/native/*.cpp")}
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


def _clang_tidy(batch: list[Unit], header: Path | None) -> str:
    """Checks files that have the same flags as one translation unit."""
    first = batch[0]
    flags = [*_common_flags(), *first.flags, *(["-include-pch", str(header)] if first.precompiled else [])]
    command = [str(toolchain.linters() / "clang-tidy"), "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    with NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{unit.source}"  // NOLINT(bugprone-suspicious-include)\n' for unit in batch)
        joined.flush()
        command += [joined.name if batch[1:] else str(first.source), "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return ""
    return done.stdout or done.stderr or f"clang-tidy ended with code {done.returncode} on {first.source}\n"


def _findings(batch: list[Unit], header: Path | None) -> list[str]:
    """One text for each faulty file. Joined files can clash, so only a file checked alone is found at fault."""
    if not batch:
        return []
    markers = [_clean_marker(unit) for unit in batch]
    output = _clang_tidy(batch, header)
    if not output:
        for marker in markers:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        return []
    if len(batch) == 1:
        return [output]
    blamed = set(re.findall(r"^(.+?):\d+:\d+: error: ", output, re.MULTILINE))
    suspects = [unit for unit in batch if blamed.intersection(map(str, inputs(unit.source)))] or batch
    parts = [[unit for unit in batch if unit not in suspects], *([unit] for unit in suspects)]
    return [text for part in parts for text in _findings(part, header)]


def _batches(units: list[Unit]) -> list[list[Unit]]:
    """Most of a file's time goes on library headers, which a batch reads once."""
    alike = defaultdict(list)
    for unit in units:
        # Highway includes such a file once for each instruction set, so it must stand alone.
        alone = "foreach_target" in unit.source.read_text()
        alike[unit.source if alone else unit.source.parent, unit.flags, unit.precompiled].append(unit)
    return [same[start : start + BATCH_SIZE] for same in alike.values() for start in range(0, len(same), BATCH_SIZE)]


def check(files: list[Path]) -> None:
    cmake.build(["build.ninja"], quiet=True)
    units = _units() | _units_of_users(files)
    wanted = _units_covering(files, units)
    stale = [unit for unit in wanted if not _clean_marker(unit).exists()]
    say(f"clang-tidy: {len(stale)} files to check, {len(wanted) - len(stale)} known to be clean")
    header = _precompile(units[BUILD / "precompiled.cpp"].flags) if any(unit.precompiled for unit in stale) else None
    failures = 0
    with ThreadPoolExecutor(cores()) as pool:
        for findings in pool.map(lambda batch: _findings(batch, header), _batches(stale)):
            print("".join(findings), end="", flush=True)
            failures += len(findings)
    if failures:
        raise DevError(f"clang-tidy objects to {failures} files")
