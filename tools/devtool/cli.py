"""The commands of ./dev."""

from __future__ import annotations

import argparse
import os

from devtool import cmake, environment
from devtool.process import DevError, say


def main(arguments: list[str]) -> int:
    try:
        if arguments[:1] == ["run"]:
            os.execvpe(arguments[1], arguments[1:], environment.for_running())
        parser = argparse.ArgumentParser(prog="./dev")
        build = parser.add_subparsers(required=True).add_parser("build")
        build.add_argument("targets", nargs="*")
        build.add_argument("--preset", choices=cmake.PRESETS, default="release")
        options = parser.parse_args(arguments)
        cmake.build(options.targets, options.preset)
    except DevError as error:
        say(str(error))
        return 1
    return 0
