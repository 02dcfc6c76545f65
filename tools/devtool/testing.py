"""./dev test."""

from __future__ import annotations

from argparse import Namespace

from devtool import cmake, environment, lint, steps
from devtool.paths import ROOT
from devtool.process import cores, run


def _ctest(preset: str) -> None:
    cmake.build([] if preset == "release" else ["checked"], preset)
    run(["ctest", "--preset", preset, "--parallel", str(cores())], env=environment.for_running(), cwd=ROOT)


def _pytest() -> None:
    cmake.build()
    run(["pytest", "--quiet"], env=environment.for_running(), cwd=ROOT)


def main(options: Namespace) -> int:
    known = {
        "unit": lambda: _ctest("release"),
        "program": _pytest,
        "lint": lint.lint,
        "asan": lambda: _ctest("asan"),
        "tsan": lambda: _ctest("tsan"),
    }
    steps.run_all({name: known[name] for name in options.steps or known})
    return 0
