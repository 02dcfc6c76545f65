"""The sides of a comparison. Each runs one query several times in a fresh process."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from devtool import toolchain
from devtool.bench import watched
from devtool.bench.answers import Row, parse_csv
from devtool.bench.suites import Suite
from devtool.bench.watched import QueryError
from devtool.paths import PROGRAM
from devtool.process import DevError, cores

Profile = dict[str, Any]

# The side that only reads the query's columns. It gives no answer, and is no rival.
FLOOR = "scan"
RANKS_OUTPUT = "rows.csv"
# Daft would report its use, and a client of S3 may ask a cloud's metadata service. Sail reports nothing by default.
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "DAFT_ANALYTICS_ENABLED": "0", "AWS_EC2_METADATA_DISABLED": "true"}


@dataclass(frozen=True)
class Runs:
    seconds: list[float]
    results: list[list[Row]]
    peak_bytes: int
    profile: Profile | None = None


class Side(Protocol):
    @property
    def name(self) -> str: ...

    def run(self, suite: Suite, query: str, times: int, timeout: float) -> Runs:
        """Raises QueryError if the engine gives no answer."""


@dataclass(frozen=True)
class Merganser:
    """`options` holds segments, mpi and threads, and any settings. Adaptation is on unless they say otherwise."""

    options: Mapping[str, str] = field(default_factory=dict)
    name: str = "merganser"

    def __post_init__(self) -> None:
        for count in ("segments", "mpi", "threads"):
            value = self.options.get(count, "1")
            if not value.isdecimal() or int(value) == 0:
                raise DevError(f"{count} must be a positive number, not '{value}'")
        if "segments" in self.options and "mpi" in self.options:
            raise DevError("each MPI rank is a segment, so give segments or mpi but not both")

    def changed(self, words: str, name: str) -> "Merganser":
        """The same side, with `words` of the form NAME=VALUE taking precedence."""
        changes = parse_options(shlex.split(words))
        replaced = ("segments", "mpi") if changes.keys() & {"segments", "mpi"} else ()
        return Merganser({key: value for key, value in self.options.items() if key not in replaced} | changes, name)

    def command(self) -> list[str]:
        options = dict(self.options)
        command = [str(PROGRAM)]
        if ranks := options.pop("mpi", None):
            # Unlike Hydra, this launcher opens no port. It can cut off text that is not ASCII, so rows go to a file.
            launcher = [str(toolchain.prefix() / "bin" / "mpiexec.gforker"), "-n", ranks]
            command = [*launcher, "sh", "-c", f'exec "$0" "$@" >>{RANKS_OUTPUT}', *command]
            options.setdefault("threads", str(max(1, cores() // int(ranks))))
        if "adaptive_join" not in options:
            command.append("--adaptive")
        for key, value in options.items():
            command += [f"--{key}", value] if key in ("segments", "threads") else ["--set", f"{key}={value}"]
        return command

    def run(self, suite: Suite, query: str, times: int, timeout: float) -> Runs:
        with TemporaryDirectory(prefix="merganser-bench-") as name:
            scratch = Path(name)
            script, profile = scratch / "query.sql", scratch / "profile.json"
            script.write_text(f"{suite.queries[query]}\n;\n" * times)
            command: list[str | Path] = [*self.command(), "--data", suite.data, "--csv", "--profile", profile]
            done = watched.run([*command, "-f", script], {"UCX_TLS": "self,sm", **os.environ}, scratch, timeout * times)
            profiles = [json.loads(line) for line in profile.read_text().splitlines()]
            lines = parse_csv((scratch / RANKS_OUTPUT).read_bytes().decode() if "mpi" in self.options else done.output)
        if len(profiles) != times or not lines or len(lines) % times != 0:
            raise QueryError(f"{times} runs gave {len(profiles)} profiles and {len(lines)} lines of CSV")
        length = len(lines) // times
        results = [lines[header + 1 : header + length] for header in range(0, len(lines), length)]
        return Runs([profile["seconds"] for profile in profiles], results, done.peak_bytes, profiles[-1])


def parse_options(words: list[str]) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise DevError(f"'{word}' is not of the form NAME=VALUE")
    return dict(word.split("=", 1) for word in words)


class Peer:
    """Another engine, on every core. Constructing one installs it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._env = os.environ | NO_TELEMETRY
        section = "python-tools" if name in ("duckdb", FLOOR) else f"peer-{name}"
        self._python = toolchain.virtual_environment(section) / "bin" / "python"
        pins = toolchain.pins(section)
        self.version = pins.get("duckdb") or next(iter(pins.values()))
        if name == "trino":
            self._env["TRINO_PREFIX"] = str(toolchain.conda_environment("trino-server"))
            self.version = toolchain.pins("trino-server")["trino-server"]
        if name == "spark":
            self._env["PYSPARK_PYTHON"] = str(self._python)
            if not shutil.which("java"):
                self._env["JAVA_HOME"] = str(toolchain.conda_environment("java") / "lib" / "jvm")

    def run(self, suite: Suite, query: str, times: int, timeout: float) -> Runs:
        sql = suite.queries[query]
        wanted = {"engine": self.name, "tables": suite.tables_of(sql), "sql": sql, "threads": cores(), "runs": times}
        with TemporaryDirectory(prefix="merganser-bench-") as name:
            scratch = Path(name)
            request, result = scratch / "request.json", scratch / "result.json"
            request.write_text(json.dumps(wanted))
            worker = Path(__file__).with_name("peer_worker.py")
            done = watched.run([self._python, "-P", worker, request, result], self._env, scratch, timeout * times)
            outcome = json.loads(result.read_text())
        if "error" in outcome:
            raise QueryError(outcome["error"])
        return Runs(outcome["seconds"], outcome["results"], done.peak_bytes)
