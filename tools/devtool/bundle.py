"""Usage: python -m devtool.bundle PACKAGE INSTALLED. Gives the Python package the program and the libraries it needs.

A Python process may hold other copies of libstdc++, ICU and DuckDB, older or newer. Three steps keep ours apart:

1. Each library gets a private soname, or the loader would take a copy that is already there.
2. Unique symbols become weak. The loader keeps one of each in the whole process, whichever library it came from.
3. The symbol versions of libstdc++ get private names, or a copy loaded with RTLD_GLOBAL, as Ray does, would serve the
   symbols that it has, and ours the rest.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from devtool import elf, toolchain
from devtool.process import run

# The system's own. MPI must be the one that goes with the user's launcher.
NOT_CARRIED = ("libgcc_s.so.1", "libmpi.so.12")
PRIVATE_VERSIONS = {b"GLIBCXX_": b"MERGCXX_", b"CXXABI_": b"MRGABI_"}
# From site-packages/merganser/lib to the environment's lib, where pip and conda put MPICH.
ENVIRONMENT_LIBRARIES = "$ORIGIN/../../../.."


def _needed(binary: Path) -> list[str]:
    return subprocess.check_output(["patchelf", "--print-needed", binary], text=True).split()


def _private(soname: str) -> str:
    return soname.replace(".so", "-merganser.so", 1)


def _carry_libraries(binaries: list[Path], sources: list[Path], target: Path) -> dict[str, Path]:
    """Copies all that the binaries need, directly or not, and that one of the sources has."""
    carried: dict[str, Path] = {}
    waiting = list(binaries)
    while waiting:
        for soname in _needed(waiting.pop()):
            source = next((folder / soname for folder in sources if (folder / soname).exists()), None)
            if source and soname not in carried and soname not in NOT_CARRIED:
                carried[soname] = Path(shutil.copy(source, target / _private(soname)))
                waiting.append(carried[soname])
    return carried


def _isolate(binary: Path, carried: dict[str, Path], search_path: str) -> None:
    binary.chmod(0o755)
    (strip,) = toolchain.prefix().glob("bin/*-strip")
    run([strip, "--strip-unneeded", binary])
    elf.make_private(binary, PRIVATE_VERSIONS)
    for soname in _needed(binary):
        if soname in carried:
            run(["patchelf", "--replace-needed", soname, _private(soname), binary])
    if binary in carried.values():
        run(["patchelf", "--set-soname", binary.name, binary])
    run(["patchelf", "--set-rpath", search_path, binary])


def bundle(package: Path, installed: Path) -> None:
    (extension,) = package.glob("_native.*.so")
    programs, libraries = package / "bin", package / "lib"
    programs.mkdir()
    libraries.mkdir()
    program = Path(shutil.copy(installed / "bin" / "merganser", programs))
    mpi_module = Path(shutil.copy(installed / "lib" / "libmerganser_mpi.so", libraries))
    search_paths = {extension: "$ORIGIN/lib", program: "$ORIGIN/../lib", mpi_module: f"$ORIGIN:{ENVIRONMENT_LIBRARIES}"}
    carried = _carry_libraries(list(search_paths), [installed / "lib", toolchain.prefix() / "lib"], libraries)
    for binary in (*search_paths, *carried.values()):
        _isolate(binary, carried, search_paths.get(binary, "$ORIGIN"))


if __name__ == "__main__":
    bundle(*map(Path, sys.argv[1:]))
