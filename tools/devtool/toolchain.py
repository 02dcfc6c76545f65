"""Installs what tools/versions.ini pins, on first use."""

from __future__ import annotations

import configparser
import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from devtool import cache
from devtool.paths import TOOLS
from devtool.process import DevError, run

PIP_OPTIONS = ["--quiet", "--disable-pip-version-check"]


def pins(section: str) -> dict[str, str]:
    versions = configparser.ConfigParser()
    versions.read(TOOLS / "versions.ini")
    return dict(versions[section])


def _requirements(section: str) -> list[str]:
    return [f"{name}=={version}" for name, version in pins(section).items()]


def _install_rattler(folder: Path) -> None:
    install = ["-m", "pip", "install", *PIP_OPTIONS, *_requirements("installer")]
    # Distributions ship Python without pip, or without venv's bootstrap; either one is enough.
    try:
        run([sys.executable, *install, "--target", folder], quiet=True)
    except DevError:
        with tempfile.TemporaryDirectory() as venv:
            try:
                run([sys.executable, "-m", "venv", venv], quiet=True)
            except DevError as error:
                raise DevError("setting up needs micromamba on the PATH, or a Python with pip or venv") from error
            run([Path(venv, "bin", "python"), *install, "--target", folder], quiet=True)


def _conda_specs(section: str) -> list[str]:
    return [f"{name}={version}" for name, version in pins(section).items()]


def _conda_folder_name(section: str) -> str:
    return f"{section}-{cache.digest(_conda_specs(section))}"


def has_conda_environment(section: str) -> bool:
    return cache.is_complete(_conda_folder_name(section))


def conda_environment(section: str) -> Path:
    specs = _conda_specs(section)

    def create(prefix: Path) -> None:
        if shutil.which("micromamba"):
            channel = ["--channel", "conda-forge", "--override-channels"]
            run(["micromamba", "create", "--yes", "--prefix", prefix, *channel, *specs], quiet=True)
        else:
            rattler = cache.ensure(f"installer-{cache.digest(pins('installer'))}", _install_rattler)
            script = Path(__file__).with_name("rattler_install.py")
            run([sys.executable, script, prefix, *specs], env={**os.environ, "PYTHONPATH": str(rattler)}, quiet=True)

    return cache.ensure(_conda_folder_name(section), create)


def prefix() -> Path:
    """The compiler, the libraries and MPICH."""
    return conda_environment("toolchain")


def linters() -> Path:
    """The folder of clang-format, clang-tidy and clang-22."""
    return conda_environment("linters") / "bin"


def virtual_environment(section: str) -> Path:
    """The section's PyPI packages, on the toolchain's Python so that the system's version does not matter."""
    python = prefix() / "bin" / "python"
    requirements = _requirements(section)

    def create(folder: Path) -> None:
        run([python, "-m", "venv", folder], quiet=True)
        run([folder / "bin" / "python", "-m", "pip", "install", *PIP_OPTIONS, *requirements], quiet=True)

    return cache.ensure(f"{section}-{cache.digest(prefix().name, requirements)}", create)


def python_tools() -> Path:
    """The folder of python, pytest, ruff, mypy and tpcgen-cli."""
    return virtual_environment("python-tools") / "bin"


def duckdb_source() -> Path:
    pin = pins("duckdb-source")

    def unpack(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            pip: list[str | Path] = [python_tools() / "python", "-m", "pip", "download", *PIP_OPTIONS]
            run([*pip, "--no-deps", "--no-binary=duckdb", "--dest", scratch, f"duckdb=={pin['version']}"], quiet=True)
            (archive,) = Path(scratch).glob("*.tar.gz")
            if hashlib.sha256(archive.read_bytes()).hexdigest() != pin["sha256"]:
                raise DevError(f"{archive.name} does not have the checksum in tools/versions.ini")
            with tarfile.open(archive) as tar:
                tar.extraction_filter = getattr(tarfile, "data_filter", None)
                tar.extractall(scratch)
            Path(scratch, f"duckdb-{pin['version']}", "external", "duckdb").rename(folder)

    return cache.ensure(f"duckdb-source-{pin['version']}", unpack)
