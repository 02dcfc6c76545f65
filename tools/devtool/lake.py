"""./dev lake, and the step of ./dev test of that name."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from devtool import cmake, environment, toolchain
from devtool.paths import ROOT, TOOLS
from devtool.process import run


def _python(*arguments: str | Path) -> None:
    cmake.build(["merganser"])
    modules = os.pathsep.join(map(str, (ROOT / "tests" / "program", ROOT / "tests" / "lake", TOOLS)))
    python = toolchain.virtual_environment("lake") / "bin" / "python"
    run([python, *arguments], env={**environment.for_running(), "PYTHONPATH": modules}, cwd=ROOT)


def test() -> None:
    _python("-m", "pytest", "--quiet", "tests/lake")


def measure(options: Namespace) -> int:
    _python(ROOT / "bench" / "lake" / "lake_speed.py", *options.parts)
    return 0
