"""The commands of ./dev. This runs on whatever Python the user has; each command then runs on the pinned one."""

from __future__ import annotations

import importlib
import math
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from devtool import cmake, environment, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import DevError, say

TEST_STEPS = ("lint", "unit", "program", "lake", "examples", "python", "asan", "tsan")
STUDY_PARTS = (
    "constants",
    "crossover",
    "costs",
    "knee",
    "noise",
    "switching",
    "holding",
    "in-vain",
    "hot-keys",
    "trial",
    "tpcds",
    "mistakes",
    "report",
)
CLUSTER_PARTS = ("slow_rank", "lost_actor", "many_segments")
PEERS = ("duckdb", "duckdb-newest", "polars", "datafusion", "chdb", "spark", "sail", "daft", "trino", "scan")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a positive number")


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _peers(text: str) -> list[str]:
    names = {"all": list(PEERS), "none": []}.get(text, list(dict.fromkeys(_words(text))))
    for name in names:
        if name not in PEERS:
            raise ArgumentTypeError(f"'{name}' is not one of {', '.join(PEERS)}")
    return names


def _one_of(names: tuple[str, ...]) -> Callable[[str], str]:
    """argparse's own `choices` refuses an empty list before Python 3.12."""

    def check(text: str) -> str:
        if text not in names:
            raise ArgumentTypeError(f"'{text}' is not one of {', '.join(names)}")
        return text

    return check


def _add_no_build(parser: ArgumentParser) -> None:
    parser.add_argument("--no-build", dest="build", action="store_false", help="use the program as last built")


def _add_suite_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", help="a folder of bench/ such as hard-joins, tpch, tpcds, or a folder that holds data/ and queries/")
    add("--scale", type=_positive, default=1.0, help="of a built-in suite's data (default: 1)")
    add("--queries", type=_words, default=[], metavar="A,B", help="run only these")
    add("--timeout", type=_positive, default=300.0, metavar="SECONDS", help="for each run (default: 300)")
    _add_no_build(parser)


def _add_bench_options(parser: ArgumentParser) -> None:
    _add_suite_options(parser)
    add = parser.add_argument
    add("--runs", type=_count, default=3, help="timed runs in each process, after one warm-up (default: 3)")
    add("--rounds", type=_count, default=1, help="processes for each side and query, taking turns (default: 1)")
    add("--segments", type=_count, metavar="N", help="run N segments in one process")
    add("--mpi", type=_count, metavar="N", help="run N MPI ranks")
    add("--threads", type=_count, metavar="T", help="for each segment; peers always use every core")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of Merganser's")
    add("--variant", action="append", default=[], metavar="'NAME=VALUE …'", help="also time Merganser changed so")
    add("--peers", type=_peers, default=["duckdb"], metavar="A,B", help=f"all, none, or some of: {', '.join(PEERS)}")
    add("--json", type=Path, metavar="FILE", help="where the results go (default: in build/bench)")
    add("--chart", type=Path, metavar="FILE", help="where the SVG chart goes (default: in build/bench)")


def _add_check_options(parser: ArgumentParser) -> None:
    _add_suite_options(parser)
    meaning = "segments, mpi, threads and settings; may be repeated (default: 1 and 3 segments, 2 ranks, each motion)"
    parser.add_argument("--config", action="append", metavar="'NAME=VALUE …'", help=meaning)


def _add_generate_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="a new folder")
    add("--probe-rows", type=_count, default=10_000_000, metavar="N", help="(default: 10000000)")
    add("--build-rows", type=_count, default=1_000_000, metavar="N", help="(default: 1000000)")
    add("--keys", type=_count, metavar="N", help="distinct keys to draw from (default: one for each build row)")
    add("--row-width", type=_count, metavar="BYTES", help="counting the key as 8 (default: 12)")
    add("--zipf", type=float, metavar="S", help="the exponent of Zipf's law (default: 0, even keys)")
    add("--hot-share", type=float, metavar="FRACTION", help="of the rows, moved to the commonest key (default: 0)")
    add("--skewed", choices=("probe", "build", "both"), help="the side with that skew (default: probe)")
    add("--order", choices=("random", "sorted", "clustered"), help="of the rows in the files (default: random)")
    add("--key-type", choices=("scattered", "dense", "string"), help="(default: scattered 63-bit integers)")
    add("--seed", type=int, help="(default: 0)")
    add("--files", type=_count, metavar="N", help="for each table (default: 8)")


def _add_study_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("parts", nargs="*", type=_one_of(STUDY_PARTS), metavar="PART", help=f"only these: {', '.join(STUDY_PARTS)}")
    add("--folder", type=Path, default=BUILD / "study", help="for results and plots; a study there is resumed")
    add("--scale", type=_positive, default=100.0, help="of TPC-DS (default: 100)")
    add("--rounds", type=_count, default=1, help="runs of each TPC-DS query in each setting (default: 1)")
    add("--seed", type=int, default=1, help="of the trial's points (default: 1)")
    _add_no_build(parser)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="./dev", description="Each command first installs whatever it needs.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, meaning: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=meaning, description=meaning)
        subparser.set_defaults(function=function)
        return subparser

    _add_no_build(command("demo", "demo:main", "show a wrong broadcast and a wrong order of joins being corrected"))
    build = command("build", "cli:build", "build everything, or some targets")
    build.add_argument("targets", nargs="*", metavar="TARGET", help="such as merganser or join_test")
    build.add_argument("--preset", choices=cmake.PRESETS, default="release")
    test = command("test", "testing:main", "build, lint and run every test")
    test.add_argument(
        "steps", nargs="*", type=_one_of(TEST_STEPS), metavar="STEP", help=f"only these: {', '.join(TEST_STEPS)}"
    )
    for name, meaning in (("lint", "check layout, lint rules and Python's types"), ("format", "lay out the code")):
        files = command(name, f"lint:{name}_command", meaning)
        files.add_argument("files", nargs="*", type=Path, metavar="FILE", help="files or folders (default: all)")
    _add_bench_options(command("bench", "bench.compare:main", "time a suite beside other engines"))
    _add_check_options(command("check", "bench.check:main", "check a suite's answers in several configurations"))
    _add_generate_options(command("generate", "generate:main", "make a join's two tables, with a chosen skew"))
    _add_study_options(command("study", "study.command:main", "measure where a switch pays"))
    clients = command("clients", "clients:main", "test the server with psql, JDBC, dbt and other real clients")
    clients.add_argument("--measure", action="store_true", help="measure it under load instead")
    _add_no_build(clients)
    lake = command("lake", "lake:measure", "time TPC-H as Delta and Iceberg tables, and from S3")
    lake.add_argument(
        "parts", nargs="*", type=_one_of(("formats", "object_store")), help="formats, object_store or both"
    )
    cluster = command("cluster", "cluster:measure", "time a slow rank, a lost actor and hundreds of segments")
    cluster.add_argument(
        "parts", nargs="*", type=_one_of(CLUSTER_PARTS), help=f"only these: {', '.join(CLUSTER_PARTS)}"
    )
    cluster.add_argument("--rounds", type=_count, default=3, help="runs of each side, taking turns (default: 3)")
    cluster.set_defaults(all_parts=CLUSTER_PARTS)
    wheel = command("wheel", "wheel:main", "build the Python package, in build/wheels")
    wheel.add_argument(
        "--python", metavar="PROGRAM", help="also build for this Python (default: python3, if it is 3.11)"
    )
    command("fuzz", "", "build the SQL fuzzer and run it with the arguments that follow")
    command("run", "", "run the command that follows with the project's tools on its PATH")
    return parser


def build(options: Namespace) -> int:
    cmake.build(options.targets, options.preset)
    return 0


def _become(command: list[str], env: dict[str, str]) -> None:
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        raise DevError(f"cannot run {command[0]}: {error.strerror}") from error


def _dispatch(arguments: list[str]) -> int:
    # These two hand their arguments on untouched, which argparse would not.
    if arguments[:1] == ["fuzz"]:
        cmake.build(["merganser-fuzz"])
        _become([str(BUILD / "bin" / "merganser-fuzz"), *arguments[1:]], environment.for_running())
    if arguments[:1] == ["run"] and arguments[1:2] not in ([], ["-h"], ["--help"]):
        _become(arguments[1:], environment.for_command(arguments[1]))

    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.function:
        parser.error("run needs a command")
    tools = toolchain.python_tools()
    if Path(sys.prefix).resolve() != tools.parent.resolve():
        _become([str(tools / "python"), "-E", str(ROOT / "dev"), *arguments], dict(os.environ))
    module, function = options.function.split(":")
    return int(getattr(importlib.import_module(f"devtool.{module}"), function)(options))


def main(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except (DevError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
