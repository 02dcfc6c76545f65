"""TPC-H at scale 10 on two MPI ranks, one of which is stopped for 75% of every 40 ms. Run it with ./dev cluster."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from devtool import toolchain, tpc
from devtool.paths import PROGRAM

STOPPED_SECONDS = 0.03
RUNNING_SECONDS = 0.01
QUERIES = [file.read_text().strip().rstrip(";") + ";\n" for file in tpc.query_files("tpch").values()]
# Each side's slow rank and settings.
SIDES: dict[str, tuple[int | None, list[str]]] = {
    "no slow rank": (None, []),
    "no slow rank, scans dealt": (None, ["--set", "balance_scans=off"]),
    "rank 1 slow": (1, []),
    "rank 0 slow": (0, []),
}


def hinder(job: subprocess.Popen[bytes], pid_file: Path) -> None:
    while job.poll() is None and not (pid_file.exists() and pid_file.read_text()):
        time.sleep(RUNNING_SECONDS)
    rank = int(pid_file.read_text())
    with contextlib.suppress(ProcessLookupError):
        while job.poll() is None:
            os.kill(rank, signal.SIGSTOP)
            try:
                time.sleep(STOPPED_SECONDS)
            finally:
                os.kill(rank, signal.SIGCONT)
            time.sleep(RUNNING_SECONDS)


def run(slow_rank: int | None, settings: list[str]) -> tuple[list[float], list[str]]:
    """Returns each query's seconds, and the rows of all."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "queries.sql").write_text("".join(QUERIES))
        launcher: list[str | Path] = [toolchain.prefix() / "bin" / "mpiexec.gforker", "-n", "2"]
        rank = ["sh", "-c", 'echo $$ >"$PMI_RANK.pid"; exec "$0" "$@" >>rows.json', str(PROGRAM), *settings]
        options = ["--adaptive", "--threads", "1", "--json", "--profile", "profile.json", "-f", "queries.sql"]
        command = [*launcher, *rank, *options, "--data", tpc.data("tpch", 10)]
        with subprocess.Popen(command, cwd=folder, env={"UCX_TLS": "self,sm", **os.environ}) as job:
            if slow_rank is not None:
                hinder(job, folder / f"{slow_rank}.pid")
        if job.returncode != 0:
            sys.exit("The job failed")
        rows = (folder / "rows.json").read_text().splitlines()
        return (
            [json.loads(line)["seconds"] for line in (folder / "profile.json").read_text().splitlines()],
            sorted(str(json.loads(row, parse_float=lambda text: f"{float(text):.9g}")) for row in rows),
        )


def main(rounds: int) -> None:
    _, right_rows = run(None, [])
    times: dict[str, list[list[float]]] = {name: [] for name in SIDES}
    for _ in range(rounds):
        for name, side in SIDES.items():
            seconds, rows = run(*side)
            if rows != right_rows:
                sys.exit(f"The answers differ with {name}")
            times[name].append(seconds)
    medians = {name: list(map(statistics.median, zip(*runs, strict=True))) for name, runs in times.items()}
    for name, seconds in medians.items():
        ratios = [own / other for own, other in zip(seconds, medians["no slow rank"], strict=True)]
        print(
            f"{name:26} {sum(seconds):5.1f} s, {sum(seconds) / sum(medians['no slow rank']):.2f} times in all;"
            f" geometric mean {statistics.geometric_mean(ratios):.2f};"
            f" worst is query {ratios.index(max(ratios)) + 1}, {max(ratios):.2f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]))
