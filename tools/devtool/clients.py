"""./dev clients."""

from __future__ import annotations

import os
from argparse import Namespace

from devtool import cmake, environment, toolchain, tpc
from devtool.paths import ROOT
from devtool.process import run


def main(options: Namespace) -> int:
    if options.build:
        cmake.build(["merganser"])
    clients = toolchain.virtual_environment("clients") / "bin"
    env = environment.for_running()
    env["PATH"] = os.pathsep.join([str(clients), str(toolchain.conda_environment("postgresql") / "bin"), env["PATH"]])
    env["PYTHONPATH"] = str(ROOT / "tests" / "program")
    if options.measure:
        run([clients / "python", ROOT / "bench" / "server" / "server_load.py", tpc.data("tpch", 1)], env=env, cwd=ROOT)
    else:
        run([clients / "python", "-m", "pytest", "--quiet", "tests/clients"], env=env, cwd=ROOT)
    return 0
