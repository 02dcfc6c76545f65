"""./dev cluster."""

from __future__ import annotations

from argparse import Namespace

from devtool import cmake, wheel
from devtool.paths import ROOT, TOOLS


def measure(options: Namespace) -> int:
    cmake.build(["merganser"])
    for part in options.parts or options.all_parts:
        script = ROOT / "bench" / "cluster" / f"{part}.py"
        wheel.run_python([script, str(options.rounds)], [ROOT / "tests" / "python", TOOLS])
    return 0
