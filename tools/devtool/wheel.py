"""./dev wheel."""

from __future__ import annotations

import os
import shutil
import subprocess
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from devtool import environment, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import run


def build(folder: Path, python: str | Path | None = None) -> Path:
    """Builds as `pip install` would, but on the objects already in build/. Returns the wheel."""
    tools = toolchain.virtual_environment("python-build") / "bin"
    pip: list[str | Path] = [tools / "python", "-m", "pip"]
    # pip's isolated environment has a new path each time, for which the module would be compiled again.
    pip += ["--python", python, "wheel"] if python else ["wheel", "--no-build-isolation"]
    env = {**os.environ, "PATH": os.pathsep.join([str(tools), os.environ.get("PATH", os.defpath)])}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        run([*pip, "--disable-pip-version-check", "--no-deps", "--wheel-dir", scratch, ROOT], env=env, quiet=True)
        (wheel,) = Path(scratch).glob("*.whl")
        return Path(shutil.copy(wheel, folder))


def run_python(arguments: Sequence[str | Path], modules: Sequence[Path] = ()) -> None:
    """Runs the tests' Python, which can import a fresh wheel and what is in the folders `modules`."""
    python = toolchain.virtual_environment("python-tests") / "bin" / "python"
    built = build(BUILD / "wheels")
    site = BUILD / "python" / "site"
    shutil.rmtree(site, ignore_errors=True)
    run([python, "-m", "pip", "install", *toolchain.PIP_OPTIONS, "--no-deps", "--target", site, built], quiet=True)
    env = {**environment.for_running(), "PYTHONPATH": os.pathsep.join(map(str, [site, *modules]))}
    run([python, *arguments], env=env, cwd=ROOT)


def _own_python_3_11() -> str | None:
    """The first wheel serves Python 3.12 and later."""
    version = subprocess.run(["python3", "--version"], capture_output=True, text=True, check=False).stdout
    return "python3" if version.startswith("Python 3.11.") else None


def main(options: Namespace) -> int:
    print(build(BUILD / "wheels"))
    if python := _own_python_3_11() if options.python is None else options.python:
        print(build(BUILD / "wheels", shutil.which(python) or python))
    return 0
